"""Text as a search compares it: words alone, without case or accents."""

import re
import unicodedata

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nt])")
# Accents on Latin, Greek and Cyrillic letters, and the optional vowels of Hebrew and Arabic.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670]")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not put a space around each word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_ASCII = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_WORD = re.compile(rf"(?=\w)[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def search_form(text: str) -> str:
    """Each character of an unspaced script is a word, so a phrase finds any run of them."""
    if text.isascii():  # The same result, sooner.
        return " ".join(text.translate(_ASCII).split())
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", plain).replace("ı", "i")))


def unescaped(text: str) -> str:
    """A raw output is JSON text, which often writes 東 as an escape."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
