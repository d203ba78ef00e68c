"""What must hold of scales, outlines, lines, chainage and alignment, whatever the shapes."""

import itertools
import math

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from assets import lines
from ml import shapes
from ml.errors import InputError
from ml.kinds import Kind
from ml.pavement.alignment import Alignment as RoadLine
from ml.pavement.area import RoadArea
from ml.pavement.journey import WGS84, Journey
from ml.rebar import section
from ml.scale import Scale, sources
from ml.tracking.alignment import Alignment, Window

SIZE = (1000, 800)
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)


def between(least, most):
    return st.floats(least, most, allow_subnormal=False)


def several(each, count):
    return st.lists(each, min_size=count, max_size=count).map(np.array)


points = st.tuples(between(0, SIZE[0] - 1), between(0, SIZE[1] - 1))
scribbles = st.lists(st.tuples(st.integers(-50, 1050), st.integers(-50, 850)), min_size=3, max_size=12)
degrees = st.tuples(between(-180, 180), between(-80, 80))


@st.composite
def homographies(draw):
    """The photo's corners are each pulled their own way, and then turned and zoomed."""
    angle, zoom = draw(between(0, math.tau)), draw(between(0.2, 5))
    turn = zoom * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    moved = ((SQUARE + draw(several(between(-0.15, 0.15), 8)).reshape(4, 2)) * SIZE) @ turn.T
    return cv2.getPerspectiveTransform(np.float32(SQUARE * SIZE), np.float32(moved))


@st.composite
def stars(draw):
    """A ring that never crosses itself, and has the photo's middle inside."""
    radii = np.array(draw(st.lists(between(60, 300), min_size=5, max_size=16)))
    angles = np.linspace(0, math.tau, len(radii), endpoint=False) + draw(between(0, 1))
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) + (500, 400)


@st.composite
def roads(draw):
    """A line anywhere on Earth that never turns back, with its length in metres."""
    way, bearing = [draw(degrees)], draw(between(0, 360))
    legs = draw(st.lists(st.tuples(between(-40, 40), between(20, 800)), min_size=1, max_size=8))
    for bend, metres in legs:
        way.append(WGS84.fwd(*way[-1], bearing + bend, metres)[:2])
    return [list(point) for point in way], sum(metres for _, metres in legs)


@given(points, points, between(10, 5000))
def test_a_two_point_scale_measures_its_own_length(a, b, length_mm):
    assume(math.dist(a, b) >= sources.MIN_SPAN_PX)
    scale = sources.from_two_points([*a, *b], length_mm, SIZE)
    assert math.dist(*scale.to_mm(np.array([a, b]))) == pytest.approx(length_mm)
    assert scale == sources.from_two_points([*b, *a], length_mm, SIZE)


@given(homographies(), stars())
def test_an_area_in_perspective_is_that_of_its_outline_on_the_surface(homography, ring):
    scale, hole = Scale(1, "marker", 0.01, homography.tolist()), SQUARE * 20 + (490, 390)
    shape = shapes.filled([ring, hole])
    on_surface = shapely.transform(shape, scale.to_mm)
    mean = scale.mm2_per_px_within(section.outline_of(shape))
    assert scale.covers(ring) and mean * shape.area == pytest.approx(on_surface.area, rel=1e-3)


@given(homographies(), points, between(0, math.tau))
def test_a_thin_line_in_perspective_has_the_length_and_width_of_its_strip(homography, point, angle):
    scale, ahead = Scale(1, "marker", 0.01, homography.tolist()), np.array([math.cos(angle), math.sin(angle)])
    start, end, beside = scale.to_mm(point + 0.01 * np.array([[0, 0], ahead, [-ahead[1], ahead[0]]]))
    (along,), (across,) = scale.stretch(np.array([point]), 7 * ahead[None])
    assert along == pytest.approx(100 * math.dist(start, end), rel=1e-3)
    gap = abs(np.linalg.det([end - start, beside - start])) / math.dist(start, end)
    assert across == pytest.approx(100 * gap, rel=1e-3)


@given(scribbles)
def test_any_scribble_is_an_area_on_the_photo_or_is_refused(ring):
    shape = shapes.drawn(Kind.SPALLING, ring, 0)
    on_photo = (shape & shapely.box(-0.5, -0.5, SIZE[0] - 0.5, SIZE[1] - 0.5)).area
    assert shape.is_valid and shapes.filled([ring[::-1]]).area == pytest.approx(shape.area)
    try:
        found = shapes.measure(Kind.SPALLING, shape, SIZE, None, [], is_drawn=True)
    except InputError:
        assert on_photo < shapes.MIN_AREA_PX + 1
        return
    left, top, right, bottom = found.box
    assert 0 <= left <= right <= SIZE[0] and 0 <= top <= bottom <= SIZE[1]
    assert found.area_px == pytest.approx(on_photo, abs=1)
    assert shapes.filled(found.outline).area == pytest.approx(on_photo, abs=1 + 0.1 * shape.length)


@given(stars(), between(0, math.tau))
def test_a_split_loses_only_the_cut_and_leaves_one_part_on_each_side(ring, angle):
    shape, ahead = shapes.filled([ring]), np.array([math.cos(angle), math.sin(angle)])
    parts = shapes.split(shape, [(500, 400) - 400 * ahead, (500, 400) + 400 * ahead])
    assert 0 < shape.area - parts[0].area - parts[1].area <= 600 * shapes.CUT_PX
    sides = [
        {*np.sign((shapely.get_coordinates(part) - (500, 400)) @ (ahead[1], -ahead[0]))} for part in parts
    ]
    assert sides in ([{1}, {-1}], [{-1}, {1}]) and parts[0].area >= parts[1].area


@given(stars(), between(0, math.tau), between(0.02, 0.5))
def test_a_bars_area_does_not_depend_on_how_it_lies(ring, angle, mm_per_px):
    turned = shapely.affinity.rotate(shapely.Polygon(ring), angle, use_radians=True)
    figures = section.measure(section.outline_of(turned), 0.01, sources.given(mm_per_px), None)
    assert figures.area_mm2 == pytest.approx(shapely.Polygon(ring).area * mm_per_px**2, rel=1e-3, abs=0.01)


@given(several(between(0, 0.15), 8), st.sampled_from([*itertools.permutations(range(4))]), between(1, 9))
def test_a_road_area_in_any_order_maps_onto_its_rectangle(inwards, order, width_m):
    corners = np.abs(SQUARE - inwards.reshape(4, 2))
    area = RoadArea.checked(corners[list(order)].tolist(), width_m, 12)
    assert area.on_road(corners) == pytest.approx(SQUARE * (width_m, 12), abs=0.01)


@given(roads())
def test_a_lines_pin_is_halfway_along_it(road):
    way, length_m = road
    west, south, east, north = lines.bounds(parts := lines.checked([way]))
    x, y = lines.middle(parts)
    assert west - 1e-7 <= x <= east + 1e-7 and south - 1e-7 <= y <= north + 1e-7
    if east - west < 180:  # A step across the date line is passed over.
        assert RoadLine(parts).chainages(np.array([[x, y]]))[0] == pytest.approx(length_m / 2, rel=0.01)


@given(roads(), between(0, 1), between(0, 1e5))
def test_chainage_and_position_are_each_others_inverse(road, share, start_m):
    way, length_m = road
    line, chainage = RoadLine([way], start_m), start_m + share * length_m
    assert line.end_m == pytest.approx(start_m + length_m)
    place = line.positions(np.array([chainage]))
    assert line.chainages(place)[0] == pytest.approx(chainage, abs=0.05)
    assert RoadLine([way[::-1]]).chainages(place)[0] == pytest.approx((1 - share) * length_m, abs=0.05)
    assert RoadLine(line.between(start_m, chainage)).end_m == pytest.approx(share * length_m, abs=0.5)
    assert np.isnan(line.positions(np.array([start_m - 1, line.end_m + 1]))).all()


@given(roads(), st.data())
def test_a_line_in_shuffled_pieces_is_joined_to_the_same_length(road, data):
    way, length_m = road
    pieces = [[a, b][:: data.draw(st.sampled_from([1, -1]))] for a, b in itertools.pairwise(way)]
    (joined,) = RoadLine.joined(data.draw(st.permutations(pieces)))
    assert joined in (way, way[::-1]) and RoadLine([joined]).end_m == pytest.approx(length_m)


@given(degrees, between(0, 360), between(4, 40), st.integers(3, 60))
def test_a_steady_drive_has_come_its_speed_times_its_time(start, bearing, speed_m_s, seconds):
    places = [WGS84.fwd(*start, bearing, speed_m_s * second)[:2] for second in range(seconds + 1)]
    journey = Journey([[second, north, east, 0] for second, (east, north) in enumerate(places)])
    times = np.linspace(0, seconds, 7)
    assert journey.travelled_m(times) == pytest.approx(speed_m_s * times, abs=0.01)
    come_m = [WGS84.inv(*start, *place)[2] for place in journey.positions(times)]
    assert come_m == pytest.approx(speed_m_s * times, abs=0.05)


@given(homographies(), several(between(-6, 6), 18), several(points, 5))
def test_an_alignment_leads_there_and_back_also_once_stored(homography, shifts, here):
    made = Alignment(homography, Window(0, 0, 500, 3, 3), shifts.reshape(3, 3, 2), np.ones((3, 3), bool))
    stored = Alignment.from_json(made.as_json())
    assert stored.reversed().there(made.there(here)) == pytest.approx(here, abs=0.1)
    assert made.zoom(here) * made.reversed().zoom(made.there(here)) == pytest.approx(1, abs=0.03)
