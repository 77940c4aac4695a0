"""Tell a prompt's examples from the rest. Weak models copy them, and they vouch for nothing."""

import re

_FENCED = r"```(?s:(?!```).){0,4000}+"
_BRACKETED = r"[{\[][ \t\r]*+\n(?s:(?!\n[}\]\r\n]).){0,4000}+"
_SENTENCE = r"(?:[^\n.;)]|\.(?!\s)){0,500}+"
_EXAMPLE = re.compile(
    r"\b(?:e\.g\b\.?|for (?:example|instance)\b|examples?(?: [a-z]{1,12})?:)"
    rf"[ ,:]{{0,3}}+\s{{0,4}}+(?:{_FENCED}|{_BRACKETED}|{_SENTENCE})",
    re.IGNORECASE,
)


def without_examples(text: str) -> str:
    return _EXAMPLE.sub("\n", text)


def only_examples(text: str) -> str:
    return "\n".join(_EXAMPLE.findall(text))
