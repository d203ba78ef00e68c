"""The road area, and frames added up into units."""

import numpy as np
import pytest

from ml.errors import InputError
from ml.pavement import damage
from ml.pavement.area import RoadArea
from ml.pavement.units import Sample, rolled_up, units

LANE = [[0.4, 0.5], [0.6, 0.5], [0.9, 1.0], [0.1, 1.0]]


def rated(kinds, area=None, **marks):
    """A frame every 5 m; the marks are on the first. None is a frame that was dropped."""
    samples = [
        Sample(2.5 + 5 * n, "increasing", kind, **({} if n else marks))
        for n, kind in enumerate(kinds)
        if kind
    ]
    return units(samples, area, 5, None)


def test_corners_may_come_in_any_order():
    assert RoadArea.checked([LANE[index] for index in (2, 0, 3, 1)]).corners == LANE


@pytest.mark.parametrize(
    "given",
    [
        ("x",),
        (LANE[:3],),
        ([[0, 0], [2, 0], [1, 1], [0, 1]],),
        ([[0, 0], [1, 0], [0.2, 0.2], [0, 1]],),
        (LANE, 3),
        (LANE, 3, 500),
    ],
)
def test_a_wrong_road_area_is_refused(given):
    with pytest.raises(InputError, match="road area"):
        RoadArea.checked(*given)


def test_cracks_are_measured_on_the_road_and_not_in_the_picture():
    far, near = [[0.4, 0.5], [0.6, 0.5]], [[0.1, 1.0], [0.9, 1.0]]
    area = RoadArea(LANE, 3.5, 10)
    assert damage.traced([{"lines": [far]}], area) == damage.traced([{"lines": [near]}], area) == (3.5, 0.7)
    assert damage.traced([{"lines": [near, [[0.5, 1.0], [0.5, 0.6]]]}], area) == (8.5, 8.75)


def test_only_the_road_area_is_kept():
    shown = RoadArea(LANE).only(np.full((100, 100, 3), 200, np.uint8))
    assert shown.shape == (50, 80, 3) and (shown[0, 0, 0], shown[25, 40, 0]) == (32, 200)


def test_the_index_is_that_of_jtg_5210():
    assert damage.index(2.973) == pytest.approx(76.50, abs=0.005)
    (unit,) = rated(
        ["transverse"] + ["normal"] * 19, RoadArea(LANE, 4, 10), traced_m=4, severity="light", pothole_m2=0.5
    )
    # Frames 10 m long and 5 m apart count half: 2 m x 0.2 m x 0.6, and the pothole, in 400 m2.
    assert unit.as_json()["index"] == {"standard": "JTG 5210", "dr_percent": 0.185, "pci": 92.5}
    assert (unit.as_json()["crack_length_m"], unit.level) == (2, "heavy")


def test_there_is_no_index_or_size_without_a_calibration():
    figures = rated(["alligator"] * 20, RoadArea(LANE))[0].as_json()
    assert [figures[name] for name in ("index", "crack_length_m", "cracked_area_m2")] == [None] * 3
    assert (figures["level"], figures["scope"]) == ("heavy", "cracking_only")


def test_a_cracked_frame_with_nothing_traced_does_not_count_as_sound():
    figures = rated(["block"] * 20, RoadArea(LANE, 4, 5))[0].as_json()
    assert (figures["cracked_area_m2"], figures["untraced_frames"]) == (200, 20)


def test_a_pothole_counts_in_a_frame_that_has_no_type():
    (unit,) = units([Sample(50, "increasing", "", pothole_m2=0.2)], RoadArea(LANE, 4, 5), 5, (0, 100))
    assert (unit.level, unit.as_json()["cracked_share"], unit.as_json()["index"]) == ("heavy", None, None)


def test_a_drive_that_starts_on_a_boundary_has_no_unit_behind_it():
    samples = [Sample(at_m, "decreasing", "normal") for at_m in range(200, -1, -5)]
    assert [(unit.start_m, unit.frames) for unit in units(samples, None, 5, (0, 400))] == [(0, 21), (100, 20)]


def test_gaps_are_not_surveyed_but_one_dropped_frame_is_no_gap():
    sound, bad = ["normal"], ["alligator"]
    found = rated(sound * 9 + [None] + sound * 14 + [None] * 48 + bad * 8 + sound * 14 + ["transverse"] * 6)
    assert [(unit.surveyed_m, unit.level) for unit in found] == [
        (100, "light"),
        (20, "not_rated"),
        (0, "not_rated"),
        (40, "heavy"),
        (100, "moderate"),
    ]
    (kilometre,) = rolled_up(found)
    assert kilometre.surveyed == [[0, 120], [360, 500]] and kilometre.share("alligator") == 8 / 51
