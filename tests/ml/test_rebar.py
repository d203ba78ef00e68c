import math
from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import shapely
from shapely import affinity

from ml import synthetic
from ml.errors import InputError
from ml.rebar import charts, scales, scoring
from ml.rebar.bar import natural_key, summarise
from ml.rebar.edges import refine
from ml.rebar.ends import EndFinder
from ml.rebar.outlining import trace
from ml.rebar.section import Figures, measure, outline_of
from ml.rebar.steel import Grade, Size
from ml.rebar.synthetic.trial import trial
from ml.rebar.views import CROP_PX, Place, Pyramid
from ml.scale import Scale
from ml.scale.marker import find_marker
from ml.shapes import filled
from tests.inspection.rebar.ends import MM_PER_PX, disc, drawn, ring_of, section_of
from tests.pictures import cracked

SIXTEEN, EXACT = Size.round(16), Scale(MM_PER_PX, "given", 0)


@pytest.fixture(scope="module")
def finder():
    return EndFinder()


def figures_of(steel, scale=EXACT, size=SIXTEEN, error=0):
    return measure(outline_of(steel), error, scale, size)


def test_the_worked_values():
    assert figures_of(section_of(170)).loss_percent == 15.45
    bar = summarise(
        [figures_of(section_of(area)) for area in (190, 180, 170, 150)], SIXTEEN, Grade.parse("B500B")
    )
    assert (bar.mean_loss_percent, bar.worst_loss_percent, bar.non_uniformity) == (14.21, 25.40, 1.15)
    assert (bar.yield_force_kn, bar.nominal_yield_force_kn) == (75, 100.53)


def test_without_a_scale_or_a_size_there_is_no_loss():
    assert figures_of(disc(0, 0, 80), None) == Figures(pytest.approx(math.pi * 80**2, rel=1e-3))
    sizeless = figures_of(disc(0, 0, 80), size=None)
    assert (sizeless.equivalent_diameter_mm, sizeless.loss_percent, sizeless.deepest_pit_mm) == (
        16,
        None,
        None,
    )
    assert summarise([sizeless], None, None).worst_loss_percent is None


def test_an_area_has_twice_the_error_of_its_scale():
    figures = figures_of(section_of(170), Scale(MM_PER_PX, "given", 0.02), error=0.03)
    assert figures.area_error_mm2 == 8.5
    assert figures.loss_error_percent == pytest.approx(100 * 8.5 / 201.06, abs=0.01)


@pytest.mark.parametrize(("degrees", "depth_mm"), [(0, 1), (90, 3), (215, 6), (300, 9)])
def test_a_pit_is_measured_from_the_bar_as_it_was_rolled(degrees, depth_mm):
    ribbed = disc(0, 0, 80) | shapely.box(-90, -6, 90, 6)
    steel = affinity.rotate(ribbed - disc(0, -80 - 70 + 10 * depth_mm, 70), degrees, (0, 0))
    figures = figures_of(affinity.translate(steel, 500, 300))
    assert figures.deepest_pit_mm == pytest.approx(depth_mm, abs=0.1)
    assert abs((figures.deepest_pit_degrees - degrees + 180) % 360 - 180) <= (3 if depth_mm < 8 else 8)
    if depth_mm < 8:
        assert figures.least_diameter_mm == pytest.approx(16 - depth_mm, abs=0.1)
        assert figures.radial_loss_mm[round(degrees / 3)] == pytest.approx(depth_mm, abs=0.1)
        assert figures.radial_loss_mm[(round(degrees / 3) + 60) % 120] == pytest.approx(0, abs=0.1)


def test_even_loss_and_an_enclosed_pit():
    even = figures_of(disc(0, 0, 70))
    assert (even.deepest_pit_mm, even.least_diameter_mm) == pytest.approx((1, 14), abs=0.03)
    holed = figures_of(disc(0, 0, 80) - disc(55, 0, 15))
    assert holed.area_mm2 == pytest.approx(math.pi * (64 - 2.25), abs=0.1)
    assert (holed.deepest_pit_mm, holed.radial_loss_mm[30]) == pytest.approx((4, 3), abs=0.05)


@pytest.mark.parametrize(("radius", "cause"), [(100, "far above"), (10, "tiny part")])
def test_an_impossible_area_gets_no_number(radius, cause):
    with pytest.raises(InputError, match=cause):
        figures_of(disc(0, 0, radius))


@pytest.mark.parametrize(
    ("spellings", "name", "diameter_mm", "area_mm2"),
    [
        (["16", "16mm", " 16,0 MM", "Ø16", "T16", "h 16", "φ16"], "16 mm", 16, 201.06),
        (["#5", "# 5", "No. 5", "no5"], "#5", 15.875, 200.0),
        (["#11"], "#11", 35.814, 1006.45),
        (['5/8"', "0.625 in", ",625 inch"], "0.625 in", 15.875, 197.93),
        (["1 1/8 in", "1-1/8\u201d"], "1.125 in", 28.575, 641.3),
    ],
)
def test_sizes_as_they_are_written(spellings, name, diameter_mm, area_mm2):
    for size in map(Size.parse, [*spellings, name]):
        assert (size.name, round(size.diameter_mm, 3), round(size.area_mm2, 2)) == (
            name,
            diameter_mm,
            area_mm2,
        )


@pytest.mark.parametrize("typed", ["", "0", "-16", "160", "#16", "5/0 in", "1/2", "nan", "16 cm", "15M"])
def test_other_sizes_are_refused(typed):
    with pytest.raises(InputError):
        Size.parse(typed)


def test_grades_as_they_are_written():
    strengths = {
        "b500b": 500,
        "HRB400E": 400,
        "Grade 60": 414,
        "A615 Gr. 40": 276,
        "grade 420": 420,
        "60ksi": 414,
        "60,000 psi": 414,
        "ASTM A615, Grade 60": 414,
        "A706-80": 552,
        "Grade 500E": 500,
        "400W": 400,
    }
    for typed, mpa in (strengths | {"460 N/mm²": 460, "250": 250, "Fe 415": 415}).items():
        assert round(Grade.parse(typed).yield_mpa) == mpa
        assert Grade.parse(Grade.parse(typed).name) == Grade.parse(typed)
    for typed in ("60", "A615", "mild", "Grade 70"):
        with pytest.raises(InputError, match="Enter a grade"):
            Grade.parse(typed)


def test_pictures_are_ordered_as_people_number_them():
    assert sorted(["Cut10.jpg", "cut2.jpg", "1.jpg"], key=natural_key) == ["1.jpg", "cut2.jpg", "Cut10.jpg"]


def test_the_area_is_right_whatever_share_of_the_frame_the_end_spans(finder):
    scores = []
    for percent in (10, 25, 50, 90):
        end = trial(np.random.default_rng([1, percent]), scoring.TRIAL_SIZE, percent / 100)
        (answer,) = scoring.method_of(finder)(end.pixels)
        scores.append(scoring.score([answer], end.steel))
    figures = scoring.summary(scores)
    assert figures["within_2_percent"] == 4
    assert figures["mean_iou"] > 0.97


def test_the_edge_is_refined_in_the_pictures_own_pixels():
    steel = disc(300, 300, 250)
    for wrong_px in (-4, 4):
        rough = np.array(ring_of(shapely.orient_polygons(steel.buffer(wrong_px))))
        assert filled([refine(drawn([steel], (600, 600)), rough, 4)]).area == pytest.approx(
            steel.area, rel=0.004
        )


@pytest.mark.parametrize(("logit", "pits"), [(-1, 0), (-8, 1)])
def test_a_hole_counts_only_where_the_network_is_sure_of_it(logit, pits):
    rows, columns = np.indices((CROP_PX, CROP_PX)) - (CROP_PX - 1) / 2
    radii = np.hypot(rows, columns)
    logits = np.where(radii < 6, logit, 3 * (67 - radii))
    engine = SimpleNamespace(logits=lambda _: np.array([logits, logits], np.float32))
    found = trace(engine, Pyramid(drawn([])), Place(np.array([160, 120]), 160))
    assert len(found.rings) == 1 + pits


def test_the_slices_of_a_scan_come_row_by_row_and_one_that_is_cut_off_keeps_its_place(finder):
    centres = [(130, 125), (350, 105), (570, 130), (130, 340), (350, 350), (660, 340)]
    ends = finder.find(drawn([disc(x, y, 80) for x, y in centres], (700, 470))).ends
    assert [
        filled(end.outline).contains(shapely.Point(at)) for end, at in zip(ends, centres, strict=True)
    ] == [True] * 6
    assert [end.problem[:18] for end in ends] == [""] * 5 + ["The bar is cut off"]


def test_a_slice_that_is_nearly_all_rust_is_not_passed_over(finder):
    pixels = drawn([disc(130, 125, 80), disc(570, 125, 80)], (700, 250), (245, 245, 242))
    pixels[shapely.contains_xy(disc(350, 125, 78), *np.indices(pixels.shape[:2])[::-1])] = 110, 56, 30
    assert [bool(end.problem) for end in finder.find(pixels).ends] == [False, True, False]


def test_neighbours_at_the_edges_of_a_photo_are_left_out_and_named(finder):
    found = finder.find(drawn([disc(20, 120, 80), disc(210, 120, 80)]))
    assert [round(filled(end.outline).centroid.x) for end in found.ends] == [210]
    assert "cuts off" in found.note


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (drawn([]), "No cut end"),
        (cracked(), "No cut end"),
        (np.full((300, 400, 3), 170, np.uint8), "No cut end"),
        (np.zeros((1, 1, 3), np.uint8), "No cut end"),
        (np.zeros((3, 5000, 3), np.uint8), "No cut end"),
        (drawn([disc(74, 120, 80)]), "cut off"),
        (drawn([disc(160, 230, 80)]), "cut off"),
        (drawn([disc(160, 120, 135)]), "cut off"),
    ],
)
def test_a_picture_with_no_whole_end_names_the_cause(finder, pixels, cause):
    with pytest.raises(InputError, match=cause):
        finder.find(pixels)


def camera_at(height_mm, degrees, focal_px, size):
    """From millimetres on a plane that lies this far below the camera, to pixels."""
    turn = cv2.Rodrigues(np.radians([degrees, 0.0, 0]))[0]
    lens = np.array([[focal_px, 0, size[0] / 2], [0, focal_px, size[1] / 2], [0, 0, 1]])
    return (
        lens
        @ turn
        @ np.array([[1, 0, -90], [0, 1, 250 * math.tan(math.radians(degrees)) - 55], [0, 0, height_mm]])
    )


def test_a_marker_corrects_tilt_and_the_height_of_the_face(finder):
    size, focal_px, steel = (
        (1400, 1000),
        1700,
        affinity.scale(section_of(170, 900, 550), 0.1, 0.1, origin=(0, 0)),
    )
    to_photo = camera_at(240, 25, focal_px, size)  # The face is 10 mm above the card.
    seen = shapely.transform(steel, lambda points: cv2.perspectiveTransform(points[None], to_photo)[0])
    card = synthetic.with_marker_card(drawn([], size), camera_at(250, 25, focal_px, size))
    end = drawn([seen], size, (238, 238, 238))
    left, top, right, bottom = map(int, seen.buffer(25).bounds)
    card[top:bottom, left:right] = end[top:bottom, left:right]

    (found,), marker = finder.find(card).ends, find_marker(card)
    assert measure(found.outline, 0, marker, SIXTEEN).area_mm2 == pytest.approx(
        170 * (250 / 240) ** 2, rel=0.015
    )
    figures = measure(found.outline, 0, scales.at_the_face(marker, 10, focal_px, size), SIXTEEN)
    true = figures_of(section_of(170))
    assert figures.area_mm2 == pytest.approx(170, rel=0.015)
    assert figures.deepest_pit_mm == pytest.approx(true.deepest_pit_mm, abs=0.25)
    assert figures.deepest_pit_degrees == pytest.approx(90, abs=12)
    with pytest.raises(InputError, match="focal length"):
        scales.at_the_face(marker, 10, None, size)


def test_the_chart_breaks_at_a_cut_that_was_not_measured():
    cuts = [figures_of(section_of(area)) if area else None for area in (190, 180, None, 150)]
    svg = ElementTree.fromstring(charts.profile(cuts, [0, 20, 40, 60], "mm", 13.8, 12))
    words = [each.text for each in svg.iterfind("{*}text")]
    assert {"?", "Worst 25.4%", "Mean 13.8%", "Weighed 12.0%", "Position along the bar, mm"} <= set(words)
    (line,) = (each.get("d") for each in svg.iterfind("{*}path[@stroke-width='2']"))
    assert (line.count("M"), line.count("L")) == (2, 1)
    assert "Cut number" in charts.profile(cuts, [0, None, 40, 60], "mm", 13.8, None)
