"""Prose, comments, tags and wrappers around the answer. The texts are model-written."""

import json

import pytest

from mendgate import mend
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
        "%s\nKX-204 comes to 1.260,00 € and is payable on 15 March 2027.",
        *("%s\nThat makes twelve hundred sixty euros.", "%s\nIt is one of the clearer scans."),
        "%s\nNotes:\n1. The amount was on the last sheet.\n2. It is still open.",
        *("%s\nNothing was guessed.", "Following your example, it is:\n%s", "Your request:\n%s"),
        *("%s\nJ'ai lu les 6 champs.", "%s\n如有错误，请指正。"),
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


RX = record(
    drug_name=TEXT,
    dose_mg={**NUMBER, "description": "For 24 hours"},
    form={"enum": ["tablet", "eye_drops", "receipt"]},
    group={"enum": ["A", "AB+", "AB-"]},
    paid=BOOLEAN,
    药房=TEXT,
)
GIVEN = {"drug_name": "cefalexin", "dose_mg": 500, "form": "tablet", "group": "AB+", "paid": False}
GIVEN["药房"] = "Nord 7"


@pytest.mark.parametrize(
    ("tail", "holds"),
    [
        *(("The drug is cefazolin.", "fields"), ("Both doses were smudged.", "fields")),
        *(("DrugName → cefazolin", "fields"), ("It is paid.", "fields"), ("药房是南店", "fields")),
        *(('With the spare, "dose_mg": 3.', "fields"), ("So the dose is 500.", "fields")),
        *(("Itse asiassa 750.", "figure"), ("That is 2 × 250.", "figure"), ("是七百", "figure")),
        *(("Give two.", "figure"), ("Batch K7.", "figure"), ("Give ½ of it.", "figure")),
        *(("Grammes, bien entendu.", "unit"), ("500 mcg", "unit"), ("Cena v CZK.", "unit")),
        *(("Eye drops suit her.", "choice"), ("This is a receipt.", "choice")),
        *(("Veri: AB-", "choice"), ("Veri: A", "choice"), ("Maksettu: true", "choice")),
        *(("Cefalexin 500 mg, a tablet.", ""), ("AB+ from Nord 7, over 24 hours.", "")),
        *(("Kiitos kysymästä!", ""), ("It was a clear scan; see page 12.", "")),
        ("Legible throughout:\n1. the stamp\n2. the signature", ""),
    ],
)
def test_words_after_the_answer_put_it_in_doubt_only_by_what_they_hold(tail, holds):
    text = f"{json.dumps(GIVEN)}\n{tail}"
    result = mend(text, RX, doubt_is_fault=False)
    assert result.value == GIVEN
    assert holds in result.doubt if holds else not result.doubt
    assert checked(text, RX).ok == (not holds)


@pytest.mark.parametrize(
    ("form", "preamble"),
    [
        ("Biçim şöyle olurdu:\n```json\n%s\n```", "Biçim şöyle olurdu:"),
        *(('{"ornek": %s}', "ornek"), ("Here is the JSON:\n%s", ""), ("%s\nKiitos!", "")),
    ],
)
def test_unrecognised_words_before_the_answer_are_given_to_the_gate(form, preamble):
    assert checked(form % A, BILL).preamble.strip() == preamble


def test_a_comment_in_a_copy_of_the_answer_counts():
    assert checked(A + "\n" + A.replace("1260,", "1260, /* USD */"), BILL).doubt


def commented(comment):
    return checked(A.replace("1260,", f"1260, // {comment}\n"), BILL)


@pytest.mark.parametrize(
    ("comment", "confidence"),
    [
        *(("from the invoice", 0.95), ("see line 12", 0.95), ("total in EUR", 0.95)),
        *(("in euros", 0.8), ("3 of them", 0.8), ("top corner", 0.8), ("laut Beleg", 0.95)),
    ],
)
def test_a_comment_scores_by_whether_it_is_recognised(comment, confidence):
    result = commented(comment)
    assert (result.value, result.confidence) == (VALUE, confidence)


@pytest.mark.parametrize(
    "comment",
    [
        *("cents", "in Tausend", "en centimes", "USD", "单位：万元", "千円", "в копейках"),
        *("1320 with freight", "3 x 420", "in %", "ng", "paid last night"),
    ],
)
def test_a_comment_with_another_figure_unit_or_choice_puts_the_answer_in_doubt(comment):
    result = commented(comment)
    assert not result.ok and result.doubt


@pytest.mark.parametrize(
    "comment",
    ["geschätzt", "推定値", "valor inventado", "excl. VAT", "each, not in all", "barely legible"],
)
def test_a_comment_that_disowns_a_value_spoils_only_that_value(comment):
    result = commented(comment)
    assert not result.ok
    assert result.salvage == {key: item for key, item in VALUE.items() if key != "total_eur"}


def test_a_comment_is_held_against_the_unit_in_the_fields_description():
    schema = record(heat={**NUMBER, "description": "In degrees Celsius"})
    assert checked('{"heat": 70 /* Celsius */}', schema).ok
    assert not checked('{"heat": 70 /* Fahrenheit */}', schema).ok
    assert checked('{"fee_cents": 70 /* in cents */}', record(fee_cents=INTEGER)).ok
