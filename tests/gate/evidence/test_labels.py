"""What the source's labels say of a value. It was cut off here, so that only they can hold it."""

from decimal import Decimal

import pytest

from tests.support.evidence import CUT, DATE, NUMBER, TEXT, TRUTH, row, schema_of, supplied, weakest

CHOICE = {"enum": ["EUR", "USD"]}
OPTIONAL_DATE = {"anyOf": [DATE, {"type": "null"}]}
TIED, ANOTHER, DISPUTED, NEITHER = "tied", "tied_otherwise", "labelled_otherwise", "neither"


def labelled(text, kind, value, name="total", **options):
    evidence = weakest(text, kind, value, name=name, was=CUT, **options)
    if evidence["score"]:
        return TIED if evidence.get("witness") == "label" else NEITHER
    return evidence["row"]


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Total: 120.00, of which tax 20.00", 120, TIED),
        ("Total: 120.00, of which tax 20.00", 20, ANOTHER),
        ("Subtotal: 700.00 Total: 731.25", 700, ANOTHER),
        ("Tax: $20, Total: $120", 20, ANOTHER),
        ("Tax: 20,00 € Total: 120,00 €", 20, ANOTHER),
        ("Subtotal: 700 Total: 731 Cash: 800", 731, TIED),
        ("Net 700 Total 731.25", 700, DISPUTED),
        ("Net 700 Total 731.25", Decimal("731.25"), NEITHER),
        ("Net €70 · Total €73", 70, DISPUTED),
        ("net=700;total=731", 700, ANOTHER),
        ('{"net": 700, "total": 731}', 700, ANOTHER),
        ("<net>700</net><total>731</total>", 700, ANOTHER),
        ("700.00 Net 731.00 Total 31.00 Tax", 31, NEITHER),
        ("Line 3 total: 50\nPayable 120", 50, NEITHER),
        ("Sub-total 100\n**TOTAL (EUR)** .... 120\nCash 150", 120, TIED),
        ("Sub total 100\nTotal 120", 100, ANOTHER),
        ("Tax 20\nTotal:\n120", 120, TIED),
        ("| Tax | 20 |\n| Total | $120 |", 120, TIED),
        ("<tr><td>Tax</td><td>20</td></tr><tr><td>Total</td><td>120</td></tr>", 120, TIED),
        ("Give the total. 20 is the tax.", 20, NEITHER),
        ("The total came to 120. Tax was 20.", 120, TIED),
        ("The total came to 120. Tax was 20.", 20, ANOTHER),
        ("Net 100\nTotal amount due: 120", 120, TIED),
        ("Total qty: 4\nTotal excl. tax 3.00\nTotal 3.60\nTax total 0.60", Decimal("3.6"), TIED),
        ("Total 100\nGrand total 120", 100, DISPUTED),
        ("Total 100\nTotal after discount 90", 100, DISPUTED),
        ("Total HT 100\nTotal TTC 120", 100, DISPUTED),
        ("Total HT 100\nTotal TTC 120", 120, NEITHER),
        ("Total tax 20\nPayable 120", 20, NEITHER),
        ("Total items: 3\nPayable 120", 3, NEITHER),
        ("Total hours: 3\nPayable 120", 3, NEITHER),
        ("Total 20% off\nPayable 120", 20, NEITHER),
        ("Total 2 120.00", 2, NEITHER),
        ("| Total | 2 | 120 |", 2, NEITHER),
        ("Item Qty Total\n2 Bolts 120", 2, NEITHER),
        ("Net\nTax\nTotal\n100\n20\n120", 100, NEITHER),
    ],
)
def test_a_number_is_tied_only_by_an_exact_label_without_a_rival(text, value, expected):
    assert labelled(text, NUMBER, value) == expected


@pytest.mark.parametrize(
    ("name", "text", "tied"),
    [
        ("rent", "Rent: 12", True),
        ("rent", "Rent: 12 EUR. Thank you", True),
        ("rent", "Rent: 12 to 15", False),
        ("rent", "Rent: 12 mg oder 15 mg", False),
        ("rent", "Rent: 12 × 60", False),
        ("rent", "Rent: about 12", False),
        ("rent", "Rent: 12 per month", False),
        ("rent", "Rent: 12 €/month", False),
        ("rent", "Rent: 12 monatlich", False),
        ("rent", "Rent: 12, per night", False),
        ("rent", "Rent (monthly): 12", False),
        ("monthly_rent", "Monthly rent: 12 per month", True),
        ("balance", "Balance: 12.00 DR", False),
        ("balance", "Balance: 12.00 -", False),
        ("balance", "Balance: 12.00 Soll", False),
        ("balance", "Balance: 12.00 (overdrawn)", False),
        ("balance", "Balance: DR 12.00", False),
        ("revenue", "(in thousands)\nRevenue: 12", False),
        ("revenue", "Revenue: 12\nAngaben in Mio. EUR", False),
        ("revenue", "Figures in $000s\nRevenue: 12", False),
        ("revenue", "EURm\nRevenue: 12", False),
        ("revenue", "$ in MM\nRevenue: 12", False),
        ("revenue", "(x1000)\nRevenue: 12", False),
        ("revenue", "в тыс. руб.\nRevenue: 12", False),
        ("revenue", "Revenue: 12\nCosts: 3 € m", True),
        ("balance", "| Balance | 12.00 | DR |", False),
        ("balance", "Balance: 12.00, overdrawn", False),
        ("balance", "Balance: △ 12.00", False),
        ("weight_kg", "| Weight | 12 | LB |", False),
        ("height", "Height: 12 m", True),
        ("total", "Total: 12 incl. VAT", True),
        ("net", "Net: 12 incl. VAT", False),
        ("revenue_thousands", "(in thousands)\nRevenue thousands: 12", True),
        ("revenue", "Revenue: 12\nCosts: 3 million", True),
        ("total_eur", "All amounts in USD\nTotal: 12", False),
        ("total_eur", "Total (USD): 12", False),
        ("total_eur", "Total (EUR): 12", True),
        ("weight_kg", "Weight (lb): 12", False),
        ("dose_mg", "Dose: 12 mg\nMaximum dose: 4000 mg", True),
        ("revenue", "Revenue: $12m", False),
        ("balance", "Balance: - 12.00", False),
        ("tax", "Tax: 12%", False),
        ("tax", "Tax (8%): 12.00", True),
        ("tax_rate", "Tax rate: 12%", True),
        ("glucose", "Glucose: 12 mmol/L", True),
        ("temperature", "Temperature: 12 °C", True),
        ("temperature_celsius", "Temperature: 12 °F, or 12", False),
        ("unit_price", "Unit price: 12.00 each", True),
        ("age", "Age: 12 years", True),
        ("age", "Age: 12 months", False),
        ("guests", "A room for 12 guests, from day 3", True),
    ],
)
def test_nothing_may_stand_on_a_tied_number_that_changes_it(name, text, tied):
    assert (labelled(text, NUMBER, 12, name) == TIED) == tied


@pytest.mark.parametrize(
    ("name", "kind", "text", "value", "expected"),
    [
        ("due_date", DATE, "Date: 3 May 2027\nDue date: 2 June 2027", "2027-06-02", TIED),
        ("due_date", DATE, "Date: 3 May 2027\nDue date: 2 June 2027", "2027-05-03", ANOTHER),
        ("due_date", OPTIONAL_DATE, "Due date: 2 June 2027", None, ANOTHER),
        ("date", DATE, "Date: 3 May 2027\nDue date: 2 June 2027", "2027-06-02", ANOTHER),
        ("due_date", DATE, "Nothing due\nDate: 3 May 2027", "2027-05-03", NEITHER),
        ("birth_date", DATE, "Date of birth: 3 May 1980\n1 May 2027", "1980-05-03", TIED),
        ("date", TEXT, "No: CS-01 DATE : 20/09/2017 13:01\n1/1/2018", "20/09/2017", TIED),
        ("invoice_no", TEXT, "Invoice No. 1042\nOrder 7", "1042", TIED),
        ("invoice_no", TEXT, "Invoice number: KV-12\nOrder 7", "KV-12", TIED),
        ("invoiceId", TEXT, "Extract this invoice.\nInvoice KV-12 from Leeds", "KV-12", TIED),
        ("customer_id", TEXT, "Customer: Brio", "Brio", NEITHER),
        ("iban", TEXT, "IBAN: GB00 TEST 1234 5678", "GB00TEST12345678", TIED),
        ("iban", TEXT, "IBAN: GB00 TEST 1234 5678", "GB00 TEST 1234", ANOTHER),
        ("vendor", TEXT, "Vendor: ACME Supply Inc.", "ACME Supply Inc", TIED),
        ("ref", TEXT, "Ref: AB 2291 XK", "AB 2291", ANOTHER),
        ("vendor", TEXT, "Vendor: ACME Supply Inc.", "ACME", NEITHER),
        ("vendor", TEXT, "Vendor: Alba Ltd\nCustomer: Brio Inc", "Brio Inc", ANOTHER),
        ("vendor", TEXT, "Vendor: see above\nAlba Ltd, Leeds", "Alba Ltd", NEITHER),
        ("vendor", TEXT, "- vendor: who sold it\nAlba Ltd, Leeds", "Alba Ltd", NEITHER),
        ("vendor", TEXT, "Vendor: Alba\nLegal name: Alba Ltd", "Alba Ltd", NEITHER),
        ("vendor", TEXT, '{"vendor": "Alba", "buyer": "Brio"}', "Alba", TIED),
        ("patient_name", TEXT, "Patient: VANCE, RAMONA", "Ramona Vance", TIED),
        ("vendor", TEXT, "| Day | Buyer | Vendor |\n| Mon | Brio | Alba |", "Alba", TIED),
        ("vendor", TEXT, "| Day | Buyer | Vendor |\n| Mon | Brio | Alba |", "Brio", ANOTHER),
        ("vendor", TEXT, "| Vendor | Alba |\n| Buyer | Brio |", "Alba", TIED),
        ("name", TEXT, "| Name | Value |\n|---|---|\n| Ann | Brio |", "Ann", TIED),
        ("due", DATE, "Issued 2027-03-01 Due 2027-03-31", "2027-03-01", DISPUTED),
        ("due", DATE, "Issued,Due\n2027-03-01,2027-03-31", "2027-03-01", ANOTHER),
        ("address", TEXT, "Address: 1 High St\nLeeds\nTel 5", "1 High St, Leeds", TIED),
        ("x", NUMBER | {"title": "Amount due"}, "Amount due 5\nTax 1", 5, TIED),
        ("line_2", NUMBER, "Line 1: 7\nLine 2: 5", 5, TIED),
        ("合計", NUMBER, "小計 120円\n合計：132円", 132, TIED),
        ("crp", NUMBER, "CRP: <5", 5, DISPUTED),
        ("dose_mg", NUMBER, "Dose: 5 mg/kg, for 5 mg", 5, DISPUTED),
        ("currency", CHOICE, "Currency: EUR", "EUR", TIED),
        ("currency", CHOICE, "Currency: EUR", "USD", ANOTHER),
        ("currency", CHOICE, "Currency: CHF", "EUR", ANOTHER),
        ("currency", CHOICE, "Currency: US dollars", "USD", NEITHER),
        ("currency", CHOICE, "Currency: USD (not EUR)", "EUR", ANOTHER),
        ("currency", CHOICE, "Currency: USD (not EUR)", "USD", NEITHER),
        ("currency", CHOICE, "currency: EUR or USD", "EUR", NEITHER),
        ("currency", CHOICE, "Name the currency: it cost €5", "EUR", NEITHER),
        ("injured", TRUTH, "Injured: no", False, TIED),
        ("injured", TRUTH, "Injured: no", True, ANOTHER),
        ("drugs", {"type": "array"}, "Drugs: warfarin", [], DISPUTED),
        ("drugs", {"type": "array"}, "Drugs: none", [], NEITHER),
    ],
)
def test_labels_of_other_kinds(name, kind, text, value, expected):
    assert labelled(text, kind, value, name) == expected


@pytest.mark.parametrize(
    "text",
    [
        "| Net | Total | VAT |\n|---|--:|---|\n| 700.00 | 731.25 | 31.25 |",
        "Invoice\nNet | **Total (EUR)**\n700.00 | 731.25\nThank you",
        "Net\tNote\tTotal\n700.00\t\t$731.25",
        'Vendor,Net,Total\n"Alba, Ltd",700.00,731.25',
        "Subtotal;Total\n700,00;731,25",
        "Net amount    Total\n    700.00   731.25",
        "Net Tax Total\n700.00 31.25 731.25",
        "<table><thead><tr><th>Net</th><th>Total</th></tr></thead>\n<tbody>\n"
        '<tr>\n <td>700.00</td>\n <td class="n">731.25</td>\n</tr></tbody></table>',
    ],
)
def test_a_heading_labels_the_cell_below_it(text):
    assert labelled(text, NUMBER, Decimal("731.25")) == TIED
    assert labelled(text, NUMBER, 700) == ANOTHER


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("| Item | Total |\n| Bolts | 100 |\nPayable 120", 100, NEITHER),
        ("| Item | Total |\n| Bolts | 100 |\nTotal 120", 120, TIED),
        ("| Item | Total |\n| Bolts | 100 |\n| Nuts | 20 |", 100, NEITHER),
        ("| Total | Total with tax |\n| 100 | 120 |", 100, DISPUTED),
        ("| Net | VAT 4% | Total |\n| 100 | 4 | 104 |", 100, ANOTHER),
        ("Give the name, total, date\nPayable 120, tax 20, today", 120, NEITHER),
        ("| Net | Total |\n| 100 | 110 or 120 |", 110, NEITHER),
    ],
)
def test_a_column_of_lines_does_not_hold_the_documents_own_value(text, value, expected):
    assert labelled(text, NUMBER, value) == expected


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("| Item | Unit | Amount |\n| Toner | 45 | 90 |\n| Paper | 3 | 7 |", TIED, ANOTHER),
        ("Toner, unit 45, amount 90\nPaper, unit 3, amount 7", TIED, ANOTHER),
        ("Item: Toner\nAmount: 90\n\nItem: Paper\nAmount: 7", TIED, ANOTHER),
        ("Toner 90\nPaper 7", "agreed", DISPUTED),
    ],
)
def test_for_an_item_only_its_own_row_counts(text, right, wrong):
    def rows(amount):
        items = [{"item": "Toner", "amount": 90}, {"item": "Paper", "amount": amount}]
        kind = {"type": "array", "items": schema_of(item=TEXT, amount=NUMBER)}
        entries = supplied(text, kind, items, was=CUT)["supplied"]
        return [entry["evidence"]["row"] for entry in entries if entry["path"].endswith("amount")]

    assert (rows(7), rows(90)) == ([right, right], [right, wrong])


def test_a_dose_per_kilogram_is_no_dose():
    assert labelled("Give 5 mg per kg.", NUMBER, 5, "dose_mg") == "not_in_source"
    assert labelled("Give 5 mg/kg.", NUMBER, 5, "dose_mg_per_kg") == NEITHER
    assert labelled("Fasting, 90 mg/dL.", NUMBER, 90, "glucose_mg_dl") == NEITHER


def test_an_alias_is_a_label():
    text, aliases = "Netto 1.037,39 €\nGesamtbetrag 1.234,50 €", {"total": ["Gesamtbetrag"]}
    assert labelled(text, NUMBER, Decimal("1234.5"), aliases=aliases) == TIED
    assert labelled(text, NUMBER, Decimal("1037.39"), aliases=aliases) == ANOTHER


def test_a_label_ties_nothing_to_one_of_several_fields_of_its_name():
    party = schema_of(name=TEXT)
    value = {"buyer": {"name": "Ann"}, "seller": {"name": "Ann"}}
    assert labelled("Name: Ann", schema_of(buyer=party, seller=party), value) == NEITHER


def test_a_tied_spelling_with_two_readings_needs_the_second_reading_and_is_not_certain():
    assert row("Due: 04/05/2027", DATE, "2027-04-05", name="due", second=None) == "ambiguous"
    assert weakest("Due: 04/05/2027", DATE, "2027-04-05", name="due")["score"] == 0.85


def test_a_count_before_the_name_may_be_a_limit_so_it_overrules_nothing():
    text, options = "Our tables seat 8 guests. We are a party of 11.", {"name": "guests"}
    assert row(text, NUMBER | {"maximum": 8}, 8, was=11, **options) == "misread"
    assert labelled(text, NUMBER, 11, "guests") == NEITHER
    assert labelled("8 guests, or 11 guests.", NUMBER, 8, "guests") == NEITHER


@pytest.mark.parametrize(("currency", "expected"), [("USD", TIED), ("EUR", NEITHER)])
def test_a_tied_amount_is_in_the_answers_own_currency(currency, expected):
    kind, value = schema_of(total=NUMBER, unit=CHOICE), {"total": 88, "unit": currency}
    evidence = supplied("Net 80\nTotal: $88", kind, value, was=CUT)["supplied"][0]["evidence"]
    assert (evidence["row"] if evidence.get("witness") == "label" else NEITHER) == expected
