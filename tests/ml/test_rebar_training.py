import numpy as np
import pytest

from ml.errors import InputError
from ml.model import SHIPPED
from ml.rebar.ends import EndFinder
from ml.rebar.scoring import evaluate
from ml.rebar.synthetic.canvas import Canvas
from ml.rebar.synthetic.scenes import close_scene, draw, photograph, wide_scene
from ml.training.recipe import Recipe
from tests.inspection.rebar.ends import drawn, section_of
from tests.pictures import surface


def test_a_scene_is_labelled_where_its_steel_was_asked_for():
    for seed in range(10):
        canvas = Canvas(np.random.default_rng(seed), 128, [surface()])
        cores, steel = (draw(canvas, np.array([60, 70]), 80, alone=True)[1] > 127).transpose(2, 0, 1)
        rows, columns = np.nonzero(steel)
        assert 68 < max(np.ptp(rows), np.ptp(columns)) < 83
        assert (columns.mean(), rows.mean()) == pytest.approx((60, 70), abs=12)
        assert 0.25 < cores.sum() / steel.sum() < 0.45


def test_training_learns_and_resumes(torch, tmp_path):
    from ml.networks import build
    from ml.rebar.training import fit, train

    def scene(rng):
        return photograph(rng, (close_scene if rng.random() < 0.7 else wide_scene)(rng, [surface()]))

    network = build("rebar")
    before = network.head.weight.clone()
    first, again = (
        fit(each, scene, Recipe("rebar", batch=4), tmp_path / "saved.pt", "cpu")
        for each in (network, build("rebar"))
    )
    assert not torch.equal(first.head.weight, before)
    assert torch.equal(first.head.weight, again.head.weight)
    with pytest.raises(InputError, match="no backgrounds"):
        train(Recipe("rebar"), tmp_path, tmp_path / "out", "cpu")


def test_both_engines_find_the_same_outline(torch):
    pixels = drawn([section_of(170)])
    (onnx,), (pytorch,) = (EndFinder(device=device).find(pixels).ends for device in (None, "cpu"))
    assert np.mean(onnx.outline[0], axis=0) == pytest.approx(np.mean(pytorch.outline[0], axis=0), abs=3)
    assert onnx.error == pytest.approx(pytorch.error, abs=2e-4)


def test_evaluating_scores_the_synthetic_trials(tmp_path):
    scores = evaluate(SHIPPED / "rebar", tmp_path, None, count=2)
    assert scores["synthetic"]["within_2_percent"] == 2
    assert "real" not in scores
    with pytest.raises(InputError, match="not of rebar"):
        evaluate(SHIPPED / "areas", tmp_path, None)
