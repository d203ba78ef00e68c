"""A picture's cut ends: each with the outline of its sound steel, or the reason why it has none."""

import math
from dataclasses import dataclass
from pathlib import Path

import shapely

from ml.arrays import Rgb
from ml.card import SHIPPED, Card
from ml.errors import InputError
from ml.rebar.edges import refine
from ml.rebar.leftovers import leftovers
from ml.rebar.outlining import Trace, settle, trace
from ml.rebar.section import CUT_OFF, Outline, outline_of, reading_order
from ml.rebar.seeking import seek
from ml.rebar.views import Place, Pyramid
from ml.shapes import Shape, filled

MAX_ENDS = 150
LEAST_SPAN_PX = 40
LEAST_LIKENESS = 0.7
MOST_DOUBT, DOUBT_OF_NO_END = 0.08, 0.2
MARK_TO_FACE = 8  # In area. A puck of resin is seldom as large beside its slice.
LEAST_SPAN_SHARE = 0.25  # Of the largest end's. Anything smaller is no slice of the same bar.
LEAST_DOUBTFUL_SPAN_SHARE = 0.5
FRAME_SHARE = 0.004  # Of the span: steel this near the frame may go on past it.
# The outline's error as a share of the area, which covers nine in ten development ends or more. A
# crisp edge has a little doubt too, which costs nothing; hence the square.
LEAST_ERROR, ERROR_PER_DOUBT_SQUARED, EDGE_ERROR_PX = 0.005, 22, 0.15

NO_BAR = (
    "No cut end of a bar was found. Photograph the whole cut face with room round it, square-on, in focus "
    "and evenly lit."
)
TOO_SMALL = f"The end is under {LEAST_SPAN_PX} pixels across. Move closer, or scan at a higher resolution."
TOO_MANY = f"The picture seems to hold more than {MAX_ENDS} ends. Scan fewer slices at a time."
UNCLEAR = (
    "The edge of the sound steel is not clear enough to measure. Grind the face bright and light it "
    "evenly, or draw the outline."
)
NOT_OUTLINED = (
    "This looks like another slice, but no sound steel could be outlined in it. Draw the outline, or remove "
    "it if it is no slice."
)


@dataclass(frozen=True)
class End:
    outline: Outline
    error: float  # Of its area, as a share.
    problem: str = ""  # With one, the outline is only a guess, and gives no figures.


@dataclass(frozen=True)
class Found:
    ends: list[End]  # In reading order.
    note: str  # What was seen and left out.


class EndFinder:
    def __init__(self, folder: Path | None = None, device: str | None = None) -> None:
        """With a `device` the network runs on PyTorch, and otherwise on ONNX Runtime."""
        folder = folder or SHIPPED / "rebar"
        card = Card.read(folder, "rebar")
        self.version = card.version
        # The crops are too small to share among threads.
        self.engine = card.engine(folder, device, threads=1)

    def find(self, pixels: Rgb) -> Found:
        """Raises `InputError` if there is no end, or none that is whole."""
        traces = self.traces(pixels)
        if not traces:
            raise InputError(NO_BAR)
        seen = [(_end(pixels, each), each) for each in traces]
        largest = max(each.span_px for each in [t for t in traces if t.doubt <= MOST_DOUBT] or traces)
        kept = [
            (end, each.span_px)
            for end, each in seen
            if each.span_px >= largest * (LEAST_SPAN_SHARE if not end.problem else LEAST_DOUBTFUL_SPAN_SHARE)
        ]
        ends = [end for end, _ in kept]
        whole = [(end, span_px) for end, span_px in kept if end.problem != CUT_OFF]
        if all(span_px < LEAST_DOUBTFUL_SPAN_SHARE * largest for _, span_px in whole):
            raise InputError(CUT_OFF)  # Whatever is whole is not what the picture was taken of.
        notes = []
        if len(whole) == 1 < len(ends):  # A photo of one end, with its neighbours at the edges.
            notes.append(f"Other ends that the frame cuts off were left out ({len(ends) - 1}).")
            ends = [whole[0][0]]
        if small := sum(not end.problem for end, _ in seen) - sum(not end.problem for end in ends):
            notes.append(f"Ends under a quarter as wide as the widest were left out ({small}).")
        if len(ends) > 1:
            passed_over = leftovers(pixels, [filled(end.outline) for end in ends])
            ends += [End(outline_of(shape), MOST_DOUBT, NOT_OUTLINED) for shape in passed_over]
        return Found([ends[index] for index in reading_order([end.outline for end in ends])], " ".join(notes))

    def traces(self, pixels: Rgb) -> list[Trace]:
        pyramid = Pyramid(pixels)
        places = seek(self.engine, pyramid)
        if len(places) > 3 * MAX_ENDS:
            raise InputError(TOO_MANY)
        tried: list[Place] = []
        traces = []
        for guess in places:
            if any(guess.is_near(other, 0.25) for other in tried):
                continue
            place = settle(self.engine, pyramid, guess)
            if place and not any(place.is_near(other, 0.12) for other in tried):
                tried.append(place)
                if (found := trace(self.engine, pyramid, place)) and _is_an_end(found):
                    traces.append(found)
        if len(traces := _without_twins(traces)) > MAX_ENDS:
            raise InputError(TOO_MANY)
        return traces


def _is_an_end(found: Trace) -> bool:
    return found.likeness >= LEAST_LIKENESS and found.doubt <= DOUBT_OF_NO_END


def _without_twins(traces: list[Trace]) -> list[Trace]:
    """Of two that overlap, the surer. A small one inside a clear end is a mark on its face."""
    kept: list[tuple[Trace, Shape]] = []
    shapes = [(each, filled(each.rings[:1])) for each in traces]
    faces = [shape for each, shape in shapes if each.doubt <= MOST_DOUBT]
    for each, shape in sorted(shapes, key=lambda pair: pair[0].doubt):
        is_mark = any(face.area > MARK_TO_FACE * shape.area and _overlap(face, shape) for face in faces)
        if not (is_mark or any(_overlap(shape, other) for _, other in kept)):
            kept.append((each, shape))
    return [each for each, _ in kept]


def _overlap(one: Shape, other: Shape) -> bool:
    return one.intersects(other) and (one & other).area > 0.3 * min(one.area, other.area)


def _end(pixels: Rgb, found: Trace) -> End:
    span_px, (height, width) = found.span_px, pixels.shape[:2]
    margin = max(1.0, FRAME_SHARE * span_px) - 0.5
    frame = shapely.box(margin, margin, width - 1 - margin, height - 1 - margin)
    rough = shapely.orient_polygons(filled(found.rings))
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(rough))]
    shape = filled([refine(pixels, ring, found.step_px) for ring in rings])
    shape = max(shapely.get_parts(shape), key=lambda part: part.area, default=rough)
    problem = ""
    if not (frame.contains(rough) and frame.contains(shape)):
        problem = CUT_OFF
    elif span_px < LEAST_SPAN_PX:
        problem = TOO_SMALL
    elif found.doubt > MOST_DOUBT:
        problem = UNCLEAR
    of_pixels = EDGE_ERROR_PX * shape.length / shape.area
    error = math.hypot(LEAST_ERROR, ERROR_PER_DOUBT_SQUARED * found.doubt**2, of_pixels)
    return End(outline_of(shape.simplify(0.05 * found.step_px)), round(error, 4), problem)
