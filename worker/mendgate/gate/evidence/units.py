"""Units of measure, so that "1 g" is never taken for 1 in a field of milligrams."""

from decimal import Decimal
from functools import lru_cache

from mendgate.mending.phrases.units import units_in

PER_BODY = "/kg"
"""Stands for any amount per weight or surface, such as mg/kg. It is no number of mg."""
# Each unit's size in the smallest of its kind, then its symbols. units.toml has its longer names.
_TABLE = {
    "mass": "1 ng; 1E3 mcg; 1E6 mg; 1E9 g gm; 1E12 kg; 1E15 tonne; 28349523125 oz; 453592370E3 lb",
    "volume": "1 μl ul; 1E3 ml cc; 1E4 cl; 1E5 dl; 1E6 l litre; 3785411.784 gal gallon",
    "length": """1 nm; 1E3 μm; 1E6 mm; 1E7 cm; 1E9 m; 1E12 km; 254E5 inch; 3048E5 ft;
        1609344E6 mi""",
    "time": "1 ms; 1E3 s sec; 6E4 min; 36E5 h hr; 864E5 d day; 6048E5 wk week",
    "calendar": "1 mo month; 12 yr year",
    "data": "1 byte; 1E3 kb; 1E6 mb; 1E9 gb; 1E12 tb",
    "power": "1 w watt; 1E3 kw",
    "energy": "1 wh; 1E3 kwh; 1E6 mwh",
    "money": "1 cent ct; 100 $ eur usd gbp",
    "share": "1 bps; 100 % percent pct; 1E4 ratio fraction",
}
_UNITS = {
    name: (kind, Decimal(size))
    for kind, units in _TABLE.items()
    for size, *names in map(str.split, units.split(";"))
    for name in names
}


@lru_cache(maxsize=4096)
def unit_named(word: str) -> tuple[str, Decimal] | None:
    """Its kind and its size."""
    names = [word.casefold(), *sorted(name for _, name in units_in(word))] if word else []
    known = (_UNITS.get(name) or _UNITS.get(name.removesuffix("s")) for name in names)
    return next(filter(None, known), None)


def converted(number: Decimal, written: str, wanted: str) -> Decimal | None:
    """The number in the wanted unit: itself if either is unknown, and None across kinds."""
    if written == PER_BODY:
        return None if wanted else number
    have, want = unit_named(written) if wanted else None, unit_named(wanted)
    if not have or not want or have == want:
        return number
    return number * have[1] / want[1] if have[0] == want[0] else None
