import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ml import shapes, synthetic
from ml.errors import InputError
from ml.kinds import Kind
from ml.scale.sources import given
from ml.tracking.alignment import Alignment
from ml.tracking.comparing import compare
from ml.tracking.features import Catalogue, describe
from ml.tracking.inheriting import inherit
from ml.tracking.registering import NotTheSamePlace, register, register_by_hand
from soffit.cli import main
from tests.pictures import as_photo, encode, surface
from tests.revisits import SIZE, again, viewpoint, wall

WHOLE, PLACES = (1, 3), np.mgrid[250:600:50, 200:450:50].reshape(2, -1).T.astype(float)


def aligned(before, after):
    before, after = as_photo(before), as_photo(after)
    return before, after, register(before, after, describe(before), describe(after))


@pytest.fixture
def changes(analyser):
    def between(before, after, hide_earlier=False, hide_later=False):
        before, after, alignment = aligned(before, after)
        earlier = [] if hide_earlier else analyser.analyse(before).findings
        later = [] if hide_later else analyser.analyse(after).findings
        return [each.change for each in compare(before, after, earlier, later, alignment)]

    return between


@pytest.mark.parametrize("year", [1, 2])
def test_alignment_is_within_a_pixel_both_ways_and_survives_storage(year):
    alignment = Alignment.from_json(json.loads(json.dumps(aligned(wall(), again(wall(), year))[2].as_json())))
    seen = viewpoint(year).seen(PLACES)
    assert np.abs(alignment.there(PLACES) - seen).max() < 1
    assert np.abs(alignment.reversed().there(seen) - PLACES).max() < 1


@pytest.mark.parametrize("px_per_mm", [1.5, 3])
def test_the_same_card_on_two_walls_is_no_match(px_per_mm):
    placement = np.array([[px_per_mm, 0, 60], [0, px_per_mm, 90], [0, 0, 1]])
    first, second = (synthetic.with_marker_card(wall(seed), placement) for seed in (0, 1))
    with pytest.raises(NotTheSamePlace, match="Some landmarks match"):
        aligned(first, again(second, 1))


def test_a_card_that_fills_most_of_a_small_overlap_is_no_match():
    first, second = wall(0).copy(), wall(1).copy()
    first[30:380, 30:380] = second[190:540, 400:750] = surface(350, 350, 2)
    with pytest.raises(NotTheSamePlace):
        aligned(first, second)


def test_a_card_that_has_moved_does_not_mislead():
    first, second = (
        synthetic.with_marker_card(wall(), np.array([[1.5, 0, left], [0, 1.5, 60], [0, 0, 1]]))
        for left in (40, 420)
    )
    assert np.abs(aligned(first, second)[2].there(PLACES) - PLACES).max() < 1


def test_a_blank_picture_matches_nothing():
    with pytest.raises(NotTheSamePlace, match="too few landmarks"):
        aligned(wall(), np.full((300, 300, 3), 128, np.uint8))


def test_the_catalogue_ranks_the_same_wall_first():
    catalogue = Catalogue([describe(as_photo(surface(300, 400, seed))).largest for seed in range(8)])
    assert catalogue.ranked(describe(as_photo(np.rot90(surface(300, 400, 5)))))[0] == 5


def test_points_by_hand_are_refined_and_bad_ones_refused():
    before, after = as_photo(wall()), as_photo(again(wall(), 1))
    corners = np.array([[250, 150], [600, 170], [580, 450], [230, 430]], float)
    rough = np.hstack([corners, viewpoint(1).seen(corners) + np.array([[2, -1], [-2, 1], [1, 2], [0, -2]])])
    assert np.abs(register_by_hand(before, after, rough).there(PLACES) - viewpoint(1).seen(PLACES)).max() < 1
    for bad in (
        rough[:3],
        np.hstack([corners, corners[[0, 2, 1, 3]]]),
        np.repeat([[1, 1, 1, 1]], 4, 0) * [[1], [2], [3], [4]],
    ):
        with pytest.raises(InputError, match="points"):
            register_by_hand(before, after, bad)


def test_an_inherited_scale_gives_the_same_millimetres():
    scale = inherit(given(0.2), aligned(wall(), again(wall(), 2))[2].reversed(), SIZE)
    ends = scale.to_mm(viewpoint(2).seen(np.array([[200.0, 200], [600, 500]])))
    assert np.linalg.norm(ends[0] - ends[1]) == pytest.approx(100, rel=0.01)
    assert 0.05 < scale.relative_error < 0.07


@pytest.mark.parametrize("year", [1, 2, 3])
def test_a_new_viewpoint_is_no_change(changes, year):
    both = wall(upper=WHOLE, lower=(1, 2))
    assert [each.status for each in changes(both, again(both, year))] == ["unchanged"] * 2


@pytest.mark.parametrize("hidden", [{}, {"hide_later": True}, {"hide_earlier": True}])
def test_a_longer_crack_has_grown_whichever_photo_the_model_missed_it_in(changes, hidden):
    (change,) = changes(wall(lower=(0.8, 3)), again(wall(lower=WHOLE), 1), **hidden)
    assert (change.status, change.needs_confirming) == ("grown", "hide_later" in hidden)
    assert change.size_change == pytest.approx(100, abs=change.size_error + 10)


def test_width_alone_needs_confirming(changes):
    (change,) = changes(wall(upper=WHOLE), again(wall(upper=(1, 4.5)), 2))
    assert (change.status, change.needs_confirming) == ("grown", True)
    assert change.width_change == pytest.approx(1.5, abs=change.width_error)


def test_a_hairline_that_opens_is_wider_and_no_longer(changes):
    (change,) = changes(wall(upper=(1, 0.7)), again(wall(upper=(1, 5)), 2))
    assert (change.status, change.is_larger) == ("grown", False)


def test_a_crack_that_the_model_missed_is_not_new_and_one_that_was_absent_is(changes):
    found = changes(wall(upper=WHOLE), again(wall(upper=WHOLE, lower=WHOLE), 1), hide_earlier=True)
    assert sorted(each.status for each in found) == ["new", "unchanged"]


def test_a_hidden_crack_is_neither_repaired_nor_new(changes):
    covered = wall(upper=WHOLE).copy()
    covered[60:290, 120:700] = surface(230, 580, 9) // 2
    assert [each.status for each in changes(wall(upper=WHOLE), again(covered, 1))] == ["not_seen"]
    assert changes(covered, again(wall(upper=WHOLE), 1)) == [None]


def test_a_vanished_crack_is_repaired_unless_the_photo_is_blurred(changes):
    (change,) = changes(wall(upper=WHOLE), again(wall(), 1))
    assert (change.status, change.needs_confirming) == ("repaired", True)
    soft = cv2.GaussianBlur(wall(), (0, 0), 3)
    assert [each.status for each in changes(wall(upper=WHOLE), soft)] == ["not_seen"]


def test_the_edge_of_a_shadow_does_not_carry_a_crack_on(changes):
    shaded = wall(upper=(0.6, 3)).copy()
    shaded[:168, 440:] = shaded[:168, 440:] * 0.55
    assert [each.status for each in changes(wall(upper=(0.6, 3)), shaded)] == ["unchanged"]


def rusted(radius):
    patch = cv2.circle(np.zeros(SIZE[::-1], np.uint8), (400, 300), radius, 1, -1) > 0
    return np.where(patch[..., None], surface(*SIZE[::-1], 4) * np.array([0.85, 0.45, 0.25]), wall()).astype(
        np.uint8
    )


@pytest.mark.parametrize(("radius", "status"), [(80, "unchanged"), (90, "grown")])
def test_corrosion_is_judged_by_its_pixels_and_not_its_outline(radius, status):
    before, after, alignment = aligned(rusted(80), again(rusted(radius), 3))
    ring = np.column_stack([np.cos(turn := np.linspace(0, 6.2, 40)), np.sin(turn)])
    earlier, later = (
        shapes.measure(Kind.CORROSION, shapes.filled([outline]), SIZE, None, [], is_drawn=False)
        for outline in (ring * 70 + (400, 300), viewpoint(3).seen(ring * 105 + (400, 300)))
    )
    (defect,) = compare(before, after, [earlier], [later], alignment)
    assert defect.change.status == status
    assert defect.change.size_change == pytest.approx(np.pi * (radius**2 - 80**2), abs=1500)


def run(tmp_path, before, after, *options):
    for name, content in (("a.jpg", before), ("b.jpg", after)):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else encode(content))
    return CliRunner().invoke(
        main, ["compare", str(tmp_path / "a.jpg"), str(tmp_path / "b.jpg"), *map(str, options)]
    )


def test_the_command_prints_changes_and_draws_them(tmp_path):
    picture = tmp_path / "out" / "both.png"
    result = run(
        tmp_path, wall(upper=(0.8, 3)), again(wall(upper=WHOLE), 1), "--mm-per-px", 0.5, "--picture", picture
    )
    answer = json.loads(result.stdout)
    (change,) = answer["changes"]
    assert (result.exit_code, answer["same_place"], change["status"]) == (0, True, "grown")
    assert change["length_change_mm"] == pytest.approx(change["length_change_px"] / 2, abs=0.01)
    assert abs(change["width_change_px"]) < change["width_error_px"]
    ringed = (np.asarray(Image.open(picture)) == (255, 0, 200)).all(axis=2)
    assert np.nonzero(ringed)[1].min() > 0.6 * ringed.shape[1]


def test_the_command_tells_another_place_from_a_bad_file(tmp_path):
    other = run(tmp_path, wall(upper=WHOLE), wall(1, upper=WHOLE))
    assert (other.exit_code, json.loads(other.stdout)["same_place"], json.loads(other.stdout)["changes"]) == (
        0,
        False,
        [],
    )
    bad = run(tmp_path, wall(), b"Pier 3")
    assert (bad.exit_code, bad.stdout) == (1, "") and "b.jpg: The file is not a readable" in bad.stderr
    assert run(tmp_path, wall(), wall(), "--picture", tmp_path / "a.jpg").exit_code == 2
