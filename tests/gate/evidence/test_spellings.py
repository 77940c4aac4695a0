"""What counts as being in the source. Each text has values that it spells, and near misses."""

from decimal import Decimal

import pytest

from tests.support.evidence import ABSENT, DATE, DOUBTFUL, MOMENT, NUMBER, SURE, TEXT, spelt


def rows(text, kind, values, **options):
    return {value: spelt(text, kind, kind_of(kind)(value), **options) for value in values}


def kind_of(kind):
    return Decimal if kind is NUMBER else str


def expected(sure, doubtful, absent):
    groups = {SURE: sure, DOUBTFUL: doubtful, ABSENT: absent}
    return {value: name for name, values in groups.items() for value in values}


@pytest.mark.parametrize(
    ("text", "sure", "doubtful", "absent"),
    [
        ("Summe 1.234,50 €", "1234.5", "", "1.234 234.5 50 123450"),
        ("CHF 12'450.00, oder 1’200.–", "12450 1200", "", "12 450"),
        ("Montant 2\u202f400,00 €", "2400", "400", "240000"),
        ("Razem 12 000 zł", "12000", "", "12"),
        ("Bolt 2 100.00", "", "2 100 2100", ""),
        ("Rs. 12,34,567.00 only", "1234567", "", "34567"),
        ("R$ 1.050.000,75", "1050000.75", "", "1050"),
        ("Paid RM35.80, NETT12.40", "35.8 12.4", "", "80"),
        ("合計１３２，０００円 税12,000円 単価9.50", "132000 12000", "", "132"),
        ("売上 3.5万円 △500", "35000 -500", "", "3.5 500"),
        ("المبلغ ١٬٢٣٤٫٥٠", "1234.5", "", "234.5"),
        ("Credit ($250.00)\nRefund 31.10-\nFee -$5", "-250 -31.1 -5", "", "250 31.1 5"),
        ("Net (1,250.00) | EUR (7.00)", "-1250 -7", "", "1250 7"),
        ("the deposit ($500) is due", "", "500 -500", ""),
        ("Balance 80.00 CR", "", "80 -80", ""),
        ("see note (3) - 12", "3 12", "", "-3 -12"),
        ("Weight 1.250", "", "1.25 1250", ""),
        ("Weight 1.250, price 9,90", "1250", "", "1.25"),
        ("Weight 1,250, price 9.90", "1250", "", "1.25"),
        ("It costs $1,250", "1250", "", "1.25"),
        ("give .5 ml, No.7", "0.5 7", "", "5 0.7"),
        ("Toner,2,45.00,90.00", "2 45 90", "", "245"),
        ("2x43.00", "2 43", "", ""),
        ("raised $2.5M, then 7 million", "2500000 7000000", "", "2.5 7"),
        ("twenty-five days, two hundred pages", "25 200", "", "20 5 2 100"),
        ("One thousand two hundred and five; six and seven", "1205 6 7", "", "1000 5 13"),
        ("two and a half, three-quarters", "", "", "2 3"),
        ("1½ tablets, 2 1/2 cups, 10² cells", "1.5", "2.5", "1 2 10 102 11"),
        ("BP 120/80, WBC 4.5e3", "4500", "120 80", "4.5 3"),
        ("5-10 mg, <0.3, (3.5–5.1)", "5 10 0.3 3.5 5.1", "", "-10 510"),
        ("KV-12, 14.03.2027 10:30, 555-0132, 7-8-9", "", "", "12 14.03 2027 30 555 132 7 8"),
        ("Balance 312.40 DR\nFee 58.75 -", "", "312.4 -312.4 58.75 -58.75", ""),
    ],
)
def test_numbers(text, sure, doubtful, absent):
    wanted = expected(sure.split(), doubtful.split(), absent.split())
    assert rows(text, NUMBER, wanted) == wanted


@pytest.mark.parametrize(
    ("text", "sure", "doubtful", "absent"),
    [
        ("le 12 février 2027, ou le 1er août 2027", "2027-02-12 2027-08-01", "", "2027-12-02"),
        ("am 3. März 2027", "2027-03-03", "", ""),
        ("5 de marzo de 2027; 9 de outubro de 2027", "2027-03-05 2027-10-09", "", ""),
        ("15 października 2027 r., 7 мая 2027 г.", "2027-10-15 2027-05-07", "", ""),
        ("2027年3月14日, 2027년 4월 2일", "2027-03-14 2027-04-02", "", ""),
        ("令和9年3月14日", "2027-03-14", "", "2009-03-14"),
        ("01-NOV-17 and 02Dec2027", "2017-11-01 2027-12-02", "1917-11-01", ""),
        ("the 3rd day of June, 2027", "2027-06-03", "", ""),
        ("04/05/2027", "", "2027-04-05 2027-05-04", "2027-04-04"),
        ("04/05/2027 to 05/20/2027", "2027-04-05", "", "2027-05-04"),
        ("04.05.2027, 880,00 €", "2027-05-04", "", "2027-04-05"),
        ("04/05/2027, 05/20/2027, 21/05/2027", "2027-05-21", "2027-04-05 2027-05-04", ""),
        ("2027-01-17T08:30:00Z", "2027-01-17", "", ""),
        ("3 separate 2027 models", "", "", "2027-09-03"),
    ],
)
def test_dates(text, sure, doubtful, absent):
    wanted = expected(sure.split(), doubtful.split(), absent.split())
    assert rows(text, DATE, wanted) == wanted


@pytest.mark.parametrize(
    ("time", "right", "wrong"),
    [
        ("2:30 pm UTC", "14:30:00Z", ["02:30:00Z", "00:00:00Z", "14:30:00+01:00"]),
        ("14:30 +02:00", "14:30:00+02:00", ["14:30:00Z"]),
        ("14:30 GMT+5", "14:30:00+05:00", ["14:30:00Z"]),
        ("14:30", None, ["14:30:00Z", "14:30:00+05:00"]),
        ("the clinic", None, ["00:00:00Z"]),
    ],
)
def test_a_moment_needs_its_time_of_day_and_its_zone(time, right, wrong):
    day = "2027-03-03T{}".format
    wanted = expected([day(right)] if right else [], [], map(day, wrong))
    assert rows(f"on 3 March 2027 at {time}", MOMENT, wanted) == wanted


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("IBAN DE89 3704 0044 0532 0130 00.", ["DE89370400440532013000"], ["DE8937040044053201"]),
        (
            "NO.5, JALAN 3\n40150 SHAH ALAM,\nSELANGOR",
            ["No 5 Jalan 3, 40150 Shah Alam Selangor"],
            [],
        ),
        ("Tel +49 (30) 1234-567", ["+49301234567"], ["+49301234"]),
        ("take 1.5 mg, or 5-10 ml, or 1/2 tab", ["1.5mg"], ["15 mg", "5 mg", "510 ml", "12 tab"]),
        ("paid 12345.60 EUR", ["12345.60 eur"], ["1234560 EUR"]),
        ("group A- and CRP <5 mg", ["A-", "<5 mg"], ["A+", ">5 mg", "5 mg"]),
        ("ann.lee@example.com", ["Ann.Lee@example.com"], ["lee@example.com", "ann.lee@example"]),
        ("from 02:30 pm to 6pm", ["14:30", "18:00:00"], ["02:30", "06:00"]),
        ("Patient VANCE, RAMONA J", ["Ramona Vance"], ["Ramona Vane"]),
        ("Ramona Vance and Lee Ann", ["Vance, Ramona"], ["Vance Ramona", "Ann Lee"]),
        ("ACME Supply Inc.", ["acme supply, inc"], ["ACME Su", "ACME Supply Ltd"]),
        ("請求元株式会社サクラ御中", ["株式会社サクラ"], ["株式会社モミジ"]),
        ("STRASSE 7, Oﬃce", ["Straße 7, Office"], []),
        ("नाम: राम कुमार", ["राम कुमार"], ["रमा कुमार"]),
    ],
)
def test_text(text, present, absent):
    wanted = expected(present, [], absent)
    assert rows(text, TEXT, wanted) == wanted


@pytest.mark.parametrize("where", ["policy", "record"])
def test_a_locale_settles_a_spelling_unless_the_source_goes_against_it(where):
    options = {"locale": "de-DE"}
    options = options if where == "policy" else {"record": options, "locale": "en-US"}
    assert rows("1.250", NUMBER, ["1250", "1.25"], **options) == {"1250": SURE, "1.25": ABSENT}
    assert spelt("04/05/2027", DATE, "2027-05-04", **options) == SURE
    assert spelt("04/05/2027 05/20/2027", DATE, "2027-05-04", **options) == DOUBTFUL


@pytest.mark.parametrize(
    ("name", "kind", "text", "value", "found"),
    [
        ("dose_mg", NUMBER, "give 1 g", 1, False),
        ("dose_mg", NUMBER, "give 50 mcg", 50, False),
        ("dose_mg", NUMBER, "give 5 ml", 5, False),
        ("dose_mg", NUMBER, "give 500 milligrams", 500, True),
        ("mass", NUMBER | {"description": "The load, in kg."}, "load 80 lbs", 80, False),
        ("dose_mg", NUMBER, "50 Mikrogramm täglich", 50, False),
        ("total_eur", NUMBER, "pay 88 USD", 88, False),
        ("total_eur", NUMBER, "pay RM 88", 88, False),
        ("total_cad", NUMBER, "pay $88", 88, True),
        ("amount_cents", NUMBER, "pay $12", 12, False),
        ("times_per_day", NUMBER, "every 8 hours", 8, True),
    ],
)
def test_a_number_in_another_unit_is_not_the_fields(name, kind, text, value, found):
    assert (spelt(text, kind, value, name=name) != ABSENT) == found
