"""Valid JSON that still holds no value, and its look-alikes. The texts are model-written."""

import json
from decimal import Decimal

import pytest

from mendgate.mending import mend
from mendgate.values.limits import MAX_IRREGULAR, TooLargeError
from tests.mending.schemas import BOOLEAN, NUMBER, TEXT, list_of, record
from tools.fuzz.promises import checked

NOTE = record(n=NUMBER, body={**TEXT, "description": "The text of the note, e.g. Call back."})


@pytest.mark.parametrize(
    "body",
    [
        *(
            "Done.</arg_value><arg_key>n</arg_key><arg_value>2",
            "Done.\n</parameter>",
            "ok</invoke>",
        ),
        *(
            "Done.\n<parameter=n>\n2",
            'x</｜DSML｜parameter>\n<｜DSML｜parameter name="n">',
            "a</body>",
        ),
        "Paid.</longcat_arg_value>\n<longcat_arg_key>n",
        *("Done.<|im_end|>", "Done. <|call|>", "Done.}<tool_call|>", "<escape>Done<escape>"),
        *(
            "Done.<｜tool▁call▁end｜>",
            "Done.[TOOL_CALLS]next",
            'a<tool_call>{"name"',
            "x</tool_call>",
        ),
        *("<Имя клиента>", "＜氏名＞", "<nom du bénéficiaire>", "<ग्राहक का नाम>", "[اسم العميل]"),
        *(
            "【客户姓名】",
            "[Kundenname]",
            "{nombre}",
            "（氏名を入力）",
            "〇〇株式会社",
            "？？？",
            "……",
        ),
        *("XXXXX", "－－－－", "[body]", "｛患者名｝", "‹nom›"),
        *("The text of the note, e.g. Call back.", "the text of the note, e.g. call back"),
        *("\beta + 1", "2 \times 3", "$\theta$", "x \right)", "\nabla f", "\text{kg}", "a \neq b"),
        *("D:\temp", "see C:\reports", "C:\\Users\tom\notes.txt", "..\tests\run.py", "E:\backup"),
    ],
)
def test_a_damaged_string_is_refused_as_text_and_as_a_parsed_value(body):
    value = {"n": 1, "body": body}
    for given in (value, json.dumps(value), json.dumps(value, ensure_ascii=False)):
        assert checked(given, NOTE).salvage == {"n": 1}


@pytest.mark.parametrize(
    "body",
    [
        *(
            '<parameter name="x">1</parameter>',
            "Close it with `</parameter>` as usual.",
            "<b>Hi</b>",
        ),
        *("The model stops at <|im_end|>, as a rule.", "<html><body>Hi</body></html>", "x <|> y"),
        *(
            "[inaudible]",
            "【至急】",
            "《红楼梦》",
            "二〇〇五年",
            "(no name given)",
            "[重要]会議",
            "<3",
        ),
        *("Call back", "The text of the note is short.", "[1, 2]", "{}"),
        *("name\text\nlogo\tpng", "more\nless", "Q:\nwhy\nA:\nbecause", "Option C:\nnone of them"),
        *(
            "page one\fPage two",
            "a\r\nb",
            "if x:\n\treturn 1",
            "Makefile\nsetup.py",
            "C:\\new\\t.txt",
        ),
    ],
)
def test_a_look_alike_stands(body):
    value = {"n": 1, "body": body}
    assert checked(json.dumps(value), NOTE).value == value


@pytest.mark.parametrize(
    ("key", "text", "stands"),
    [
        *(
            ("name", text, False)
            for text in ("《姓名》", "《承租人姓名》", "「お名前」", "«Фамилия»")
        ),
        *(("name", text, False) for text in ("XXX", "xxx", "XX有限公司", "$GUEST_NAME", "$GUEST")),
        *(("payee", text, False) for text in ("%PAYEE%", "__PAYEE__", "[[name]]", "#{user.name}")),
        *(("payee", text, False) for text in ("{{ payee | upper }}", "%(payee)s", "${first_name}")),
        *(("due", text, False) for text in ("YYYY-MM-DD", "DD/MM/YYYY", "xx/xx/xxxx")),
        *(("ref", text, False) for text in ("INV-XXXX", "20XX-XX-XX", "$XX.XX", "Mr. XXX")),
        *(("title", text, True) for text in ("Super Bowl XXX", "«Имя розы»", "(날짜 미상)")),
        *(("filter", "%name%", True), ("group_by", "$customer.name", True)),
        *(("phone", "XXX-XXX-XXXX", False), ("email", "xxx@xxx.com", False)),
        *(
            ("title", "《书名》", False),
            ("command", "$COMMAND", False),
            ("currency", "xxxx", False),
        ),
        *(
            ("name", text, True)
            for text in ("《玫瑰的名字》", "《姓名学》", "「君の名前」", "张某某")
        ),
        *(("command", text, True) for text in ("$HOME", "echo $GUEST_NAME", "${FILE_NAME}")),
        *(("cwd", "$HOME", True), ("asset", "$BTC", True), ("amount", "$100", True)),
        *(("currency", "XXX", True), ("currencyCode", "XXX", True), ("karyotype", "XX", True)),
        *(("card", "XXXX-XXXX-4242", True), ("size", "XXXL", True), ("name", "Xxavier", True)),
        *(("date_format", "YYYY-MM-DD", True), ("name", "__init__", True), ("id", "$ref", True)),
    ],
)
def test_the_field_tells_a_placeholder_from_a_value(key, text, stands):
    value, schema = {key: text}, record(**{key: TEXT})
    for given in (value, json.dumps(value, ensure_ascii=False), str(value)):
        assert checked(given, schema).ok == stands


def test_a_field_in_a_query_is_no_placeholder():
    assert checked({"$project": {"name": "$name"}}, True).ok
    assert not checked({"guest": {"name": "$name"}}, True).ok


def test_a_description_can_make_xxx_a_currency():
    assert checked({"code": "XXX"}, record(code={**TEXT, "description": "From ISO 4217"})).ok


def test_a_field_named_as_a_path_holds_no_line_break():
    assert not checked(r'{"file_path": "docs\notes.txt"}', record(file_path=TEXT)).ok


def test_a_description_is_an_echo_only_in_its_own_field():
    schema = record(a={**list_of(TEXT), "description": "供应商名称"}, b=TEXT)
    assert checked({"a": ["供应商名称"], "b": "供应商名称"}, schema).salvage == {"b": "供应商名称"}


@pytest.mark.parametrize("written", ["[5, 1,250]", "[\n 849.00,\n 1,299.00\n]", "[1,200, 3,400]"])
def test_a_comma_that_may_split_a_number_is_refused_in_valid_json(written):
    assert not checked(f'{{"it": {written}}}', record(it=list_of(NUMBER))).ok


@pytest.mark.parametrize(
    ("written", "schema", "value"),
    [
        ("[-.5, .25]", list_of(NUMBER), [Decimal("-0.5"), Decimal("0.25")]),
        (".50", TEXT, ".50"),
        ("[TRUE,FALSE]", list_of(BOOLEAN), [True, False]),
        ("2027-08-31T09:00:00Z", {**TEXT, "format": "date-time"}, "2027-08-31T09:00:00Z"),
        ("[2027-08-31, 2027-09-01]", list_of(TEXT), ["2027-08-31", "2027-09-01"]),
        ('"\\tIn Progress\\u00a0"', {"enum": ["in_progress"]}, "in_progress"),
        ('" mW "', {"enum": ["mW", "MW"]}, "mW"),
        ('{,, " a ": "x",,, "b": "y",,}', record(a=TEXT, b=TEXT), {"a": "x", "b": "y"}),
        ("[10,20,30,\n40,50]", list_of(NUMBER), [10, 20, 30, 40, 50]),
    ],
)
def test_a_slip_with_one_reading_is_mended(written, schema, value):
    result = checked(f'{{"it": {written}}}', record(it=schema))
    assert (result.value, result.confidence >= 0.9) == ({"it": value}, True)


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        *(("2027-08-31", NUMBER), ("2027-13-01", TEXT), ("31-08-2027", TEXT), ("04/05/2027", TEXT)),
        *(("TRUE", TEXT), ("NULL", TEXT), (".3.5", NUMBER), ("[,1]", list_of(NUMBER))),
    ],
)
def test_a_slip_with_no_single_reading_is_refused(written, schema):
    assert not checked(f'{{"it": {written}}}', record(it=schema)).ok


@pytest.mark.parametrize("piece", ["x,", "/**/"])
def test_there_is_a_limit_to_comments_and_values_that_are_not_json(piece):
    with pytest.raises(TooLargeError, match="comments and values that are not JSON"):
        mend(f"[1,{piece * (MAX_IRREGULAR + 1)}]", True)


@pytest.mark.parametrize(
    "body",
    [
        *("S\x00e3o Paulo", "\x13sterreich", "Caf\x03", "Gr\x1fnwald", "Z\x81rich", "na\x7fve"),
        *(
            "MÃ¼ller",
            "MÃœLLER",
            "a cafÃ©",
            "Ã–sterreich",
            "DvoÅ™Ã¡k",
            "Â£5",
            "at 20Â°C",
            "itâ€™s ok",
        ),
        *("say â€œnoâ€\x9d", "Ð˜Ð²Ð°Ð½", "Mr Ð˜Ð²Ð°Ð½ Li", "æ\x9d±äº¬", "MÃƒÂ¼ller"),
        *("Krak\ufffdw", "\ufffd\ufffd\ufffd", "12,50 \ufffd", "東\ufffd都"),
        *("S\\u00e3o Paulo", "\\u6771\\u4eac", "O\\u0027Brien", "caf\\xc3\\xa9", "\\u00c9vry"),
        *("very " * 60 + "good", "好" * 150, "Noted. " + "The pump was checked twice. " * 16),
        *("Other" * 90, "ok\n" * 80, "x" * 70 + " and " + "no, " * 50),
        *('Lyon", "n": 4', "Lyon', 'zip': '69001", "Lyon，“n”：2", 'Lyon (FR)",\n  "n": 4,'),
        *("Lyon'}", "Lyon”}]}", "Lyon}", "O'Neil Ltd\"]", "Lyon}```", 'Lyon}{"n": 2'),
        *("Take one daily. " * 12, "Lyon" + "\n" * 300, "Lyon" + "!" * 300, "Lyon```", "Lyon\n```"),
        *("Lyon', n: 4", 'Lyon", n: 4', 'Lyon\\", \\"n\\": 4', "Lyon“, „n“: 4"),
        *("[[ ## body ## ]]\nLyon", "Lyon</s>", "Lyon.</think>", "Lyon<end_of_turn>"),
        *("… (and so on)", "[12 more rows]", "(remaining items omitted)", "... 40 further lines"),
    ],
)
def test_a_string_that_was_damaged_as_it_was_written_is_refused(body):
    value = {"n": 1, "body": body}
    for given in (value, json.dumps(value), f"```json\n{json.dumps(value)}\n```"):
        assert checked(given, NOTE).salvage == {"n": 1}


@pytest.mark.parametrize(
    "body",
    [
        *("\x1b[31mred\x1b[0m", "8=FIX.4.2\x0135=D\x0149=AB\x01", "0109501\x1d10AB", "a\x0bb"),
        *("The sign \ufffd marks a lost byte.", "Write \\u00e9 for it.", "name = 'M\\u00fcller'"),
        *(
            "Müller",
            "SÃO PAULO",
            "“IRMÃ”",
            "IRMÃ’s",
            "NESTLÉ®",
            "CAFÉ…",
            "12 Å²",
            "Ø½ pipe",
            "Úžas",
        ),
        *("Fuß–Ball", "Âge", "Иван", "東京都", "Why does Ã¼ appear?", "MÃ¼ller should be Müller"),
        *("C:\\ubad1x", "-" * 200, "_ " * 90, "0, " * 200, "CAG" * 80, "A" * 300, "<td></td>" * 40),
        *("la " * 16, "Row on, and on. " * 5, "".join(f"Row {n} is fine. " for n in range(40))),
        *('"n": 1,\n"body": "x"', 'Send {"a": 1, "n": 2}.', 'She said "no", "why": odd.'),
        *("Missing '}' at line 3", "Expected }", "(0, 1]", "d['k']", "  return x;\n}", ":-}"),
        *("```sh\nls\n```", "End it with ```", 'Film "Up", n: 4', "the Joneses', note: out"),
        *("Lyon" + " " * 300, "a" + "\n" * 40 + "b", "Yes!!!!!!"),
        *("<s>old</s>", "Dear {name}, hello", 'A 12" pipe', "the Joneses' [sic] house"),
        *("... and justice for all", "[Intentionally omitted]", "(see other side)"),
    ],
)
def test_a_string_that_only_looks_damaged_stands(body):
    value = {"n": 1, "body": body}
    assert checked(json.dumps(value), NOTE).value == value
