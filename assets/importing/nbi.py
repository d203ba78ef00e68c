"""The US National Bridge Inventory's delimited files, whose items are codes.

Each row gets further cells that hold its items in Soffit's terms, and is then read like any other file's.
"""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

from django.utils import timezone

from assets.importing import delimited, limits
from assets.importing.fields import squeezed
from assets.importing.options import Outcome, Unreadable
from assets.importing.values import Exact, day, first_day, full_year, number

NUMBER, STATE = "STRUCTURE_NUMBER_008", "STATE_CODE_001"
# Each field, and the title of the cell that `translator` adds for it.
COLUMNS = {
    "reference": "Item 8",
    "name": "Items 7 and 6A",
    "kind": "Item 43B",
    "latitude": "Item 16",
    "longitude": "Item 17",
    "deck_rating": "Item 58",
    "superstructure_rating": "Item 59",
    "substructure_rating": "Item 60",
    "culvert_rating": "Item 62",
    "inspected_on": "Item 90",
    "interval_months": "Item 91",
    "material": "Item 43A",
    "year_built": "Item 27",
    "length_m": "Item 49 (m)",
    "area_m2": "Deck area (m2)",
    "scour": "Item 113",
    "posting": "Item 41",
    "traffic": "Item 29",
    "detour_km": "Item 19 (km)",
}
_ITEMS = (
    *(NUMBER, STATE, "RECORD_TYPE_005A", "FACILITY_CARRIED_007", "FEATURES_DESC_006A", "LOCATION_009"),
    *("STRUCTURE_TYPE_043B", "LAT_016", "LONG_017", "DECK_COND_058", "SUPERSTRUCTURE_COND_059"),
    *("SUBSTRUCTURE_COND_060", "CULVERT_COND_062", "DATE_OF_INSPECT_090", "INSPECT_FREQ_MONTHS_091"),
    *("STRUCTURE_KIND_043A", "YEAR_BUILT_027", "STRUCTURE_LEN_MT_049", "DECK_AREA", "CAT29"),
    *("SCOUR_CRITICAL_113", "OPEN_CLOSED_POSTED_041", "ADT_029", "DETOUR_KILOS_019"),
)
_TEXTS = ("FACILITY_CARRIED_007", "FEATURES_DESC_006A", "LOCATION_009")
_CODES = (
    *("RECORD_TYPE_005A", "STRUCTURE_KIND_043A", "STRUCTURE_TYPE_043B", "SCOUR_CRITICAL_113"),
    *("LAT_016", "LONG_017", "DATE_OF_INSPECT_090"),
)
_NUMBER_FORMATTING = re.compile(r"[.,]00?$|[.,\s](?=\d{3}(?!\d))")
_KINDS = {"18": "tunnel", "19": "culvert"}
_MATERIALS = {
    **dict.fromkeys("12", "reinforced_concrete"),
    **dict.fromkeys("34", "steel"),
    **dict.fromkeys("56", "prestressed_concrete"),
    **{"7": "timber", "8": "masonry", "9": "other", "0": "other"},
}
_SCOUR = {
    **dict.fromkeys("0123", "critical"),
    **dict.fromkeys("5789", "stable"),
    **dict.fromkeys("6TU", "unknown"),  # T is tidal: thought to be at low risk, but not evaluated.
    **{"4": "action_needed", "N": "not_over_water"},
}
# D stands only by temporary shoring, E is bypassed by a temporary structure, and G is not yet open.
_POSTING = {
    **dict.fromkeys("DEPR", "restricted"),
    **dict.fromkeys("GK", "closed"),
    **{"A": "open", "B": "recommended"},
}
_PACKED_ANGLE = re.compile(r"-?[0-9]{0,9}")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_EAST = ("66", "69")  # Guam and the Northern Marianas.
_SOUTH = "60"  # American Samoa.


def is_inventory(header: list[str]) -> bool:
    return squeezed(NUMBER) in map(squeezed, header)


def titled(header: list[str]) -> list[str]:
    """With the items that Soffit reads spelt as the Federal Highway Administration spells them."""
    spellings = {squeezed(item): item for item in _ITEMS if item not in header}
    return [spellings.pop(squeezed(title), title) for title in header]


def split(line: str, separator: str, width: int) -> list[str]:
    """Text is in single quotes, and may hold separators and bare apostrophes."""
    pieces = delimited.cells_of(line, separator) if '"' in line else line.split(separator)
    surplus, at = len(pieces) - width, 0
    while 0 < surplus < limits.MAX_COLUMNS and at < len(pieces) - 1:
        piece = pieces[at].strip()
        if piece.startswith("'") and (piece == "'" or not piece.endswith("'")):
            pieces[at : at + 2] = [pieces[at] + separator + pieces[at + 1]]
            surplus -= 1
        else:
            at += 1
    return list(map(str.strip, pieces))


@lru_cache(maxsize=2**8)
def state_code(text: str) -> str:
    """Some files add the region as a third digit, and spreadsheets drop a leading zero."""
    return _NUMBER_FORMATTING.sub("", text).zfill(2)[:2] if text else ""


def translator(header: list[str], outcome: Outcome) -> Callable[[list[str]], list[str] | None]:
    """Gives a row with its `COLUMNS` added, or None for a row that is not a structure."""
    places = {item: header.index(item) for item in _ITEMS if item in header}
    blanks = dict.fromkeys(_ITEMS, "")
    today = timezone.localdate()
    texts = [places[item] for item in _TEXTS if item in places]

    def translate(cells: list[str]) -> list[str] | None:
        if len(cells) != len(header):
            raise Unreadable(f"The header has {len(header)} cells, and this row has {len(cells)}.")
        for at in texts:
            if cells[at][:1] == cells[at][-1:] == "'":
                cells[at] = cells[at][1:-1].strip()
        item = blanks.copy()
        item.update(zip(places, map(cells.__getitem__, places.values()), strict=True))
        for name in _CODES:
            if not item[name].isalnum():  # It has been through a spreadsheet: 7.0, or 39,460,947.
                item[name] = _NUMBER_FORMATTING.sub("", item[name])
        if (record_type := item["RECORD_TYPE_005A"]) == "2" or (
            len(record_type) == 1 and record_type.isalpha()
        ):
            outcome.note("passed over, as routes that go under a structure.", 1)
            return None
        if "+" in item[NUMBER] and _ROUNDED.fullmatch(item[NUMBER]):
            raise Unreadable("A spreadsheet has rounded its structure number. Use the original file.")
        state = state_code(item[STATE])
        latitude, longitude = _degrees(item["LAT_016"], 90), _degrees(item["LONG_017"], 180)
        if latitude and longitude:
            position = [
                str(-latitude if state == _SOUTH else latitude),
                str(longitude * (state in _EAST or -1)),
            ]
        else:
            position = ["", ""]
            if None in (latitude, longitude):
                outcome.note("items 16 and 17 are not a position, so it is left off the map.", 1)
        if (inspected := _month(item["DATE_OF_INSPECT_090"], today)) is None:
            outcome.note("item 90 is not a past month, so the rating has no date.", 1)
        if item["SCOUR_CRITICAL_113"].upper() not in _SCOUR and item["SCOUR_CRITICAL_113"]:
            outcome.note("item 113 is not a known code, so it gives no scour status.", 1)
        carried, crossed = item["FACILITY_CARRIED_007"], item["FEATURES_DESC_006A"]
        return [
            *cells,
            item[NUMBER],
            " ".join((f"{carried} over {crossed}" if carried and crossed else carried or crossed).split()),
            _KINDS.get(item["STRUCTURE_TYPE_043B"], "bridge") if item["STRUCTURE_TYPE_043B"] else "",
            *position,
            item["DECK_COND_058"],
            item["SUPERSTRUCTURE_COND_059"],
            item["SUBSTRUCTURE_COND_060"],
            item["CULVERT_COND_062"],
            inspected or "",
            item["INSPECT_FREQ_MONTHS_091"],
            _MATERIALS.get(item["STRUCTURE_KIND_043A"], ""),
            item["YEAR_BUILT_027"],
            _measure(item["STRUCTURE_LEN_MT_049"]),
            _measure(item["DECK_AREA"] or item["CAT29"]),
            _SCOUR.get(item["SCOUR_CRITICAL_113"].upper(), ""),
            _POSTING.get(item["OPEN_CLOSED_POSTED_041"].upper(), ""),
            item["ADT_029"],
            item["DETOUR_KILOS_019"],
        ]

    return translate


def _measure(text: str) -> str:
    """The inventory has no thousandths, so a mark before three digits is one of thousands."""
    if "," not in text and text[-4:-3] != ".":
        return text
    try:
        return Exact(number(text, "," if "." in text else "."))
    except Unreadable:
        return text


def _degrees(text: str, most: int) -> float | None:
    """From DDMMSSss, with 0 for none, and None for what is not an angle."""
    if not _PACKED_ANGLE.fullmatch(text):
        return None
    degrees, rest = divmod(int(text.lstrip("-") or 0), 1_000_000)
    minutes, hundredths = divmod(rest, 10_000)
    value = round(degrees + minutes / 60 + hundredths / 360_000, 7)
    return value if minutes <= 60 and hundredths <= 6000 and value <= most and (degrees or not rest) else None


@lru_cache(maxsize=2**12)
def _month(text: str, today: date) -> str | None:
    """From MYY or MMYY, with None for what is not a past month."""
    if not text.strip("0"):
        return ""
    try:
        is_packed = re.fullmatch("[0-9]{3,4}", text)
        found = (
            date(full_year(int(text[-2:])), int(text[:-2]), 1) if is_packed else first_day(day(text, "mdy"))
        )
    except ValueError:
        return None
    return f"{found:%Y-%m}" if found.year >= 1960 and found <= today else None
