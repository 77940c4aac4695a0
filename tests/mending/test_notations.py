"""Calls in the notations of open models, and fenced YAML. The texts are model-written."""

import subprocess
import sys
from decimal import Decimal

import pytest

from mendgate.mending import mend
from mendgate.mending.syntax.notations import NOTATIONS
from mendgate.values.exact import same
from tests.mending.schemas import BOOLEAN, INTEGER, NUMBER, TEXT, list_of, record
from tools.fuzz.promises import checked
from tools.fuzz.writers import WRITERS

SHIP = record("rush", "tags", to=TEXT, kg=NUMBER, rush=BOOLEAN, tags=list_of(TEXT))
SHIP["title"] = "ship_box"
VALUE = {"to": "Oslo", "kg": 12}
ARGS = '{"to": "Oslo", "kg": 12}'
QWEN = "<parameter=to>\nOslo\n</parameter>\n<parameter=kg>\n12\n</parameter>\n"
INVOKE = '<parameter name="to">Oslo</parameter>\n<parameter name="kg">12</parameter>\n'

# TOOL stands for the tool's name.
CALLS = [
    f"[TOOL_CALLS]TOOL[CALL_ID]a1b2c3d4e[ARGS]{ARGS}</s>",
    f"[THINK]Or 13.[/THINK][TOOL_CALLS]TOOL{ARGS}",
    f'[TOOL_CALLS] [{{"name": "TOOL", "arguments": {ARGS}, "id": "a1b2c3d4e"}}]',
    f"<|start|>assistant to=functions.TOOL<|channel|>commentary json<|message|>{ARGS}<|call|>",
    f" to=functions.TOOL<|channel|>analysis<|message|>{ARGS}",
    f"<|channel|>analysis to=functions.TOOL<|message|>{ARGS}<|call|>",
    "<|channel|>commentary<|message|>Shipping now.<|end|><|start|>assistant<|channel|>commentary"
    f" to=functions.TOOL<|constrain|>json<|message|>{ARGS}<|call|>",
    f"analysisWe ship it.assistantcommentary to=functions.TOOL json{ARGS}",
    f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>TOOL<｜tool▁sep｜>{ARGS}<｜tool▁call▁end｜>"
    "<｜tool▁calls▁end｜><｜end▁of▁sentence｜>",
    "Heavy.</think><｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>TOOL\n"
    f"```json\n{ARGS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "<|tool_calls_section_begin|>\n<|tool_call_begin|> functions.TOOL:3 "
    f"<|tool_call_argument_begin|> {ARGS} <|tool_call_end|>\n<|tool_calls_section_end|>",
    '<|channel>thought\nTo Oslo.<channel|><|tool_call>call:TOOL{kg:12,to:<|"|>Oslo<|"|>}'
    "<tool_call|><|tool_response>",
    "<start_function_call>call:TOOL{kg:12,to:<escape>Oslo<escape>}<end_function_call>",
    f'Thought: Not {{"to": "Bern"}}.\nAction: TOOL\nAction Input: {ARGS}\nObservation:',
    f"**Action:** `TOOL`\n**Action Input:**\n```json\n{ARGS}\n```",
    f"<tool_call>\n<function=TOOL>\n{QWEN}</function>\n</tool_call><|im_end|>",
    f"<seed:think>Hm.</seed:think><seed:tool_call><function=TOOL>{QWEN}</function></seed:tool_call>",
    "<function=TOOL>\n  <parameter=to>\n    Oslo\n  </parameter>\n  <parameter=kg>12</parameter>\n"
    "</function>",
    f"<function=TOOL>\n{QWEN}</function>".replace("\n", "\r\n"),
    f"<function=TOOL>{ARGS}</function><|eom_id|>",
    "<tool_call>TOOL<arg_key>to</arg_key><arg_value>Oslo</arg_value><arg_key>kg</arg_key>"
    "<arg_value>12</arg_value></tool_call><|observation|>",
    f'<minimax:tool_call>\n<invoke name="TOOL">\n{INVOKE}</invoke>\n</minimax:tool_call>',
    '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="TOOL">\n'
    '<｜DSML｜parameter name="to" string="true">Oslo</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="kg" string="false">12</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    '<|python_start|>[TOOL(to="Oslo", kg=12)]<|python_end|><|eot|>',
    "<|tool_call_start|>[TOOL(to='Oslo', kg=12,)]<|tool_call_end|>",
    '<function_calls>TOOL(to="Oslo", kg=12)</function_calls>',
    '```tool_code\nprint(default_api.TOOL(to="Oslo", kg=12))\n```',
    '```python\nTOOL(\n    to = """Oslo""",\n    kg = 12\n)\n```',
    f'<|python_tag|>{{"name": "TOOL", "parameters": {ARGS}}}<|eom_id|>',
    f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "TOOL", "parameters": {ARGS}}}]'
    "<|END_ACTION|>",
    f"Here you go. [TOOL(**{ARGS})]",
    '<|tool_call>call:TOOL{<|"|>to<|"|>:<|"|>Oslo<|"|>, kg: 12}<tool_call|>',
    f'functools[{{"name": "TOOL", "arguments": {ARGS}}}]<|end|>',
    f'Here you go. functools[\n  {{"parameters": {ARGS}, "name": "TOOL"}}\n]',
    f'<longcat_tool_call>\n{{"name": "TOOL", "arguments": {ARGS}}}\n</longcat_tool_call>',
    '<longcat_think>Or {"kg": 13}.</longcat_think>\n<longcat_tool_call>TOOL\n'
    "<longcat_arg_key>to</longcat_arg_key>\n<longcat_arg_value>Oslo</longcat_arg_value>\n"
    "<longcat_arg_key>kg</longcat_arg_key>\n<longcat_arg_value>12</longcat_arg_value>\n"
    "</longcat_tool_call></longcat_s>",
    f'<|tools_prefix|>[{{"TOOL": {ARGS}}}]<|tools_suffix|><|assistant_end|>',
    f'[TOOL_REQUEST]\n{{"name": "TOOL", "arguments": {ARGS}}}\n[END_TOOL_REQUEST]',
    f'{{"type": "function_call", "name": "TOOL", "arguments": {ARGS}, "status": "completed"}}',
    f'{{"action": "TOOL", "action_input": {ARGS}}}',
    f'{{"tool_call": {{"name": "TOOL", "arguments": {{"arguments": {ARGS}}}}}}}',
    f'{{"functionCall": {{"name": "TOOL", "args": {ARGS}}}}}',
]


@pytest.mark.parametrize("form", CALLS)
def test_a_call_is_read_only_if_it_names_this_tool(form):
    result = checked(form.replace("TOOL", "ship_box").replace("ship_box_", "TOOL_"), SHIP)
    assert (result.value, result.confidence >= 0.9) == (VALUE, True)
    other = checked(form.replace("TOOL", "burn_box").replace("burn_box_", "TOOL_"), SHIP)
    assert "another tool" in other.errors[0].message and not other.salvage


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_call_whose_name_cannot_be_checked_scores_low(write):
    text, untitled = write("ship_box", VALUE), {**SHIP, "title": ""}
    assert checked(text, untitled).confidence == (0.95 if text.startswith("```yaml") else 0.8)


def test_each_notation_has_a_writer_for_the_property_tests():
    texts = [write("ship_box", VALUE) for write in WRITERS.values()]
    assert all(any(map(notation.opening.search, texts)) for notation in NOTATIONS)


@pytest.mark.parametrize(
    "form",
    [
        *(">>>burn_box\n%s", "burn_box\n%s", "burn\n%s", "burnBox\n```json\n%s\n```", "burn_box%s"),
        *("✿FUNCTION✿: burn_box\n✿ARGS✿: %s", "Tool: burn\nArguments: %s", "call:burn{x} %s"),
        *("<tool_call>burn_box\n%s</tool_call>", "<burn_box>%s</burn_box>", "<burn>%s</burn>"),
        *('<tool name="burn_box">%s</tool>', '<tool_call name="ship_box">%s</tool_call>'),
        "<tool><name>burn</name><arguments>%s</arguments></tool>",
        "<use_mcp_tool>\n<tool_name>burn</tool_name>\n<arguments>\n%s\n</arguments>\n</use_mcp_tool>",
        *("<|action|>ship_box<|args|>%s", "<|tool▁x|>%s", "%s<|inner_suffix|>", "[CALL_TOOL]%s"),
        '<|open|>call tool="ship_box"<|sep|><|open|>argument key="box"<|sep|>%s<|close|>',
        *("burn: %s", "工具：burn\n参数：%s", "I use the burn tool: %s", '{"burn": %s}'),
        *("I'll call burn_box with %s", "Calling `burn_box`:\n%s", "So I run burn(%s) now."),
        *('ship_box("Bern", %s)', "ship_box(box=%s)", "ship_box(to=home, box=%s)"),
        *('Then ship_box(note="a (b)", box=%s)', "x.y(1,\n%s)", "%s, rush=True)"),
        *(
            '<parameter name="box">%s</parameter>',
            "%s</parameter></function>",
            "```burn_box\n%s\n```",
        ),
        "<function=ship_box><parameter=box>%s</parameter></function>",
        "<tool_call>ship_box<arg_key>box</arg_key><arg_value>%s</arg_value></tool_call>",
        "<|tool_call>call:ship_box{box:%s,n:1}<tool_call|>",
        *("<|channel|>commentary<|message|>%s<|end|>", "<|channel|>notes<|message|>%s"),
        *("<|channel>thought\n%s", "%s\n<channel|>Which city?", "thought\nPerhaps it is %s"),
        *("<|think|>%s<|/think|>Where to?", "Thought: it could go as %s", "<plan>%s</plan>Where?"),
        "[TOOL_CALLS]ship_box[ARGS]%s[TOOL_CALLS]burn_box[ARGS]{}",
        "[TOOL_CALLS]ship_box[ARGS]%s[TOOL_CALLS]",
        'functools[{"name": "ship_box", "arguments": %s}, {"name": "burn", "arguments": {}}]',
        'functools[{"name": "ship_box", "arguments": %s}] functools[',
        '<|tools_prefix|>[{"ship_box": %s}, {"burn": {}}]<|tools_suffix|>',
        '<longcat_tool_call>{"name": "ship_box", "arguments": %s}\n<longcat_tool_call>bur',
        "<longcat_tool_call>burn\n%s</longcat_tool_call>",
        '{"type": "function_call", "name": "ship_box", "arguments": %s, "status": "incomplete"}',
        "POST /v1/refunds\n%s",
        "<tool_call>%s</tool_call>\n<tool_call>bur",
        "<|channel|>commentary to=functions.burn<|message|>{}<|channel|>final<|message|>%s",
    ],
)
def test_an_unknown_notation_an_argument_or_a_thought_is_not_the_answer(form):
    result = checked(form % ARGS, SHIP)
    assert not result.ok and not result.salvage


@pytest.mark.parametrize(
    "text",
    [
        *(
            'ship_box(to="Oslo", kg=6*2)',
            'ship_box(to="Os" "lo", kg=12)',
            "ship_box(to=Oslo, kg=1)",
        ),
        *('ship_box(to="Oslo", kg=1,200)', 'ship_box(to=f"{x}", kg=1)', 'ship_box("Oslo", kg=1)'),
        *('ship_box(to="Oslo", kg=1, **rest)', 'ship_box(to="Oslo", kg=1, kg=2)'),
        *('[ship_box(to="Oslo", kg=1), burn(x=1)]', 'ship_box(to="Oslo", kg=1) if paid else None'),
        *("ship_box(to=2027-03-04, kg=1)", 'ship_box(to="Oslo", kg=1, ...)', 'ship_box(to="..."'),
        "<function=ship_box><parameter=to>Oslo<parameter=kg>1</parameter></function>",
        f"<function=ship_box>{QWEN}and more</function>",
        f"<function=ship_box>{QWEN}<parameter=rush>yes</parameter></function>",
        f"<function=ship_box>{QWEN.replace('12', '1,200')}</function>",
        f"<function=ship_box>{QWEN.replace('Oslo', 'null')}</function>",
        f"<function=ship_box>{QWEN}</function>\nMake that 13.",
        "Action: ship_box\nAction Input: Oslo, 12",
    ],
)
def test_a_call_with_an_argument_that_is_not_one_value_is_refused(text):
    assert not checked(text, SHIP).ok


def between_tags(written, schema):
    text = f"<function=f>\n<parameter=it>\n{written}\n</parameter>\n</function>"
    return checked(text, record(it=schema), name="f")


@pytest.mark.parametrize(
    ("written", "schema", "value"),
    [
        *((text, TEXT, text) for text in ("007", "true", "1.10", '{"a": 1}', "None", "")),
        *((text, TEXT, text) for text in ("  x = 1\n\n  y\n", "a < b &amp; c", "C:\\new")),
        ("1.250", NUMBER, Decimal("1.250")),
        ("False", BOOLEAN, False),
        ("null", {"type": ["string", "null"]}, None),
        ("None", {"type": ["integer", "null"]}, None),
        ("2", {"enum": ["1", "2"]}, "2"),
        ("2", {"enum": [1, 2, "auto"]}, 2),
        ("['a', 'b']", list_of(TEXT), ["a", "b"]),
    ],
)
def test_the_schema_gives_a_bare_value_its_type(written, schema, value):
    assert same(between_tags(written, schema).value, {"it": value})


@pytest.mark.parametrize(
    ("written", "schema"),
    [("42", {"type": ["string", "integer"]}), ("true", {}), ("007", INTEGER), ("", INTEGER)],
)
def test_a_bare_value_never_takes_its_type_from_its_look(written, schema):
    assert not between_tags(written, schema).ok


OPTIONAL = record("floor", floor=INTEGER) | {"title": "list_rooms"}


@pytest.mark.parametrize(
    "text",
    [
        *(
            "list_rooms()",
            "<tool_call>list_rooms</tool_call>",
            "<function=list_rooms>\n</function>",
        ),
        *('<invoke name="list_rooms"></invoke>', "<|tool_call>call:list_rooms{}<tool_call|>"),
        *("[TOOL_CALLS]list_rooms[ARGS]{}", '{"name": "list_rooms", "arguments": null}'),
        "<|tool_call_begin|>functions.list_rooms:0<|tool_call_argument_begin|><|tool_call_end|>",
    ],
)
def test_a_call_may_have_no_arguments(text):
    assert checked(text, OPTIONAL).value == {}
    assert not checked(text, {**OPTIONAL, "required": ["floor"]}).ok
    assert not checked(text.replace("list_", "lock_"), OPTIONAL).ok


def test_empty_text_is_no_arguments_only_where_none_can_have_been_lost():
    assert checked(" ", OPTIONAL, finish_reason="tool_use").value == {}
    assert checked("", record()).value == {}
    assert not any(checked("", OPTIONAL, finish_reason=end).ok for end in (None, "stop", "odd"))
    assert not checked("", {"type": "object"}).ok


def yaml(body, schema):
    return checked(f"```yaml\n{body}\n```", schema)


@pytest.mark.parametrize(
    ("body", "schema", "value"),
    [
        *((f"it: {t}", TEXT, t) for t in ("NO", "1.10", "007", "12:30", "2027-01-02", "1e3", "on")),
        ("it: |\n  a # b\n  ```\n  c", TEXT, "a # b\n```\nc\n"),
        ("it: 'it''s'", TEXT, "it's"),
        ('it: "é\\n😀"', TEXT, "é\n😀"),
        ("---\nit: 0.10000000000000000001", NUMBER, Decimal("0.10000000000000000001")),
        ("it: ~", {"type": ["string", "null"]}, None),
        (
            "It:\n- n: 1  # from the invoice\n- {n: 2}",
            list_of(record(n=INTEGER)),
            [{"n": 1}, {"n": 2}],
        ),
        ("result:\n  it: 1.250", NUMBER, Decimal("1.250")),
    ],
)
def test_yaml_keeps_its_scalars_as_written(body, schema, value):
    result = yaml(body, record(it=schema))
    assert same(result.value, {"it": value}) and result.confidence >= 0.9


@pytest.mark.parametrize(
    ("body", "schema"),
    [
        *((body, TEXT) for body in ("it: &a x", "it: *a", "it: !!str x", "it: x\n---\nit: y")),
        *((body, TEXT) for body in ("it: x\nit: y", "it: order #5", "it: #fff", "it: null", "it:")),
        *((body, TEXT) for body in ('it: "C:\\new"', "it: x\n...", "it: <name>", "it: a: b", "x")),
        *((f"it: {t}", INTEGER) for t in ("010", "0x1F", "1_000", "1:30", "5 # in thousands")),
        *((body, list_of(INTEGER)) for body in ("it: [980, 1,250]", "it:\n- 1\n# and so on")),
        ("it: yes", BOOLEAN),
        ("it: .nan", NUMBER),
    ],
)
def test_yaml_with_more_than_one_reading_is_refused(body, schema):
    assert not yaml(body, record(it=schema)).ok


def test_a_yaml_fence_may_be_indented():
    assert checked("1. Done:\n   ```YML\n   it: x\n   ```", record(it=TEXT)).value == {"it": "x"}


def test_yaml_is_imported_only_when_it_is_needed():
    code = "import sys, mendgate; mendgate.mend('See: {a: 1}', True); print('yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


SEATS = list_of(record(seat=TEXT))
LINES = '{"seat": "1A"}\r\n{"seat": "1A"}\n\n{"seat": "2B"}'


def test_json_lines_are_a_list_once_something_shows_their_end():
    value = [{"seat": "1A"}, {"seat": "1A"}, {"seat": "2B"}]
    assert checked(f"```jsonl\n{LINES}\n```", SEATS).value == value
    assert checked(LINES, SEATS, finish_reason="end_turn").value == value
    assert not any(mend(LINES, SEATS, finish_reason=end).ok for end in (None, "odd", "length"))
    for text in (f"{LINES}\n...", f"{LINES}\nOr:\n{LINES}", f"```\n{LINES}\n// etc\n```"):
        assert not checked(text, SEATS, finish_reason="stop").ok
