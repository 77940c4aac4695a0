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
# A mark counts as a word unless it is listed here: "?", "~" and most emoji can take an answer back.
_WORD = re.compile(r"""\w++(?:'\w++)?+|[^\s\0.,:;!¡()*#/>`'"“”«»、。「」–—✅✨👍😊🙂-]""")


class _Language(NamedTuple):
    harmless: frozenset[str]
    separator: re.Pattern[str]
    """What may stand between known names. Where words are not spaced, the harmless ones may."""

    def has_all(self, words: set[str], known: frozenset[str]) -> bool:
        for word in words - self.harmless:
            if not known.issuperset(self.separator.sub(" ", word).split()):
                return False
        return True


def matchable(text: str) -> str:
    """In lower case and from the first word on, so that ^ in a phrase means the first word."""
    return _lowered(text).lstrip(_BEFORE_WORDS)


def _lowered(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")
    return text.lower()


def says(topic: str, text: str) -> bool:
    """Whether `matchable` text holds one of the disowning phrases of a topic, in any language."""
    return bool(_phrases("disowning", topic, text.isascii()).search(text))


def without(topic: str, text: str) -> str:
    """`matchable` text less the disowning phrases of a topic."""
    return _phrases("disowning", topic, text.isascii()).sub(" ", text)


def presents_answer(text: str) -> bool:
    return bool(_phrases("vouching", "presenting", text.isascii()).search(text))


def without_courtesies(text: str) -> str:
    """The text in lower case, less greetings and citations."""
    return _phrases("vouching", "courtesies", text.isascii()).sub(" ", _lowered(text))


def is_harmless(text: str, *, before: bool, known: frozenset[str] = frozenset()) -> bool:
    """Whether each sentence holds only one language's harmless words and the `known` ones.

    Some words, such as "corrected", are harmless only `before` the answer.
    """
    languages = _languages(before)
    return len(text) <= _LONGEST_HARMLESS and all(
        words <= languages[0].harmless or any(one.has_all(words, known) for one in languages)
        for words in _sentences(text)
    )


@lru_cache(maxsize=1024)
def _sentences(text: str) -> list[set[str]]:
    """The words of each. Kept, since models repeat their phrases and several checks ask."""
    sentences = _SENTENCE_END.split(without_courtesies(text.lstrip(_BEFORE_WORDS)))
    return [set(_WORD.findall(sentence)) for sentence in sentences]


@cache
def neutral_names(*topics: str) -> frozenset[str]:
    """The words that these topics list for the names of wrappers, tags or fields."""
    lists = (file.get(topic, "") for file in _files("vouching") for topic in topics)
    return frozenset(word for listed in lists for word in listed.split())


@cache
def _languages(before: bool) -> list[_Language]:
    languages = []
    for file in _files("vouching"):
        also = file.get("words_before" if before else "words_after", "")
        words = sorted(f"{file['words']} {also}".split(), key=len, reverse=True)
        separators = "_" if file.get("spaced", True) else "|".join([*words, "_"])
        languages.append(_Language(frozenset(words), deferred(f"{separators}|'")))
    return languages


@cache
def _phrases(kind: str, topic: str, is_ascii: bool) -> re.Pattern[str]:
    """Where a language puts no spaces between words, its phrases match anywhere."""
    spaced: list[str] = []
    unspaced: list[str] = []
    for file in _files(kind):
        lines = file.get(topic, "").strip().splitlines()
        (spaced if file.get("spaced", True) else unspaced).extend(lines)
    whole_words = rf"(?<!\w)(?![ ,.])(?:{'|'.join(spaced) or '(?!)'})(?!(?<=\w)\w)"
    return re.compile(whole_words if is_ascii else "|".join([whole_words, *unspaced]))


@cache
def _files(kind: str) -> list[dict[str, Any]]:
    import tomllib  # Most outputs need no phrases.

    paths = sorted((_FOLDER / kind).glob("*.toml"), key=lambda path: (path.stem != "en", path))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
