"""Tell a prompt's examples from the rest. Weak models copy them, and they vouch for nothing."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from mendgate.gate.evidence.tables import Span
from mendgate.mending import mend
from mendgate.records.prompt import Turn
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.limits import TooLargeError
from mendgate.values.patterns import deferred

_LONGEST = 8000
_FOR_EXAMPLE = (
    r"e\.g\b\.?|for (?:example|instance)\b|z\. ?B\.|zum Beispiel|par exemple|p\. ?ex\.|por ejemplo"
    r"|p\. ?ej\.|ad esempio|por exemplo|bijvoorbeeld|bijv\.|например"
)
_EXAMPLE = r"(?:ex[ae]mples?|beispiele?|e[jx]emplos?|esempio?|voorbeeld|пример|示?例)"
_FENCED = r"```(?s:(?!```).){0,4000}+"
_BRACKETED = r"[{\[][ \t\r]*+\n(?s:(?!\n[}\]\r\n]).){0,4000}+"
_SENTENCE = r"(?:[^\n.;)]|\.(?!\s)){0,500}+"
_IN_PASSING = deferred(
    rf"\b(?:{_FOR_EXAMPLE}|{_EXAMPLE}(?: [a-z]{{1,12}}| ?\d{{1,2}})? ?:)"
    rf"[ ,:]{{0,3}}+\s{{0,4}}+(?:{_FENCED}|{_BRACKETED}|{_SENTENCE})",
    re.IGNORECASE,
)
_TAG = deferred(r"<(/?)(?:examples?|few[_-]?shots?|samples?)(?:[ _][^<>\n]{0,60})?>", re.I)

# A worked example is an input under one of these, and then an answer to the schema.
_HEADING = deferred(
    rf"""^ (?:[\w #*=:,-]{{0,40}}?[ #*=-])? {_EXAMPLE}
    (?: [ \#]*\d+ | [ ](?:input|output|answer|response) | (?:[ ]\w+){{0,4}}(?=[ ]?[:：]) )?
    [ *=.-]* (?:[:：]|$)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_PARAGRAPH = deferred(
    rf"^[#* ]*+{_EXAMPLE}(?: input| ?\d++)?[ *:]*+\n\n?+"
    r"(?:(?![-=*]{3})[^\n#].*+\n){1,40}+(?=\s*+\S)",
    re.IGNORECASE | re.MULTILINE,
)
"""One that is headed as an example, and that more text follows."""
_INPUT = deferred(r"^[#* ]*(?:input|text|document|user|human|q|question)[* \d]*:", re.I | re.M)
_OUTPUT = deferred(
    r"(?:\b(?:output|answer|assistant|a|json|result|response)[* \d]*:|[-=]>|→)"
    r"[\s*`]*(?:json\s*)?\Z",
    re.IGNORECASE,
)
# An answer that only shows the shape. Any other may be the very record that is to be read.
_ASKS_FOR_A_SHAPE = deferred(
    r"\b(?:format|shape|structure|template|schema|like|as|respond|reply|return|answer|output)\b"
    r"[^\n.]{0,40}[.:]?[\s`]*(?:json\s*)?\Z",
    re.IGNORECASE,
)
_OBJECT_START = deferred(r"""\{\s*["']([^"'\n]{1,100})["']\s*:""")
_KEY = deferred(r"""["']([^"'\n]{1,100})["']\s*:""")
_BRACE = deferred(r"[{}]")


def example_turns(turns: list[Turn], schema: Schema) -> set[int]:
    """The number of each turn that is an answer to this schema, or that such an answer is for.

    An answer after the user's last turn is a failed one. What it answers is still the source.
    """
    last_asked = max((n for n, turn in enumerate(turns) if turn.role == "user"), default=0)
    examples: set[int] = set()
    unanswered: list[int] = []
    for number, turn in enumerate(turns):
        if turn.role == "assistant" and any(_answers(t, schema) for t in (turn.text, *turn.calls)):
            examples.update([number, *(unanswered if number < last_asked else [])])
        if turn.role != "system":
            unanswered = [] if turn.role == "assistant" else [*unanswered[-8:], number]
    return examples


def without_examples(text: str, schema: Schema) -> str:
    """Empty lines stand in their place, so that the rest keeps its own."""
    text = _blanked(text, _tagged(text))
    text = _blanked(text, _worked(text, schema))
    text = _blanked(text, (example.span() for example in _PARAGRAPH.finditer(text)))
    return _blanked(text, (example.span() for example in _IN_PASSING.finditer(text)))


def _blanked(text: str, spans: Iterable[Span]) -> str:
    kept, done = [], 0
    for start, end in spans:
        kept += [text[done:start], "\n" * (end - start)]
        done = end
    return "".join([*kept, text[done:]])


def _answers(text: Json, schema: Schema) -> bool:
    with suppress(TooLargeError):
        read = mend(text, schema)
        known = schema.root.declared.intersection(read.draft if type(read.draft) is dict else ())
        return bool(text) and (read.ok or bool(known and 2 * len(known) >= len(read.draft)))
    return False


def _tagged(text: str) -> Iterator[Span]:
    start, depth = 0, 0
    for tag in _TAG.finditer(text):
        start = start if depth else tag.start()
        depth = max(depth - 1, 0) if tag[1] else depth + 1
        if not depth:
            yield start, tag.end()


def _worked(text: str, schema: Schema) -> Iterator[Span]:
    searched, worked_until = 0, -1
    items = [branch.child(0).declared for branch in schema.root.admitting("array")]
    names = schema.root.declared.union(*items)
    for answer in _OBJECT_START.finditer(text):
        if answer[1] not in names or answer.start() < searched:
            continue
        earliest, searched = max(searched, answer.start() - _LONGEST), _end(text, answer.start())
        before = text[earliest : answer.start()].rstrip("[ \n")
        is_answer = bool(_OUTPUT.search(before[-40:]))
        follows_one = worked_until == earliest and (is_answer or len(before) < 4)
        openings = [*_HEADING.finditer(before)][-1:]
        if is_answer and not openings:
            openings = [*_INPUT.finditer(before)][-1:]
        if openings or follows_one:
            yield earliest + (openings[0].start() if openings else 0), searched
            worked_until = searched
        elif _shows_a_shape(before[-80:], text[answer.start() : searched], names):
            yield answer.start(), searched


def _shows_a_shape(lead: str, answer: str, names: frozenset[str]) -> bool:
    keys = _KEY.findall(answer)
    return bool(_ASKS_FOR_A_SHAPE.search(lead)) and names <= {*keys}


def _end(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, start, start + _LONGEST):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return min(start + _LONGEST, len(text))
