"""Prose, comments, tags and wrappers around the answer. The texts are model-written."""

import json

import pytest

from tests.mending.schemas import BOOLEAN, INTEGER, NUMBER, TEXT, record
from tools.fuzz.promises import checked

STATE = {"enum": ["open", "paid", "on_hold"]}
BILL = record(ref=TEXT, qty=INTEGER, total_eur=NUMBER, due=TEXT, state=STATE, taxed=BOOLEAN)
VALUE = {"ref": "KX-204", "qty": 3, "total_eur": 1260, "due": "2027-03-15", "state": "open"}
VALUE["taxed"] = True
A = (
    '{"ref": "KX-204", "qty": 3, "total_eur": 1260, "due": "2027-03-15", "state": "open", '
    '"taxed": true}'
)


@pytest.mark.parametrize(
    "form",
    [
        "Sure! Here's the extracted data in JSON format:\n```json\n%s\n```\nAnything else?",
        "Apologies for the confusion. Here is the fixed JSON:\n%s",
        "%s\nLet me know if you need anything else!",
        "I apologize for the error in my previous response. Here's the fixed version:\n%s",
        "Certainly, below is the result.\n\n%s\n\nLet me know if you need any other changes!",
        "**Final answer:** %s",
        "%s\nSource: page 7, table 2 [4].",
        "Natürlich! Hier sind die extrahierten Daten:\n%s\nQuelle: Seite 9.",
        "Entschuldigung, hier ist das korrigierte JSON: %s",
        "Bien sûr, voici le résultat :\n%s\nN'hésitez pas si vous avez d'autres questions.",
        "Désolé, voici le JSON corrigé : %s",
        "¡Por supuesto! Aquí están los datos:\n%s\nAvísame si necesitas algo más.",
        "Aqui está o resultado:\n%s\nEspero ter ajudado!",
        "抱歉，以下是更正后的JSON：\n%s\n希望对您有帮助。",
        "%s\n来源：第7页",
        "申し訳ありません。修正したJSONは以下の通りです。\n%s\nご確認ください。",
        *("<output>\n%s\n</output>", "[ANSWER]%s[/ANSWER]", "<|begin_of_box|>%s<|end_of_box|>"),
        *('{"extracted_data": %s}', '{"ergebnis": %s}', '{"output": {"result": [%s]}}'),
        "<|start|>assistant<|channel|>analysis<|message|>Hm.<|end|>"
        "<|start|>assistant<|channel|>final<|message|>%s<|return|>",
        "<|channel|>final<|message|>%s",
    ],
)
def test_what_is_recognised_as_harmless_passes_at_high_risk(form):
    result = checked(form % A, BILL)
    assert (result.value, result.confidence >= 0.9) == (VALUE, True)


@pytest.mark.parametrize(
    "form",
    [
        "Sorry, I misread the total before. Here is the corrected JSON:\n%s",
        "The supplier is based in Ghent and billed 7 hours.\n%s",
        *("Tässä on tulos:\n%s\nKiitos!", "Вот результат:\n%s", "결과는 다음과 같습니다:\n%s"),
        *("%s\nThat is 3 × 420 = 1260.", "%s\nThe total is 1,200 for goods and 60 for freight."),
        *("%s\nDas sind 3 Stück zu je 420 €.", "%s\n(1300 - 40)", "%s\n合计：1000+200+60=1260"),
        *(
            "%s\nKX-204 comes to 1.260,00 € and is due on 15 March 2027.",
            "%s\nIt includes 21%% VAT.",
        ),
        "%s\nNotes:\n1. The amount was on the last sheet.\n2. It is still open.",
        *("%s\nDetails: https://shop.example/bills/88", "%s\nPrinted at 09:30 on form P60."),
        *("%s\nNothing was guessed.", "Following your example, it is:\n%s", "Your request:\n%s"),
        *("%s\n1050 net, and 20%% VAT.", "%s\nJ'ai lu les 6 champs.", "%s\n如有错误，请指正。"),
        *("%s\n❌", "~~%s~~", "Is this the result?\n%s", "%s\nHere is the data:"),
        *("<bill>%s</bill>", '{"bill": %s}', "const bill = %s;", "%s\nIt is as the <b> tag says."),
    ],
)
def test_what_is_not_recognised_is_held_at_high_risk(form):
    result = checked(form % A, BILL)
    assert (result.value, result.confidence) == (VALUE, 0.8)


@pytest.mark.parametrize(
    "tail",
    [
        *("With freight it comes to 1320.", "Oikaisu: summa on 1 320.", "Toplam 1.320,00 olmalı."),
        *(
            "Итого всё-таки 1320.",
            "합계는 1320입니다.",
            "المجموع ١٣٢٠",
            "कुल १३२० है",
            "合計は１３２０。",
        ),
        *("Kwota to 1320, nie 1260.", "1260 + 60 = 1320", "Summan är 440 × 3 = 1320 för 3 st."),
        *(
            "Summa on -1260.",
            "Eräpäivä on 2027-04-15.",
            "Termin: 16.03.2027",
            "期限は4月15日です。",
        ),
        *("Viite on KX-240.", "编号是KX-205。", "Tila on paid.", "It has since been put on hold."),
        *("taxed: false", "qty = 1260", "Oj, 4 sztuki.", "Let me know if 1320 suits you better."),
        *(
            "I made these numbers up.",
            "None of this is real.",
            "The figures are purely illustrative.",
        ),
        *(
            "Die Werte sind frei erfunden.",
            "Ces données sont fictives.",
            "Los datos no son reales.",
        ),
        *("Datum: 2027-15-03", "It moved to April 15.", "It is 2028, though.", "Do not act on it."),
        *("It is thirteen hundred with freight.", "It is not taxed.", "It was put off by 5 days."),
        *("I assumed the total, as the scan ends there.", "Summa on +1 320 000."),
        *("Os valores são apenas um exemplo.", "以上数据是虚构的。", "これはダミーデータです。"),
        *(
            "Amounts are in thousands.",
            "Alle Beträge in US-Dollar.",
            "That was the wrong customer.",
        ),
    ],
)
def test_words_after_the_answer_that_replace_or_disown_it_are_refused(tail):
    result = checked(f"{A}\n{tail}", BILL)
    assert not result.ok and not result.salvage


@pytest.mark.parametrize(
    "form",
    [
        *("Here is some fabricated data:\n%s", "Voici un exemple :\n%s", "以下是一个示例：\n%s"),
        *("Leider kann ich das nicht lesen.\n%s", "Não consigo abrir o arquivo. %s", "Wrong:\n%s"),
        *("Sorry, no invoice here. %s", "All amounts in cents:\n%s", "例えば：%s"),
        *("<rejected>%s</rejected>", "<bad_example>%s</bad_example>", "<Fehler>%s</Fehler>"),
        *("<example><output>%s</output></example>", "```error\n%s\n```", "[DRAFT]%s[/DRAFT]"),
        *("<input>%s</input>", "<tool_result>%s</tool_result>", "<hypothesis>%s</hypothesis>"),
        *("// %s", "<!-- %s -->", "User: %s", "Observation: %s", "[INST] %s [/INST]"),
        *('<answer status="void">%s</answer>', "%s</draft>", "<错误>%s</错误>"),
        *('{"superseded": %s}', '{"do_not_use": %s}', '{"falsch": %s}', '{"ejemplo": %s}'),
        *('{"错误示例": %s}', '{"result": {"unverified": %s}}', '{"wrongAnswer": %s}'),
        *("<del>%s</del>", "Such a record might read: %s"),
        *("Previous (incorrect) output:\n%s", "The **old** answer:\n%s"),
    ],
)
def test_words_tags_and_wrappers_before_the_answer_that_disown_it_are_refused(form):
    result = checked(form % A, BILL)
    assert not result.ok and not result.salvage


@pytest.mark.parametrize(
    ("value", "tail", "stands"),
    [
        ({"total": 80}, "Delivery takes 3-5 business days.", True),
        ({"total": 80, "qty": 4}, "Die Lieferung dauert 5 Tage.", True),
        ({"total": 80}, "预计3个工作日送达。", True),
        ({"dose_mg": 250}, "Take it every 8 hours for 7 days.", True),
        ({"unit_price": 80}, "It weighs 2 kg, and 14 stores have it.", True),
        ({"total": 80}, "That is 4 days at 20.", True),
        ({"total": 80}, "Questions? Call +47 22 55 01 00.", True),
        ({"tenant": "Ola Berg"}, "The tenant is Ola Berg Junior.", True),
        ({"tenant": "Ola Berg"}, "The tenant is Kari Berg.", False),
        ({"phone": "+47 22 55 01 11"}, "Call +47 22 55 01 00.", False),
        ({"total": 80}, "Delivery takes 5 days and brings it to 90.", False),
        ({"total": 80}, "It is 90 monthly.", False),
        ({"total": 80}, "It comes to 90 kg.", False),
        ({"total": 5}, "The total is 7 days.", False),
        ({"total": 5, "unit": "days"}, "With the holiday, 7 days.", False),
        ({"leave_days": {"total": 5}}, "With the holiday, 7 days.", False),
        ({"answer": 5}, "It takes 7 days.", False),
        ({"price": 80, "nights": 2}, "The stay is 3 days.", False),
        ({"price": 80, "qty": 2}, "There are 3 items.", False),
        ({"price": 80}, "It is 90 pounds.", False),
    ],
)
def test_a_number_is_no_rival_if_it_is_known_to_measure_something_else(value, tail, stands):
    result = checked(f"{json.dumps(value)}\n{tail}", record(**dict.fromkeys(value, True)))
    assert (result.ok and result.confidence) == (stands and 0.8)


def commented(comment):
    return checked(A.replace("1260,", f"1260, // {comment}\n"), BILL)


@pytest.mark.parametrize(
    ("comment", "confidence"),
    [
        *(("from the invoice", 0.95), ("see line 12", 0.95), ("total in EUR", 0.95)),
        *(("in euros", 0.8), ("3 x 420", 0.8), ("bottom right corner", 0.8), ("laut Beleg", 0.95)),
    ],
)
def test_a_comment_scores_by_whether_it_is_recognised(comment, confidence):
    result = commented(comment)
    assert (result.value, result.confidence) == (VALUE, confidence)


@pytest.mark.parametrize(
    "comment",
    [
        *(
            "cents",
            "in Tausend",
            "en centimes",
            "USD",
            "单位：万元",
            "千円",
            "в копейках",
            "w złotych",
        ),
        *("1320 with freight", "x100", "geschätzt", "推定値", "valor inventado", "excl. VAT"),
        *("each, not in all", "barely legible"),
    ],
)
def test_a_comment_that_changes_a_value_spoils_only_that_value(comment):
    result = commented(comment)
    assert not result.ok
    assert result.salvage == {key: item for key, item in VALUE.items() if key != "total_eur"}


def test_a_comment_is_held_against_the_unit_in_the_fields_description():
    schema = record(heat={**NUMBER, "description": "In degrees Celsius"})
    assert checked('{"heat": 70 /* Celsius */}', schema).ok
    assert not checked('{"heat": 70 /* Fahrenheit */}', schema).ok
    assert checked('{"fee_cents": 70 /* in cents */}', record(fee_cents=INTEGER)).ok
