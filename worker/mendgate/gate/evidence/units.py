"""Units of measure, so that "1 g" is never taken for 1 in a field of milligrams."""

from decimal import Decimal

# Each line is one unit: its size in the smallest of its kind, then its names.
_TABLE = {
    "mass": """1 ng nanogram; 1E3 μg mcg ug microgram; 1E6 mg milligram; 1E9 g gm gram gramm gramme;
        1E12 kg kilo kilogram; 1E15 t tonne; 28349523125 oz ounce; 453592370000 lb pound""",
    "volume": """1 μl ul; 1E3 ml cc millilitre milliliter; 1E4 cl; 1E5 dl; 1E6 l litre liter;
        3785411.784 gal gallon""",
    "length": """1 nm; 1E3 μm um micron; 1E6 mm millimetre millimeter; 1E7 cm centimetre centimeter;
        1E9 m metre meter; 1E12 km kilometre kilometer; 25400000 inch inches;
        304800000 ft foot feet; 1609344000000 mi mile""",
    "time": """1 ms millisecond; 1E3 s sec second; 6E4 min minute; 36E5 h hr hour; 864E5 d day;
        6048E5 wk week""",
    "calendar": "1 mo month; 12 yr year",
    "data": "1 byte; 1E3 kb; 1E6 mb; 1E9 gb; 1E12 tb",
    "power": "1 w watt; 1E3 kw",
    "energy": "1 wh; 1E3 kwh; 1E6 mwh",
    "money": "1 cent ct pence; 100 $ dollar euro eur usd gbp",
    "share": "1 bps; 100 % percent pct",
}
_UNITS = {
    name: (kind, Decimal(size))
    for kind, units in _TABLE.items()
    for size, *names in map(str.split, units.split(";"))
    for name in names
}


def unit_named(word: str) -> tuple[str, Decimal] | None:
    """Its kind and its size."""
    word = word.casefold()
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def converted(number: Decimal, written: str, wanted: str) -> Decimal | None:
    """The number in the wanted unit: itself if either is unknown, and None across kinds."""
    have, want = unit_named(written), unit_named(wanted)
    if not have or not want or have == want:
        return number
    return number * have[1] / want[1] if have[0] == want[0] else None
