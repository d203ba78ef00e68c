"""A bar's charts as SVG, for pages, PDFs and files alike. They hold numbers, and no text of a user's."""

import math
from collections.abc import Sequence

import numpy as np

from ml.arrays import Points
from ml.rebar.section import Figures, Outline
from ml.rebar.steel import Size

INK, MUTED, LINE, ACCENT, LOSS = "#16212e", "#566374", "#d5dce5", "#1a62c0", "#b4361c"
OUTLINE, REFUSED = "#19e0ff", "#ffb020"
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _FLOOR = 720, 280, 56, 704, 14, 212


def profile(
    cuts: Sequence[Figures | None],
    positions: Sequence[float | None],
    unit: str,
    mean_percent: float,
    weighed_percent: float | None,
) -> str:
    """Loss along the bar, with a gap at a cut that has none. Unless every loss has a position, by number."""
    figures = [cut or Figures(0) for cut in cuts]
    axis = f"Position along the bar, {unit}"
    if any(at is None and cut.loss_percent is not None for at, cut in zip(positions, figures, strict=True)):
        positions, axis = range(1, len(cuts) + 1), "Cut number, since not every cut has a position"
    placed = ((at, cut) for at, cut in zip(positions, figures, strict=True) if at is not None)
    points = sorted(placed, key=lambda point: point[0])
    known = [
        (at, cut.loss_percent, cut.loss_error_percent or 0)
        for at, cut in points
        if cut.loss_percent is not None
    ]
    reach = [
        0,
        5,
        weighed_percent or 0,
        *(loss + side * error for _, loss, error in known for side in (-1, 1)),
    ]
    losses, first, last = _ticks(min(reach), max(reach), 5), points[0][0], points[-1][0]
    room = 0.04 * (last - first) or 1

    def x(along: float) -> float:
        return round(float(np.interp(along, (first - room, last + room), (_LEFT, _RIGHT))), 1)

    def y(loss: float) -> float:
        return round(float(np.interp(loss, (losses[0], losses[-1]), (_FLOOR, _TOP))), 1)

    def level(loss: float, colour: str, dashes: str = "none") -> str:
        return _path(f"M{_LEFT} {y(loss)}H{_RIGHT}", colour, dashes=dashes)

    parts = [
        level(each, LINE if each else MUTED) + _text(48, y(each) + 4, f"{each:g}%", "end") for each in losses
    ]
    are_whole = all(float(at).is_integer() for at, _ in points)
    for tick in _ticks(first - room, last + room, 9):
        if first - room <= tick <= last + room and (tick.is_integer() or not are_whole):
            parts += [_path(f"M{x(tick)} {_FLOOR}v5", MUTED), _text(x(tick), _FLOOR + 19, f"{tick:g}")]
    parts.append(_text((_LEFT + _RIGHT) / 2, _FLOOR + 37, axis))
    key = [(f"Mean {mean_percent:.1f}%", mean_percent, ACCENT, "7 4")]
    if weighed_percent is not None:
        key.append((f"Weighed {weighed_percent:.1f}%", weighed_percent, INK, "2 3"))
    for index, (name, loss, colour, dashes) in enumerate(key):
        left = _LEFT + 150 * (index + 1)
        parts += [level(loss, colour, dashes), _path(f"M{left} 268h26", colour, dashes=dashes)]
        parts.append(_text(left + 32, 272, name, "start"))
    line, pen = "", "M"
    for at, cut in points:
        if cut.loss_percent is None:
            parts.append(_text(x(at), _FLOOR - 6, "?"))
        else:
            line += f"{pen}{x(at)} {y(cut.loss_percent)}"
        pen = "M" if cut.loss_percent is None else "L"
    parts.append(_path(line, ACCENT, width=2))
    for along, loss, error in known:
        parts.append(_path(f"M{x(along) - 3} {y(loss - error)}h6h-3V{y(loss + error)}h-3h6", MUTED))
        parts.append(_dot(x(along), y(loss), 3.5, ACCENT))
    along, loss, _ = max(known, key=lambda each: each[1])
    parts += [_dot(x(along), y(loss), 6, LOSS), _dot(_LEFT + 6, 268, 6, LOSS)]
    parts.append(_text(_LEFT + 18, 272, f"Worst {loss:.1f}%", "start"))
    return _svg(f"0 0 {_WIDTH} {_HEIGHT}", "Section loss along the bar", parts)


def polar(cut: Figures | None, size: Size) -> str:
    """The steel that is left at each angle, inside the nominal circle. What is lost shows between them."""
    if not (cut and cut.radial_loss_mm):
        return ""
    radius = 84

    def at(degrees: Points, shares: Points | float) -> Points:
        angles = np.radians(degrees)
        return (np.array([np.sin(angles), -np.cos(angles)]) * shares * radius).T

    angles = np.linspace(0, 360, len(cut.radial_loss_mm), endpoint=False)
    steel = _rings([at(angles, 1 - np.array(cut.radial_loss_mm) / (size.diameter_mm / 2))])
    parts = [f'<circle r="{radius}" fill="#f3b9aa"/>', _path(steel, INK, fill="#e4e9ef")]
    parts += [
        f'<circle r="{radius * share}" fill="none" stroke="#aab4c1" stroke-width="0.6"/>'
        for share in (0.25, 0.5, 0.75)
    ]
    parts.append(f'<circle r="{radius}" fill="none" stroke="{LOSS}" stroke-dasharray="4 3"/>')
    parts.append(_path(f"M-{radius} 0H{radius}M0 -{radius}V{radius}", "#aab4c1", width=0.6))
    parts += [
        _text(x, y, name)
        for x, y, name in ((0, -102, "0°"), (109, 4, "90°"), (0, 111, "180°"), (-108, 4, "270°"))
    ]
    pit = at(
        np.full(2, cut.deepest_pit_degrees),
        np.array([1, 1 - (cut.deepest_pit_mm or 0) / (size.diameter_mm / 2)]),
    )
    parts += [_path(_rings([pit]), LOSS, width=2), _dot(round(pit[1, 0], 1), round(pit[1, 1], 1), 3, LOSS)]
    return _svg("-124 -124 248 248", "Loss round the bar", parts)


def overlay(outline: Outline, left: float, top: float, side: float, *, is_refused: bool) -> str:
    """An outline, to be laid over this square of its picture."""
    rings = _rings([(np.array(ring) + 0.5 - (left, top)) * 400 / side for ring in outline])
    path = _path(rings, REFUSED, width=2, dashes="8 6") if is_refused else _path(rings, OUTLINE, width=2)
    return _svg("0 0 400 400", "Outline of the sound steel", [path])


def _ticks(low: float, high: float, most: int) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * most >= high - low)
    return [round(step * count, 9) for count in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _rings(rings: Sequence[Points]) -> str:
    return "".join(f"M{' '.join(map(str, ring.round(1).ravel().tolist()))}Z" for ring in rings)


def _path(steps: str, colour: str, *, width: float = 1, dashes: str = "none", fill: str = "none") -> str:
    stroke = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}" stroke-linejoin="round"'
    return f'<path d="{steps}" fill="{fill}" {stroke}/>'


def _dot(x: float, y: float, radius: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}" stroke="#fff"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{MUTED}">{words}</text>'


def _svg(box: str, title: str, parts: Sequence[str]) -> str:
    look = 'font-family="Noto Sans, system-ui, sans-serif" font-size="12"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" role="img" aria-label="{title}" {look}>'
    return f"{head}{''.join(parts)}</svg>"
