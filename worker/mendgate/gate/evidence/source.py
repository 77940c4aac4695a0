"""What a text can vouch for: that a value appears in it, or is stated for a field."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from mendgate.gate.evidence.mentions import dates, numbers
from mendgate.gate.lazy import lazy
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.paths import Path, leaves

_NEAR = 60
"""Characters between a field's name and a value stated for it."""
_MOST_MENTIONS = 200

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_WEAK_WORDS = frozenset({"a", "as", "at", "by", "has", "id", "in", "is", "of", "on", "the", "to"})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TRUTH = re.compile(r"\W{0,4}(?:is |was )?(true|yes|false|no)\b(?! ?(?:/|\||or\b))", re.IGNORECASE)
_LABELLED = re.compile(r"[\"'*]{0,2}(?: \w{1,12})?(?: ?[:=：] ?| is | was | are )\s*(.+)")
_IDENTIFIER = re.compile(r"[ #]{1,3}(?:\w{1,8}\.? )?[\w.-]{0,30}[\d@]")
_NO_VALUE = re.compile(
    r"[\W_]*\Z|[\"'\[ ]*(?:<|\{|_{2,}|\.{3}|…|(?:(?:an?|the|one|your|its) )?"
    r"(?:str|string|text|number|integer|boolean|list|array|object|required|optional|unknown"
    r"|missing|null|none|n/a|tbd|not)\b)",
    re.IGNORECASE,
)


def prompt_text(prompt: Json) -> str:
    """A prompt's words, whether it is text or chat messages."""
    skipped = ("role", "type", "url", "data")
    found = leaves(prompt) if prompt else ()
    return "\n".join(
        text for path, text in found if isinstance(text, str) and not (path and path[-1] in skipped)
    )


class Evidence:
    def __init__(self, text: str) -> None:
        self.text = text

    def holds(self, value: Json) -> bool:
        """The value appears somewhere, as a whole token. Truth values and nothings never do."""
        if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
            return False
        if not isinstance(value, str):
            return value in self.numbers
        if _ISO_DATE.fullmatch(value) and value in self._dates:
            return True
        forms = {_folded(value), _folded(dumps(value).decode()[1:-1])}
        return any(form and self._has_token(form) for form in forms)

    def states(self, path: Path, value: Json) -> bool:
        """This value stands near words of the field's name."""
        for after in self._after_name(path):
            if isinstance(value, bool):
                truth = _TRUTH.match(after)
                if truth and value == (truth[1].lower() in ("true", "yes")):
                    return True
            elif Evidence(after).holds(value) and self.holds(value):
                return True
        return False

    def states_some_value(self, path: Path, branches: list[dict[str, Json]]) -> bool:
        """A value of the right type stands near words of the field's name."""
        for branch in branches or [{}]:
            inner = branch.get("required") if branch.get("type") == "object" else None
            if inner and all(self.states_some_value((name,), []) for name in inner):
                return True
            if any(_fits(branch, Evidence(after)) for after in self._after_name(path)):
                return True
            members = branch.get("enum", ())
            if any(_one_of(members, Evidence(line)) for line in self._before_name(path)):
                return True
            if _is_numeric(branch) and any(map(_ends_in_number, self._before_name(path))):
                return True
        return False

    @lazy
    def numbers(self) -> frozenset[Decimal]:
        return frozenset(numbers(self.text))

    @lazy
    def _dates(self) -> frozenset[str]:
        return frozenset(dates(self.text))

    @lazy
    def _folded(self) -> str:
        return _folded(self.text)

    def _has_token(self, form: str) -> bool:
        text, start = self._folded, -1
        for _ in range(_MOST_MENTIONS):
            if (start := text.find(form, start + 1)) < 0:
                break
            end = start + len(form)
            joined_before = _joins(form[0], text[max(start - 2, 0) : start][::-1])
            if not (joined_before or _joins(form[-1], text[end : end + 2])):
                return True
        return False

    def _names(self, path: Path) -> Iterator[re.Match[str]]:
        name = next((step for step in reversed(path) if isinstance(step, str)), "")
        words = [word.lower() for word in _NAME_WORD.findall(name[:200])]
        strong = [word for word in words if word not in _WEAK_WORDS] or words
        if strong:
            any_word = "|".join(re.escape(word.removesuffix("s") or word) for word in strong)
            whole = "[ _-]?".join(map(re.escape, words))
            pattern = rf"(?<![a-z])(?:{whole}|(?:{any_word})s?)(?![a-z])"
            yield from islice(re.finditer(pattern, self.text, re.IGNORECASE), _MOST_MENTIONS)

    def _after_name(self, path: Path) -> Iterator[str]:
        """What follows each mention, to the end of its sentence. A label may end its line."""
        for match in self._names(path):
            end = match.end() + _NEAR
            window = self.text[match.end() : end]
            window += re.split(r"\s", self.text[end : end + _NEAR], maxsplit=1)[0]
            yield re.split(r"(?<![:=：])\r?\n|[.?!;] (?=[A-Z])", window.replace(":\r", ":"))[0]

    def _before_name(self, path: Path) -> Iterator[str]:
        """The word before each mention, as in "8 guests" and "high priority"."""
        for match in self._names(path):
            words = self.text[max(match.start() - _NEAR, 0) : match.start()].split("\n")[-1].split()
            yield from words[-1:]


def _fits(branch: dict[str, Json], after: Evidence) -> bool:
    if "enum" in branch:
        return _one_of(branch["enum"], after)
    if _is_numeric(branch):
        return bool(after.numbers)
    if "boolean" in _types(branch):
        return bool(_TRUTH.match(after.text))
    if branch.get("format") in ("date", "date-time"):
        return any(dates(after.text))
    if _types(branch) == ["null"]:
        return False
    labelled = _LABELLED.match(after.text)
    return bool((labelled and not _NO_VALUE.match(labelled[1])) or _IDENTIFIER.match(after.text))


def _one_of(members: Json, text: Evidence) -> bool:
    """Exactly one member is mentioned. A list of the choices states none of them."""
    return sum(map(text.holds, members)) == 1


def _ends_in_number(word: str) -> bool:
    return word[-1:].isdigit() and bool(Evidence(word).numbers)


def _types(branch: dict[str, Json]) -> list[str]:
    types = branch.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def _is_numeric(branch: dict[str, Json]) -> bool:
    return "enum" not in branch and any(t in ("number", "integer") for t in _types(branch))


def _folded(text: str) -> str:
    """Letter case, spacing and the T of a timestamp do not change what a text says."""
    return re.sub(r"(?<=\d\d)t(?=\d\d:)", " ", " ".join(text.casefold().split()))


def _joins(edge: str, beyond: str) -> bool:
    """The text beyond a match's edge continues its token, as 2 does KV-1 and -A does KV-12."""
    if not (edge.isascii() and edge.isalnum() and beyond):
        return False
    joiners = "-_/@.,:" if edge.isdigit() and beyond[1:].isdigit() else "-_/@."
    character = beyond[1:] if beyond[0] in joiners else beyond[0]
    return character.isascii() and character.isalnum()


def context_text(context: Json) -> str:
    return "\n".join(as_text(item) for _, item in leaves(context)) if context else ""
