"""What belongs around a string and has leaked into it: markup, or the answer's own JSON."""

import re

from mendgate.mending.marks import unpaired
from mendgate.mending.names import field_names
from mendgate.schema import Schema

_PREFIX = r"(?:｜DSML｜|[a-z]{1,12}:|longcat_)?+"
_CALL_MARK = re.compile(
    rf"""</?+{_PREFIX}
         (?P<tag>parameter|invoke|function|function_calls|tool_calls?|arg_key|arg_value)
         (?P<named>=[\w.-]{{1,100}}+|[ ]name=[^<>]{{1,200}}+)?+>
    | <[|｜](?:"|[\w▁/]{{3,40}}+)[|｜]?> | <(?:tool_call|channel|turn)\|>
    | <escape>(?:(?<=\A<escape>)|\Z) | \[(?:TOOL_CALLS|ARGS|/INST)\]
    | <(?:end_of_turn|eos)> | \[\[[ ]\#\#[ ]\w{{1,80}}+[ ]\#\#[ ]\]\]""",
    re.VERBOSE,
)
_LAST_TAG = re.compile(r"(?<=[\w.])</(think|answer|output|s)>\s*+\Z")
_LAST_FENCE = re.compile(r"[^ ]```\s*+\Z")
_MENTION_STARTS = " `'\"(“「"
_SENTENCE_GOES_ON = re.compile(r"""[`'")”」,.;:]| ++[^\s<{]""")
_QUOTES = "\"'“”„‘’"
_KEY = re.compile(rf"[{_QUOTES}]([\w -]{{1,80}}+)[{_QUOTES}][ \t]*+[:：]")
_LOOSE_KEY = re.compile(rf"[{_QUOTES}],\s*+(?:\\[{_QUOTES}])?+(\w{{1,80}}+)(?:\\[{_QUOTES}])?+:")
_CLOSERS = re.compile(r"([^{}\[\]=;\n]++)\s*+([}\]][\s}\],]*+)")
_QUOTE = re.compile(rf"(?<!\w)[{_QUOTES}]|[{_QUOTES}](?!\w)")


def has_leaked_markup(text: str, key: str) -> bool:
    """A whole element is content, and so is a tag that a sentence mentions."""
    if "<" not in text and "]" not in text:
        return False
    marks = list(_CALL_MARK.finditer(text))
    opened, strays = unpaired((mark for mark in marks if mark["tag"]), lambda mark: mark["tag"])
    strays += [mark for mark in marks if not mark["tag"]]
    for mark in opened:
        is_everyday = mark["tag"] in ("function", "parameter")
        if mark["named"] or not (is_everyday or mark.end() == len(text)):
            strays.append(mark)
    if (last := _LAST_TAG.search(text[-20:])) and f"<{last[1]}" not in text:
        return True
    closes_own_field = bool(key) and f"</{key}>" in text and f"<{key}" not in text
    if closes_own_field and not text.partition(f"</{key}>")[0].endswith((" ", "`", ">", ">\n")):
        return True
    return not all(_is_mentioned(text, mark) for mark in strays)


def _is_mentioned(text: str, mark: re.Match[str]) -> bool:
    in_sentence = mark.start() > 0 and text[mark.start() - 1] in _MENTION_STARTS
    return in_sentence and bool(_SENTENCE_GOES_ON.match(text, mark.end()))


def has_leaked_structure(text: str, schema: Schema) -> bool:
    """The string missed its end, and ran on. JSON that it opens itself is content."""
    if text.count("```") == 1 and _LAST_FENCE.search(text):
        return True
    if ("}" in text or "]" in text) and (ending := _CLOSERS.match(text)):
        head, closers = ending.groups()
        if head.rstrip()[-1:] in _QUOTES and len(_QUOTE.findall(text[: ending.end() + 1])) == 1:
            return True
        goes_on = text[ending.end() : ending.end() + 1]
        if "}" in closers and head[-1].isalnum() and "\n" not in text and goes_on in "`{":
            return True
    if ":" not in text and "：" not in text:
        return False
    outside = text.partition("{")[0]
    # A key that is bare or in escaped quotes counts only after a quote that nothing opened.
    loose = _LOOSE_KEY.search(outside)
    if loose and loose[1] in field_names(schema) and not _QUOTE.search(text, 0, loose.start()):
        return True
    key = _KEY.search(outside)
    before = text[: key.start()].rstrip() if key else ""
    if not (key and before.endswith((",", "，", *_QUOTES))):
        return False
    quotes = _QUOTE.findall(before)
    # After a quote that nothing opened, any key will do.
    unopened = len(quotes) == 1 and before.rstrip(",， ").endswith(quotes[0])
    return unopened or key[1] in field_names(schema)
