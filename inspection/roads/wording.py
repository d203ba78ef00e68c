"""A drive's figures in words and in the portfolio's units, the same on pages and in the report."""

import re
from typing import Any

from django.core.exceptions import ValidationError

from assets.models import Units
from assets.numbers import parse_number
from assets.units import show, unit_for
from inspection.roads.models import DIRECTIONS, RoadRun
from inspection.roads.results import Row
from ml.pavement.kinds import KINDS
from ml.pavement.units import LEVELS, LIMITS

TONES = {
    "heavy": "poor",
    "moderate": "fair",
    "light": "good",
    "not_rated": "not_rated",
}  # The site's colours.
PROBLEMS = {
    "blurred": "blurred",
    "dark": "too dark",
    "glare": "washed out",
    "too_small": "too small",
    "no_road": "no road in view",
}
_SIZES_M = {"km": 1000, "m": 1, "mi": 1609.344, "ft": 0.3048}


def chainage(metres: float, units: str) -> str:
    unit = unit_for("km", units)
    return f"{unit.symbol} {metres / 1000 / unit.size:.3f}"


def stretch(start_m: float, end_m: float, units: str) -> str:
    return f"{chainage(start_m, units)} to {chainage(end_m, units).split()[1]}"


def distance(metres: float, units: str) -> str:
    return show(metres / 1000, "km", units, 2) if metres >= 1000 else show(metres, "m", units, 0)


def heavy_distress(stretches: list[list[float]], units: str) -> str:
    """A road's reason for being on the worklist, with the longest of its stretches."""
    longest = sorted(stretches, key=lambda ends: ends[0] - ends[1])[:1]
    where = "".join(f": {stretch(start, end, units)}" for start, end in longest)
    more = f" and {len(stretches) - 1:,} more" * (len(stretches) > 1)
    return (
        f"{distance(sum(end - start for start, end in stretches), units)} of heavy road distress{where}{more}"
    )


def parse_chainage(typed: Any, units: str) -> float:
    """Metres, from kilometres (miles in US units), a number with its own unit, or a form such as K12+300."""
    text = str(typed).strip().lower()
    if parts := re.fullmatch(r"(?:km?)?\s*(\d{1,5})\s*\+\s*(\d{3}(?:[.,]\d+)?)", text):
        return 1000 * int(parts[1]) + float(parts[2].replace(",", "."))
    if "+" in text[1:]:
        raise ValidationError("After the + come three digits of metres, as in 12+050.")
    named = re.search(r"^(km|mi)|(km|mi|m|ft)$", text)
    symbol = named[0] if named else unit_for("km", units).symbol
    return round(
        parse_number(text.replace(symbol, ""), often_thousands=symbol in ("m", "ft")) * _SIZES_M[symbol], 2
    )


def speed_unit(units: str) -> str:
    return "mph" if units == Units.US else "km/h"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def described(row: Row, units: str) -> Row:
    """A unit, kilometre or stretch."""
    change, marked = row["change"], row["marked"]
    length_m = row["end_m"] - row["start_m"]
    counts = [_counted(marked["pothole"], "pothole", "s"), _counted(marked["patch"], "patch", "es")]
    return {
        "start_m": row["start_m"],
        "end_m": row["end_m"],
        "direction": row["direction"],
        "where": stretch(row["start_m"], row["end_m"], units),
        "heading": DIRECTIONS[row["direction"]],
        "level": LEVELS[row["level"]]
        if row["level"] != "not_rated" or not row["frames"]
        else "Too little seen",
        "tone": TONES[row["level"]],
        "length": distance(row["surveyed_m"], units),
        "coverage": percent(min(1, row["surveyed_m"] / max(length_m, 0.1))),
        "frames": row["frames"],
        "cracked": percent(row["cracked_share"]),
        "shares": [percent(row["shares"][kind]) for kind in KINDS[:-1]],
        "marked": ", ".join(filter(None, [*counts, marked["rutting"] and "rutting"]))
        or ("None" if row["scope"] == "all_distress" else ""),
        "is_cracking_only": row["scope"] == "cracking_only",
        "change": f"{round(100 * change['cracked_share']):+d}".replace("+0", "0") if change else "",
        "since": f"{change['since'].day} {change['since']:%b %Y}" if change else "",
        "pci": f"{row['index']['pci']:.0f}" if row["index"] else "",
        "pci_change": f"{round(change['pci']):+d}".replace("+0", "0")
        if change and change["pci"] is not None
        else "",
        "crack_length": "" if row["crack_length_m"] is None else show(row["crack_length_m"], "m", units, 0),
        "cracked_area": ""
        if row["cracked_area_m2"] is None
        else show(row["cracked_area_m2"], "m2", units, 0),
    }


def level_rule(is_calibrated: bool) -> str:
    def limits(level: str) -> str:
        cracked, networked, index = LIMITS[level]
        by_index = f", a JTG 5210 index under {index}" if is_calibrated else ""
        return f"{cracked:.0%} of frames cracked, {networked:.0%} block or alligator{by_index}"

    return (
        f"Heavy: from {limits('heavy')}, or a pothole in 100 m. "
        f"Moderate: from {limits('moderate')}, or rutting. "
        "These levels sort the road for attention; they are not a standard's rating."
    )


def cautions(run: RoadRun, totals: Row | None) -> list[str]:
    """What a reader must know before trusting its figures."""
    found = list(run.outcome.get("notes", []))
    if totals and totals["scope"] == "cracking_only":
        found.append(
            f"Cracking only: {totals['checked']:,} of the {totals['frames']:,} frames have been checked. "
            "In the rest, types are the model's and nobody has looked for potholes, patches or rutting."
        )
    if totals and totals["untraced_frames"]:
        found.append(
            f"No crack could be traced in {_counted(totals['untraced_frames'], 'cracked frame', 's')}, "
            "so a nominal size stands in for each."
        )
    return found


def _counted(count: int | None, noun: str, ending: str) -> str:
    return f"{count:,} {noun}{ending * (count > 1)}" if count else ""
