"""A place in a text, and one value that it can be read as."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple


class Mention(NamedTuple):
    start: int
    end: int
    value: Decimal | date | str | bool
    sure: bool = True
    """False if the spelling has another reading too, and nothing settles which is meant."""
    unit: str = ""
    """The word or sign that follows a number."""
    part: bool = False
    """It reads only a part of a numeral, as 400 does of `2 400`."""
