"""What the words around an answer say about it. The phrases are data, one file a language.

`vouching/` lists what is harmless, and only that scores 0.9 or more. `disowning/` lists what
causes a refusal. It only adds caution: without it, those words are unknown and score 0.8.
docs/decisions.md describes the files. They are read when first needed.
"""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mendgate.values.patterns import deferred

_FOLDER = Path(__file__).parent
_LONGEST_HARMLESS = 600
_BEFORE_WORDS = " \t\r\n\0/*#`_>(-.,;:"
_SENTENCE_END = re.compile(r"(?<=[.!:;。\n\0])(?![0-9])")
_WORD = re.compile(r"\w++(?:'\w++)?+")
# Not "?", "~" or most emoji, which can take an answer back without a word.
_PUNCTUATION = re.compile(r"""[\s\0.,:;!¡()*#_/>`'"“”«»、。「」–—✅✨👍😊🙂-]++""")


class _Language(NamedTuple):
    words_after: frozenset[str]
    words_before: frozenset[str]
    spaced: bool


class _Phrases(NamedTuple):
    """One topic's phrases, in the languages that put spaces between words and in the others."""

    spaced: re.Pattern[str]
    unspaced: re.Pattern[str]
    either: re.Pattern[str]


def matchable(text: str) -> str:
    """In lower case and from the first word on, so that ^ in a phrase means the first word."""
    return _lowered(text).lstrip(_BEFORE_WORDS)


def _lowered(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")
    return text.lower()


def says(topic: str, text: str) -> bool:
    """Whether `matchable` text holds one of the disowning phrases of a topic, in any language."""
    return _found("disowning", topic, text)


def says_only(topic: str, text: str) -> bool:
    return not _without("disowning", topic, text).strip()


def presents_answer(text: str) -> bool:
    return _found("vouching", "presenting", text)


def is_harmless(text: str, *, before: bool, known: frozenset[str] = frozenset()) -> bool:
    """Whether each sentence holds only one language's harmless words and the `known` ones.

    Some words, such as "corrected", are harmless only `before` the answer.
    """
    return len(text) <= _LONGEST_HARMLESS and _is_harmless(text, before, known)


@lru_cache(maxsize=1024)
def _is_harmless(text: str, before: bool, known: frozenset[str]) -> bool:
    return all(_is_harmless_sentence(sentence, before, known) for sentence in _sentences(text))


@lru_cache(maxsize=16)
def _sentences(text: str) -> list[str]:
    """Kept, since a text that fails is judged again with the schema's words."""
    return _SENTENCE_END.split(without_courtesies(text.lstrip(_BEFORE_WORDS)))


def _is_harmless_sentence(sentence: str, before: bool, known: frozenset[str]) -> bool:
    languages = map(_language, _codes("vouching"))
    inside_known = " ".join(known)
    needed = {w for w in _WORD.findall(sentence) if w.isalpha() and w not in inside_known}
    return any(
        _is_all_known(sentence, language, before, known)
        for language in languages
        if not _lacks_a_word(language, needed, before, inside_known)
    )


def _lacks_a_word(language: _Language, needed: set[str], before: bool, known: str) -> bool:
    """True only where `_is_all_known` would be False, and much quicker."""
    words = language.words_before if before else language.words_after
    if language.spaced:
        return not needed <= words
    # Here a word may be taken apart, and only what is left of it has to be known.
    return not set("".join(needed)).difference(known) <= _letters_of(words)


@cache
def _letters_of(words: frozenset[str]) -> frozenset[str]:
    return frozenset("".join(words))


def without_courtesies(text: str) -> str:
    """The text in lower case, less greetings and citations."""
    return _without("vouching", "courtesies", _lowered(text))


def without_reassurances(text: str) -> str:
    """`matchable` text less what only sounds like an objection, such as "nothing was guessed"."""
    return _without("disowning", "no_objection", text)


@cache
def neutral_names(*topics: str) -> frozenset[str]:
    """The words that these topics list for the names of wrappers, tags or fields."""
    lists = (_file("vouching", code).get(t, "") for code in _codes("vouching") for t in topics)
    return frozenset(word for listed in lists for word in listed.split())


def _is_all_known(sentence: str, language: _Language, before: bool, known: frozenset[str]) -> bool:
    words = language.words_before if before else language.words_after
    rest = _PUNCTUATION.sub(" ", _WORD.sub(lambda w: "" if w[0] in words else w[0], sentence))
    if not language.spaced:
        rest = _run_of(words).sub(" ", rest)
    return known.issuperset(rest.split())


@cache
def _run_of(words: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(sorted(words, key=lambda word: (-len(word), word))))


@cache
def _language(code: str) -> _Language:
    file = _file("vouching", code)
    words = frozenset(file["words"].split())
    after, before = (words.union(file.get(k, "").split()) for k in ("words_after", "words_before"))
    return _Language(after, before, file.get("spaced", True))


def _found(kind: str, topic: str, text: str) -> bool:
    phrases = _phrases(kind, topic)
    return bool(phrases.spaced.search(text)) or _has_unspaced(phrases, text)


def _without(kind: str, topic: str, text: str) -> str:
    phrases = _phrases(kind, topic)
    return (phrases.either if _has_unspaced(phrases, text) else phrases.spaced).sub(" ", text)


def _has_unspaced(phrases: _Phrases, text: str) -> bool:
    return not text.isascii() and bool(phrases.unspaced.search(text))


@cache
def _phrases(kind: str, topic: str) -> _Phrases:
    spaced: list[str] = []
    unspaced: list[str] = []
    for code in _codes(kind):
        file = _file(kind, code)
        lines = file.get(topic, "").strip().splitlines()
        (spaced if file.get("spaced", True) else unspaced).extend(lines)
    whole_words = rf"(?<!\w)(?![ ,.])(?:{'|'.join(spaced) or '(?!)'})(?!(?<=\w)\w)"
    anywhere = "|".join(unspaced) or "(?!)"
    return _Phrases(*map(deferred, (whole_words, anywhere, f"{whole_words}|{anywhere}")))


@cache
def _codes(kind: str) -> list[str]:
    codes = (path.stem for path in (_FOLDER / kind).glob("*.toml"))
    return sorted(codes, key=lambda code: (code != "en", code))


@cache
def _file(kind: str, code: str) -> dict[str, Any]:
    return load(f"{kind}/{code}")


def load(name: str) -> dict[str, Any]:
    import tomllib  # Most outputs need no phrases.

    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
