"""What each column holds and how it is written, decided from the whole file before any row is taken."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any

from assets.importing import fields, nbi, values
from assets.importing.fields import COORDINATES, ENDS, FIELDS, PLACE, RATINGS
from assets.importing.options import DATE_ORDERS, DECIMAL_MARKS, Options, Outcome, Refusal, Unreadable
from assets.importing.places import System, in_degrees, shape_of
from assets.importing.tables import Table
from assets.importing.words import WORDS
from assets.models import StructureKind
from assets.units import unit_for

ROWS_SAMPLED = 5000
_STORED_UNITS = {"length_m": "m", "area_m2": "m2", "detour_km": "km"}
_TYPED = [name for name in FIELDS if name not in ("reference", "name", *PLACE)]


@dataclass
class Layout:
    header: list[str]
    columns: dict[str, int]  # Each field's place in a row.
    extras: dict[str, int] = field(default_factory=dict)  # By the name that each is kept under.
    continuations: list[int] = field(default_factory=list)  # Of the geometry.
    readers: dict[str, Callable[[str], Any]] = field(default_factory=dict)
    system: System = field(default_factory=System)
    marks: dict[str, str] | None = None  # Of the coordinates, if they are projected.
    is_swapped: bool = False
    is_export: bool = False
    translate: Callable[[list[str]], list[str] | None] | None = None

    @cached_property
    def extra_cells(self) -> Callable[[list[str]], Sequence[str]]:
        places = list(self.extras.values())
        return itemgetter(*places) if len(places) > 1 else lambda cells: [cells[at] for at in places]

    @cached_property
    def typed_columns(self) -> list[tuple[str, int, Callable[[str], Any]]]:
        return [(name, self.columns[name], read) for name, read in self.readers.items()]

    @cached_property
    def _place_columns(self) -> list[tuple[str, int]]:
        return [(name, self.columns[name]) for name in PLACE if name in self.columns]

    def place_cells(self, cells: list[str]) -> dict[str, str]:
        found = {name: cells[at] for name, at in self._place_columns}
        if self.continuations and "geometry" in found:
            found["geometry"] += "".join(cells[at] for at in self.continuations)
        return found


@dataclass
class _Evidence:
    """What one column's cells show."""

    styles: set[str] = field(default_factory=set)
    doubt: tuple[int, str] | None = None  # The first line and cell that could be read two ways.
    cells: Counter[str] = field(default_factory=Counter)  # The first few thousand that differ.


def decide(table: Table, options: Options, units: str, outcome: Outcome) -> Layout:
    for option, allowed in (
        ("dates", DATE_ORDERS),
        ("decimal", DECIMAL_MARKS),
        ("kind", StructureKind.values),
    ):
        if getattr(options, option) not in ("", *allowed):
            raise Refusal(f"Choose one of: {', '.join(allowed)}.", option)
    layout = _matched(table, options, outcome)
    evidence, filled = _survey(table, layout, options, outcome)
    if "reference" not in options.columns and _is_a_class(table, layout):
        title = outcome.columns.pop("reference")
        outcome.note(f"The column {title!r} does not tell the rows apart, so it is only kept.")
        del layout.columns["reference"]
    # A file rates all its components on one scale.
    best = max((n for name in RATINGS for n in _bare_numbers(evidence[name]) if n <= 9), default=9)
    best = 9 if any(map(options.columns.get, RATINGS)) else best
    for name in [name for name in _TYPED if name in layout.columns]:
        title = layout.header[layout.columns[name]]
        is_sure = layout.is_export or layout.translate or name in options.columns
        if not is_sure and (doubt := _doubt(name, title, evidence[name], best)):
            outcome.note(f"The column {title!r} {doubt}")
            del layout.columns[name], outcome.columns[name]
            continue
        style = _style(name, title, evidence, options, layout.is_export)
        layout.readers[name] = values.reader(name, style, _size(name, title, units, outcome))

    outcome.crs = options.crs or table.crs
    layout.system = System("" if layout.translate and not options.crs else outcome.crs)
    outcome.crs = layout.system.label
    if layout.system.is_projected:
        matched = [name for name in COORDINATES if name in layout.columns]
        layout.marks = {
            name: _style(name, outcome.columns[name], evidence, options, False) for name in matched
        }
    if not layout.translate:
        _check_positions(table, layout, outcome)
    _keep_the_rest(layout, evidence, filled)
    outcome.extra_columns = list(layout.extras)
    if "reference" not in layout.columns:
        if not layout.columns.keys() & {"name", *PLACE}:
            raise Refusal(
                f"No column gives a reference, a name or a position: {', '.join(table.header)}.",
                "columns",
            )
        outcome.note("No column gives a reference, so each is made from the structure's position and name.")
    return layout


def _matched(table: Table, options: Options, outcome: Outcome) -> Layout:
    layout = Layout(table.header, {}, is_export=fields.is_export(table.header))
    if nbi.is_inventory(table.header) and not layout.is_export:
        outcome.format = "National Bridge Inventory"
        layout.translate = nbi.translator(titled := nbi.titled(table.header), outcome)
        layout.header, columns = [*titled, *nbi.COLUMNS.values()], nbi.COLUMNS
    else:
        columns = fields.match(table.header)
        if table.has_features and table.header[0] == "geometry":
            columns = {name: title for name, title in columns.items() if name not in PLACE}
            columns["geometry"] = "geometry"
    outcome.header, outcome.columns = layout.header, columns
    outcome.columns = fields.corrected(columns, layout.header, options.columns)
    layout.columns = {name: layout.header.index(title) for name, title in outcome.columns.items()}
    if layout.is_export:
        if "portfolio" in table.header:
            raise Refusal("This export holds several portfolios. Export one at a time.")
        layout.continuations = [at for at, t in enumerate(table.header) if fields.CONTINUATION.fullmatch(t)]
    for group in (("latitude", "longitude"), ENDS):
        missing = [FIELDS[name].label.lower() for name in group if name not in layout.columns]
        if 0 < len(missing) < len(group):
            raise Refusal(f"Say which column holds the {' and the '.join(missing)}.", "columns")
    return layout


def _rows(table: Table, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    width = len(table.header)
    translate = layout.translate and nbi.translator(layout.header[:width], Outcome())
    for line, cells in table.rows():
        if translate:
            with suppress(Unreadable):
                if translated := translate(cells):
                    yield line, translated
        elif not any(cells[width:]):
            yield line, cells + [""] * (width - len(cells))


def _survey(
    table: Table, layout: Layout, options: Options, outcome: Outcome
) -> tuple[dict[str, _Evidence], set[int]]:
    """Each field's evidence, and the places of the columns that are not empty."""
    evidence: dict[str, _Evidence] = defaultdict(_Evidence)
    watched = [
        (name, at, evidence[name]) for name, at in layout.columns.items() if name in (*_TYPED, *COORDINATES)
    ]
    empty = set(range(len(layout.header)))
    is_standard = layout.translate and not options.columns  # Then nothing is in doubt.
    for line, cells in islice(_rows(table, layout), 100 if is_standard else None):
        for at in [at for at in empty if cells[at]]:
            outcome.examples[layout.header[at]] = cells[at][:80]
            empty.remove(at)
        for name, at, seen in watched:
            if (text := cells[at]) in seen.cells:
                seen.cells[text] += 1
                continue
            if len(seen.cells) < 2000:
                seen.cells[text] = 1
            elif name in COORDINATES and seen.styles:
                continue
            style = values.date_order(text) if name in values.DATES else values.decimal_mark(text)
            if style == "?":
                seen.doubt = seen.doubt or (line, text)
            elif style:
                seen.styles.add(style)
    return evidence, set(range(len(layout.header))) - empty


def _is_a_class(table: Table, layout: Layout) -> bool:
    """Whether the column taken for the reference is, say, a "code" that many structures share."""
    at = layout.columns.get("reference")
    if at is None or layout.is_export or not fields.is_vague(layout.header[at]):
        return False
    dated = layout.columns.get("inspected_on", at)
    rows = [(cells[at], cells[dated]) for _, cells in islice(_rows(table, layout), ROWS_SAMPLED)]
    unusable = len(rows) - len({row for row in rows if row[0]})
    return unusable == len(rows) > 0 or unusable > max(3, len(rows) / 2)


def _doubt(name: str, title: str, evidence: _Evidence, best_rating: float) -> str:
    """Why a column with a field's name is only kept as text, if it is."""
    if not _is_mostly_readable(name, evidence):
        return "does not hold what Soffit means by that, so it is only kept."
    if name in RATINGS and best_rating <= 5 and not re.search(r"\b0\D{1,4}9\b", title):
        return (
            "never exceeds 5, so it may be a scale on which 1 is best, and is only kept. "
            f"If it runs from 0 (failed) to 9, choose it as the column for {name}."
        )
    words = {fields.squeezed(text) for text in evidence.cells if text.lower() not in values.BLANKS}
    if name == "condition" and words and (words <= {"p", "f"} or words & {"pass", "passed"}):
        return "may mean pass and fail, so it is only kept. If not, choose it as the column for condition."
    is_short = 0 < max(_bare_numbers(evidence), default=0) <= 6
    if name == "interval_months" and is_short and not fields.unit_in(title, name):
        return "could be in years or months, so it is only kept. Add (years) or (months) to its header."
    return ""


def _bare_numbers(evidence: _Evidence) -> Iterator[float]:
    for text in evidence.cells:
        with suppress(Unreadable):
            yield values.number(text, ".")


def _is_mostly_readable(name: str, evidence: _Evidence) -> bool:
    """A column called "Condition" may hold a scale of the owner's own."""
    readers = [values.reader(name, style) for style in (DATE_ORDERS if name in values.DATES else ["."])]
    read = unread = 0
    for text, count in evidence.cells.items():
        results = []
        for reader in readers:
            with suppress(Unreadable):
                results.append(reader(text))
        if not results or (results[0] == "other" and fields.squeezed(text) != "other"):
            if name == "condition" and len(text) == 1 and text.isalpha():  # Among A to F, F is not fair.
                return False
            unread += count
        elif results[0] not in (None, values.NO_COMPONENT):
            read += count
    # "Type" may be a type of bridge, such as "arch". Any known word shows that it is not.
    return not unread or (read > 0 if name in ("kind", "material") else read >= unread)


def _style(name: str, title: str, evidence: dict[str, _Evidence], options: Options, is_export: bool) -> str:
    """The column's order of dates or decimal mark, or "" where it has both."""
    seen, is_date = evidence[name], name in values.DATES
    if given := options.dates if is_date else {"point": ".", "comma": ",", "": ""}[options.decimal]:
        return given
    if seen.styles or not seen.doubt or name not in (*values.DATES, *values.MEASURES, *COORDINATES):
        return next(iter(seen.styles)) if len(seen.styles) == 1 else ""
    line, text = seen.doubt
    if is_date:
        raise Refusal(f"Line {line}: {text} in {title!r} could have the day or the month first.", "dates")
    # The mark that the rest of the file uses for decimals is not one of thousands.
    others = {mark for other, each in evidence.items() if other not in values.DATES for mark in each.styles}
    others = others or ({"."} if is_export else set())
    if len(others) == 1 and (mark := others.pop()) in text:
        return mark
    raise Refusal(
        f"Line {line}: {text} in {title!r} could have a decimal mark or one of thousands.", "decimal"
    )


def _size(name: str, title: str, units: str, outcome: Outcome) -> float:
    if name in fields.UNITS and (size := fields.unit_in(title, name)):
        return size
    if name not in _STORED_UNITS:
        return 1
    unit = unit_for(_STORED_UNITS[name], units)
    outcome.note(f"The column {title!r} names no unit, so it is read in the portfolio's: {unit.symbol}.")
    return unit.size


def _check_positions(table: Table, layout: Layout, outcome: Outcome) -> None:
    """A few bad positions reject their rows. When most are bad, the file is being misread."""
    points: list[tuple[int, float, float]] = []
    for line, cells in _rows(table, layout) if layout.columns.keys() & set(PLACE) else ():
        with suppress(Unreadable):
            if shape := shape_of(layout.place_cells(cells), layout.marks):
                x, y = shape.parts[0][0]
                points.append((line, x, y))
        if len(points) == ROWS_SAMPLED:
            break
    outside = [(line, x, y) for line, x, y in points if not in_degrees(x, y)]
    if layout.system.is_projected:
        if points and not outside:
            raise Refusal(
                f"The positions look like degrees, which {layout.system.label} does not use.", "crs"
            )
    elif outside and all(in_degrees(y, x) for _, x, y in points) and len(outside) * 2 > len(points):
        layout.is_swapped = True
        outcome.note("Latitude and longitude are the wrong way round in the file, so they are swapped.")
    elif sum(not in_degrees(y, x) for _, x, y in outside) * 2 > len(points):
        line, x, y = outside[0]
        outcome.crs = ""
        raise Refusal(
            f"Line {line}: {x:.10g}, {y:.10g} is not in degrees. "
            "Give the coordinate system, such as EPSG:27700.",
            "crs",
        )


def _keep_the_rest(layout: Layout, evidence: dict[str, _Evidence], filled: set[int]) -> None:
    used = {*layout.columns.values(), *layout.continuations}
    if set(fields.DERIVED) <= set(layout.header) or layout.is_export:
        used |= {at for at, title in enumerate(layout.header) if title in fields.DERIVED}
    for name in {"kind", "material"} & layout.columns.keys():
        if any(text and fields.squeezed(text) not in WORDS[name] for text in evidence[name].cells):
            used.discard(layout.columns[name])  # Its own words say more than "other".
    for at, title in enumerate(layout.header):
        is_ours = layout.translate and title in (nbi.NUMBER, *nbi.COLUMNS.values())
        if at not in used and not is_ours and (at in filled or title != f"Column {at + 1}"):
            layout.extras[title.removeprefix(fields.OWN_PREFIX) if layout.is_export else title] = at
