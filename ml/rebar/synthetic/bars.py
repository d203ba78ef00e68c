"""One bar for a training scene: its shape, its side, its rust and its cut face.

Lengths are in radii. A sawn end is a laboratory's slice, whose rust lies round the steel. A
sheared end is as a mill leaves it: torn, tinted by heat, and often with a film of rust on the steel.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator

from ml.arrays import Plane, Points, Values
from ml.rebar.synthetic.canvas import Canvas, Paint, Patch, colour, log_uniform, mix, ramp
from ml.rebar.views import CORE_SHARE
from ml.shapes import filled

_ANGLES = np.linspace(0, 2 * np.pi, 240, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
GOUGED_SHARE = 0.16
_TINTS = [(60, 85, 160), (110, 150, 205), (105, 80, 115), (205, 170, 115), (175, 140, 125), (35, 45, 90)]


@dataclass(frozen=True)
class Look:
    """What the bars of one scene share."""

    sheared: bool
    plain: bool  # Flat colours, as in a diagram or a very clean scan.
    steel: Paint
    skin: Paint
    rust: Paint
    rustiness: float
    side_angle: float
    side_length: float
    light_angle: float

    @classmethod
    def any(cls, rng: Generator, *, sheared: bool) -> "Look":
        steel = _grey(rng, *((45, 245) if sheared or rng.random() < 0.2 else (95, 230)))
        if sheared:
            skin = _grey(rng, 30, 200) if rng.random() < 0.6 else steel * rng.uniform(0.55, 1.1)
            length = log_uniform(rng, 0.15, 8) if rng.random() < 0.6 else 8
        else:
            skin = _grey(rng, 0.15 * steel.mean(), 0.75 * steel.mean())
            length = log_uniform(rng, 0.05, 3) if rng.random() < 0.45 else 0
        plain = not sheared and rng.random() < 0.25
        rustiness = rng.choice([0, rng.random(), rng.uniform(0.7, 1.2)], p=[0.4, 0.35, 0.25])
        side_angle, light_angle = rng.uniform(0, 2 * np.pi, 2).tolist()
        rust = _rust(rng, bright=sheared)
        return cls(sheared, plain, steel, skin, rust, float(rustiness), side_angle, length, light_angle)


class Bar:
    def __init__(self, canvas: Canvas, look: Look, centre: Points, span_px: float) -> None:
        """The steel's bounding box has this centre, and `span_px` as its longer side."""
        self._canvas, self._look = canvas, look
        rng = self._rng = canvas.rng
        rolled = _rolled(rng)
        steel = _torn(rng, rolled) if look.sheared else _corroded(rng, rolled)
        self._is_cleaned = rng.random() < 0.25
        swell = log_uniform(rng, 0.005, 0.18) * (1 + rng.uniform(0, 0.7) * _wave(rng, 2, 30))
        rust = steel + (rolled - steel) * rng.choice([1, 1, rng.random()]) + swell * (rng.random() < 0.75)
        squash = _turn(rng) @ np.diag([1, 1 - min(abs(rng.normal(0, 0.08)), 0.3)]) @ _turn(rng)
        self._rolled, self._steel, self._rust = (_CIRCLE * r[:, None] @ squash for r in (rolled, steel, rust))
        if not look.sheared and rng.random() < GOUGED_SHARE:
            self._steel = _gouged(rng, self._steel)
        low, high = self._steel.min(axis=0), self._steel.max(axis=0)
        self.radius_px = span_px / float((high - low).max())
        self.centre = centre - (low + high) / 2 * self.radius_px
        self._patch = Patch(canvas, self.centre, self.radius_px, 1.5)

    def paint_side(self) -> None:
        rng, look = self._rng, self._look
        patch = Patch(self._canvas, self.centre, self.radius_px, 1.8 + look.side_length)
        body = patch.cover(self._steel if self._is_cleaned and not look.sheared else self._rolled)
        along, across = patch.turned(look.side_angle + rng.normal(0, 0.25 if look.sheared else 0.05))
        across = across * (1 + rng.uniform(0, 0.1) * along.clip(0))
        depth = along - np.sqrt((1 - across**2).clip(0))
        pitch = rng.uniform(0.12, 0.7)
        ribs = np.sin((depth + rng.normal(0, 0.3) * across) * (2 * np.pi / pitch)).clip(-0.3) * (depth > 0.1)
        if look.side_length:
            inside = np.minimum(0.95 + 0.05 * ribs - abs(across), np.minimum(along, look.side_length - depth))
            body = np.maximum(body, ramp(inside * self.radius_px, 1.2))
        elif not look.plain and rng.random() < 0.5:  # Ribs further down the bar show past the cut.
            crescents = 0.96 + rng.uniform(0.08, 0.22) * abs(np.sin(_ANGLES + rng.uniform(0, 3))) ** 0.8
            body = np.maximum(body, patch.cover(_CIRCLE * crescents[:, None]))
        elif rng.random() < 0.6:
            body = patch.cover(self._steel)
        if rng.random() < 0.7:
            away = -np.array([np.cos(look.light_angle), np.sin(look.light_angle)]) * rng.uniform(0.03, 0.35)
            shadow = patch.cover(self._rolled * rng.uniform(1, 1.12), away)
            patch.shade(np.maximum(body, shadow), rng.uniform(0.15, 0.85), log_uniform(rng, 0.005, 0.15))
        skin = look.skin * rng.uniform(0.8, 1.2)
        if not look.plain:
            if rng.random() < (look.rustiness if look.sheared else 0.5):
                near_cut = rng.uniform(0, 3) * (0.3 - depth).clip(-0.4, 0.3)
                skin = mix(skin, look.rust, ramp(patch.noise(0.03, 2) + near_cut + rng.normal(0, 0.6), 1.5))
            lit = patch.turned(look.light_angle)[0].clip(-1, 1) * rng.uniform(0, 0.5)
            lit += rng.uniform(0, 0.3) * ribs + rng.uniform(0.02, 0.12) * patch.noise(0.02)
            lit += rng.normal(0, 0.3) * across.clip(-1, 1) - rng.uniform(0, 0.4) * (across**2).clip(0, 1)
            skin = skin * np.exp(lit - rng.choice([0, 0.2, 1.5]) * depth.clip(0, 3))
        patch.paint(skin, body)

    def paint_face(self, *, is_subject: bool, is_marked: bool) -> None:
        rng, patch, look = self._rng, self._patch, self._look
        steel = patch.cover(self._steel)
        if look.sheared:
            if rng.random() < 0.5:  # The skin that the blade rolled over faces the camera, but is no cut.
                collar = mix(look.skin, look.rust, float(rng.random() < look.rustiness)) * rng.uniform(
                    0.6, 1.3
                )
                shading = rng.normal(0, 0.25) * patch.turned()[0] + 0.07 * patch.noise(0.03)
                patch.paint(
                    collar * np.exp(shading), patch.cover(self._rolled * 0.98, rng.normal(0, 0.05, 2))
                )
            face = self._sheared_face()
        else:
            rust = self._rust_paint()
            if not self._is_cleaned:
                patch.paint(rust, patch.cover(self._rust))
            if rng.random() < 0.4:
                pits = self._round_pits() * steel
                if not self._is_cleaned:
                    patch.paint(rust, pits)
                steel = steel - pits
            face = self._sawn_face()
            if is_marked:
                face = mix(
                    face, colour(rng.uniform(0, 160, 3) * rng.random()), patch.writing(rng.uniform(0.3, 0.7))
                )
        if not look.plain and rng.random() < 0.3:  # A burr catches the light, or casts a line of shadow.
            edge = steel - patch.cover(self._steel * rng.uniform(0.955, 0.99), rng.normal(0, 0.012, 2))
            face = face * (1 + edge.clip(0) * (rng.uniform(-0.15, 0.5) + 0.2 * patch.noise(0.15, 1)))
        patch.paint(face, steel)
        middle = (self._steel.min(axis=0) + self._steel.max(axis=0)) / 2
        patch.labels[0] += patch.cover((self._steel - middle) * CORE_SHARE, middle)
        if is_subject:
            patch.labels[1] += steel

    def _round_pits(self) -> Plane:
        """Pits that undercut the surface, or open into it only further along the bar."""
        rng, pits = self._rng, np.zeros(self._patch.shape, np.float32)
        for _ in range(rng.integers(1, 7)):
            radius = log_uniform(rng, 0.05, 0.3)
            place = self._steel[rng.integers(len(self._steel))] * (1 - radius * rng.uniform(-0.5, 1.15))
            ragged = radius * (1 + rng.choice([0, 0.15]) * _wave(rng, 2, 8))
            pits = np.maximum(pits, self._patch.cover(_CIRCLE * ragged[:, None], place))
        return pits

    def _rust_paint(self) -> Paint:
        rng, patch = self._rng, self._patch
        if self._look.plain:
            return self._look.rust * (1 + rng.uniform(0, 0.12) * patch.noise(0.02))
        rust = mix(self._look.rust, _rust(rng), ramp(patch.noise(0.04), 2))
        return np.asarray(rust * np.exp(rng.uniform(0.05, 0.3) * patch.noise(log_uniform(rng, 0.01, 0.06))))

    def _sawn_face(self) -> Paint:
        rng, patch, look = self._rng, self._patch, self._look
        along, across = patch.turned()
        relief = log_uniform(rng, 0.004, 0.08) * patch.noise(log_uniform(rng, 0.01, 0.05))
        if (kind := rng.random()) < 0.35:
            relief += log_uniform(rng, 0.03, 0.26) * patch.noise(log_uniform(rng, 0.01, 0.06), stretch=60)
        elif kind < 0.75:  # A blade's teeth, straight or in arcs.
            reach = np.hypot(
                along - rng.choice([0, 50, 50, rng.uniform(1.5, 8), rng.uniform(1.5, 8)]), across
            )
            pitch = max(log_uniform(rng, 0.03, 0.3), 2.3 / self.radius_px)
            teeth = np.sin(reach * (2 * np.pi / pitch) + rng.uniform(0, 2) * np.sin(reach * 7))
            relief += log_uniform(rng, 0.02, 0.22) * (
                teeth if rng.random() < 0.6 else -2 * teeth.clip(0) ** 6
            )
        for _ in range(rng.choice([0, 0, 3, 9])):  # A deep score near the edge must not pass for the edge.
            line = along + rng.normal(0, 0.06) * across**2 - rng.choice([-1, 1]) * rng.uniform(0.45, 1)
            relief += rng.normal(0, 0.28) * np.exp(-((line / log_uniform(rng, 0.01, 0.05)) ** 2))
        face = look.steel * rng.uniform(0.9, 1.1)
        if not look.plain:
            relief += rng.normal(0, 0.18) * along + rng.uniform(0, 0.1) * patch.noise(0.1, 3)
            if rng.random() < 0.12:  # The step where the slice broke off, or a shadow across it.
                relief += rng.uniform(-0.4, 0.3) * ramp(
                    across - rng.uniform(0, 0.8), log_uniform(rng, 0.02, 0.4)
                )
            if rng.random() < 0.25:  # A film of fresh rust, or a burn from the wheel.
                film = ramp(patch.noise(0.05, 3) - rng.uniform(0.3, 1.5), rng.uniform(1, 2.5))
                tint = _rust(rng, bright=True) if rng.random() < 0.7 else _tint(rng)
                face = mix(face, tint, film * rng.uniform(0.2, 0.65))
        face = face * np.exp(relief)
        if rng.random() < 0.35:
            x, y = rng.uniform(-0.8, 0.8, 2).tolist()
            width, length = log_uniform(rng, 0.1, 0.6), log_uniform(rng, 0.2, 2)
            glare = np.exp(
                -((((along - x) / width) ** 2 + ((across - y) / length) ** 2) ** rng.uniform(1, 3))
            )
            face = face + glare * rng.uniform(30, 170)
        return np.asarray(face)

    def _sheared_face(self) -> Paint:
        rng, patch, look = self._rng, self._patch, self._look
        face = look.steel * rng.uniform(0.7, 1.25)
        for _ in range(rng.integers(3)):
            face = mix(face, _tint(rng), ramp(patch.noise(0.1, 3) + rng.normal(0, 0.9), 2.5) * rng.random())
        along, across = patch.turned()
        relief = rng.normal(0, 0.2) * along + rng.uniform(0.02, 0.2) * patch.noise(rng.uniform(0.05, 0.2), 3)
        relief += log_uniform(rng, 0.01, 0.14) * patch.noise(0.02, stretch=rng.uniform(1, 3))
        for sign in (1, -1)[: rng.integers(3)]:  # The bands that the blades smeared before the bar tore.
            depth = sign * along + rng.normal(0, 0.2) * across**2 + 0.025 * patch.noise(0.06, 2)
            depth -= rng.uniform(0.4, 0.75)
            band = ramp(depth, log_uniform(rng, 0.02, 0.2))
            face = mix(face, _tint(rng), np.exp(-((depth / 0.1) ** 2)) * rng.random() * (rng.random() < 0.6))
            relief += band * (rng.normal(-0.3, 0.35) + rng.uniform(0, 0.18) * patch.noise(0.02, stretch=5))
        if rng.random() < 0.4:
            face = mix(face, _tint(rng) * 0.6, ramp(patch.noise(0.06, 3) - rng.uniform(1.3, 2.2), 0.5))
        if look.rustiness:
            film = patch.noise(log_uniform(rng, 0.015, 0.05), 2) + 4 * look.rustiness - 2.6
            film += rng.uniform(0, 1.2) * (along**2 + across**2 - 0.5)
            rust = mix(look.rust, _rust(rng, bright=True), ramp(patch.noise(0.04), 3))
            face = mix(face, rust, ramp(film, rng.uniform(1, 3)) * rng.uniform(0.6, 1))
        if rng.random() < 0.3:
            texture = patch.photo(self.radius_px / 90).mean(axis=0)
            relief += rng.uniform(0.03, 0.18) * (texture - texture.mean()) / (texture.std() + 8)
        return np.asarray(face * np.exp(relief))


def _grey(rng: Generator, darkest: float, lightest: float) -> Paint:
    warmth = rng.normal(0, 0.045)
    return colour(
        rng.uniform(darkest, lightest) * (1 + warmth * np.array([1, 0, -1]) + rng.normal(0, 0.01, 3))
    )


def _rust(rng: Generator, *, bright: bool = False) -> Paint:
    if not bright and rng.random() < 0.15:
        return _grey(rng, 15, 60)  # Black rust, and mill scale.
    green = rng.uniform(0.42, 0.74)
    red = rng.uniform(120, 235) if bright else rng.uniform(55, 185)
    return colour(red * np.array([1, green, green * rng.uniform(0.3, 0.8)]))


def _tint(rng: Generator) -> Paint:
    return colour(_TINTS[rng.integers(len(_TINTS))]) * rng.uniform(0.6, 1.25)


def _turn(rng: Generator) -> Plane:
    x, y = _CIRCLE[rng.integers(len(_CIRCLE))]
    return np.array([[x, -y], [y, x]])


def _from(angle: float) -> Values:
    return np.asarray(abs((_ANGLES - angle + np.pi) % (2 * np.pi) - np.pi))


def _wave(rng: Generator, slowest: int, fastest: int) -> Values:
    """Noise round the circle, with a deviation of 1."""
    spectrum = np.zeros(len(_ANGLES) // 2 + 1, complex)
    orders = np.arange(slowest, fastest + 1)
    spectrum[orders] = rng.normal(size=(len(orders), 2)) @ (1, 1j) / orders ** rng.uniform(0.7, 1.5)
    wave = np.fft.irfft(spectrum)
    return np.asarray(wave / wave.std())


def _rolled(rng: Generator) -> Values:
    """The radius as the bar was made: a core, two long ribs, and any cross rib that the cut met."""
    radii = np.ones(len(_ANGLES))
    if rng.random() < 0.65:
        height, width = rng.uniform(0.04, 0.18), rng.uniform(0.06, 0.18)
        for angle in (0, np.pi):
            radii += height * np.exp(-((_from(angle) / width) ** 4))
            if rng.random() < 0.5:
                cross = _from(angle + rng.uniform(0.6, 2.5)) / rng.uniform(0.15, 0.8)
                radii += rng.uniform(0.03, 0.13) * np.exp(-(cross**2))
    return radii


def _corroded(rng: Generator, rolled: Values) -> Values:
    if rng.random() < 0.15:
        return rolled
    loss = rng.exponential(0.04) + log_uniform(rng, 0.003, 0.06) * (
        1 + _wave(rng, 2, int(rng.integers(6, 70)))
    )
    if rng.random() < 0.45:  # The side that faced the cover goes first.
        loss += rng.uniform(0.05, 0.55) * np.exp(-((_from(rng.uniform(0, 6.3)) / rng.uniform(0.5, 1.5)) ** 2))
    for _ in range(
        rng.choice([0, 0, 0, 1, 2, 5])
    ):  # A broad hollow, with corners where it meets the surface.
        angle, radius = _from(rng.uniform(0, 6.3)), log_uniform(rng, 0.35, 2.5)
        distance = 1 + radius - rng.uniform(0.1, 0.65)
        half_chord_2 = radius**2 - (distance * np.sin(angle)) ** 2
        meets = distance * np.cos(angle) - np.sqrt(half_chord_2.clip(0))
        loss = np.maximum(loss, np.where((half_chord_2 > 0) & (angle < np.pi / 2), rolled - meets, 0))
    for _ in range(rng.choice([0, 0, 1, 2, 3, 5, 9])):
        reach = _from(rng.uniform(0, 6.3)) / log_uniform(rng, 0.06, 0.5)
        bowl = np.exp(-(reach**2)) if rng.random() < 0.5 else np.sqrt((1 - reach**2).clip(0))
        loss += log_uniform(rng, 0.04, 0.42) * bowl
    return np.asarray(rolled - loss.clip(0, 0.8))


def _gouged(rng: Generator, steel: Points) -> Points:
    """A third to three quarters gone from one side, often past the centre."""
    radius = log_uniform(rng, 0.7, 4)
    middle = _CIRCLE[rng.integers(len(_CIRCLE))] * (1 + radius - rng.uniform(0.55, 1.35))
    gouge = _CIRCLE * (radius + rng.choice([0, 0.05]) * _wave(rng, 6, 60))[:, None] + middle
    left = max(shapely.get_parts(filled([steel]) - filled([gouge])), key=lambda part: part.area)
    return shapely.get_coordinates(left.exterior.segmentize(0.04)) if left.area > 0.5 else steel


def _torn(rng: Generator, rolled: Values) -> Values:
    """The blades flatten one or two sides, which leaves corners."""
    radii = rolled * (rng.uniform(0.9, 1) + rng.uniform(0.005, 0.03) * _wave(rng, 2, 40))
    first = rng.uniform(0, 2 * np.pi)
    for angle in [first, first + rng.normal(np.pi, 0.3), first + rng.normal(1.6, 0.3)][: rng.integers(4)]:
        flat = rng.uniform(0.68, 0.95) / np.cos(_from(angle) * rng.uniform(0.7, 1.05)).clip(0.1)
        radii = np.minimum(radii, flat + 0.008 * _wave(rng, 4, 50))
    return np.asarray(radii)
