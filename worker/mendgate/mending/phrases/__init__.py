"""What the words around an answer say about it. The phrases are data, one file a language.

`vouching/` lists what is harmless, and only that scores 0.9 or more. `disowning/` lists what
causes a refusal. It only adds caution: without it, those words are unknown and score 0.8.
docs/mending.md describes the files. They are read when first needed.
"""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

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


def plain(text: str) -> str:
    """In lower case and from the first word on, so that ^ in a phrase means the first word."""
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")
    return text.lower().lstrip(_BEFORE_WORDS)


def says(topic: str, text: str) -> bool:
    """Whether `plain` text holds one of the disowning phrases of a topic, in any language."""
    return _found("disowning", topic, text)


def presents_answer(text: str) -> bool:
    return _found("vouching", "presenting", text)


@lru_cache(maxsize=1024)
def is_harmless(text: str, *, before: bool, known: frozenset[str] = frozenset()) -> bool:
    """Whether each sentence holds only one language's harmless words and the `known` ones.

    Some words, such as "corrected", are harmless only `before` the answer.
    """
    if len(text) > _LONGEST_HARMLESS:
        return False
    return all(
        any(_is_all_known(sentence, _language(code), before, known) for code in _codes("vouching"))
        for sentence in _SENTENCE_END.split(without_courtesies(plain(text)))
    )


def without_courtesies(text: str) -> str:
    """`plain` text less its greetings, offers of help and citations."""
    return _pattern("vouching", "courtesies", text.isascii()).sub(" ", text)


def without_reassurances(text: str) -> str:
    """`plain` text less what only sounds like an objection, such as "nothing was guessed"."""
    return _pattern("disowning", "no_objection", text.isascii()).sub(" ", text)


@cache
def neutral_names(*topics: str) -> frozenset[str]:
    """The words of a wrapper's or a tag's name that say nothing about its content."""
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
    return _pattern(kind, topic, text.isascii()).search(text) is not None


@cache
def _pattern(kind: str, topic: str, only_ascii: bool) -> re.Pattern[str]:
    spaced: list[str] = []
    unspaced: list[str] = []
    for code in _codes(kind):
        file = _file(kind, code)
        lines = file.get(topic, "").strip().splitlines()
        (spaced if file.get("spaced", True) else unspaced).extend(lines)
    whole_words = rf"(?<!\w)(?![ ,.])(?:{'|'.join(spaced) or '(?!)'})(?!(?<=\w)\w)"
    return re.compile(whole_words if only_ascii else "|".join([whole_words, *unspaced]))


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
