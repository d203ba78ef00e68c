"""The published networks and the baselines. `test_other_models.py` has their way into findings."""

from itertools import repeat

import cv2
import numpy as np
import pytest

from ml.catalogue import FILTERS, METHODS
from ml.training.recipe import RECIPES, Recipe, load_recipe


def bars(torch, side):
    """Two pictures, each with one dark bar in another place."""
    truth = torch.zeros(2, 1, side, side)
    truth[0, :, : side // 2, side // 4 :] = 1
    truth[1, :, side // 4 :, : side // 2] = 1
    return 190 - 150 * truth + 10 * torch.randn(2, 3, side, side), truth


def overfitted(torch, network, loss, folder, steps, rate):
    from ml.training.loop import optimise

    def losses(run):
        return (loss() for _ in repeat(None))

    recipe = Recipe("cracks", steps, learning_rate=rate, optimiser="adam", decay="none")
    return optimise(network, losses, recipe, folder / "checkpoint.pt", torch.device("cpu"))


def iou(logits, truth):
    found, true = logits > 0, truth > 0
    return float((found & true).sum() / (found | true).sum())


@pytest.fixture
def build(torch, monkeypatch):
    from ml.networks import build

    monkeypatch.setattr(torch, "save", lambda state, path: path.touch())  # Up to 2 GB.
    monkeypatch.setattr("ml.training.loop.write_curve", lambda *_: None)
    torch.manual_seed(0)
    return build


@pytest.mark.parametrize(("name", "millions"), [("fcn", 57.8), ("unet", 31.0)])
def test_parameter_counts_are_the_papers(torch, build, name, millions):
    with torch.device("meta"):
        assert round(sum(each.numel() for each in build(name).parameters()) / 1e6, 1) == millions


@pytest.mark.parametrize(
    ("name", "steps", "rate"),
    [("m-unet", 30, 3e-2), ("unet", 5, 3e-3), ("segnet", 8, 3e-3), ("fcn", 14, 1e-3), ("fcn-8s", 14, 1e-3)],
)
def test_a_segmenter_overfits(torch, build, tmp_path, monkeypatch, name, steps, rate):
    from ml.training.segmenting import segmentation_loss

    monkeypatch.setattr("ml.networks.fcn.DENSE_WIDTH", 32)
    network, (pixels, truth) = build(name, "cracks"), bars(torch, 64 if name == "m-unet" else 32)

    def loss():
        return segmentation_loss(network(pixels), truth, torch.ones_like(truth), load_recipe(name).loss)

    assert iou(overfitted(torch, network, loss, tmp_path, steps, rate).train()(pixels), truth) > 0.7


@pytest.mark.parametrize("name", ["googlenet", "googlenet-plain"])
def test_a_classifier_overfits(torch, build, tmp_path, name):
    network, pixels, labels = build(name), bars(torch, 64)[0], torch.tensor([3, 1])
    before = network.loss(pixels, labels).item()
    trained = overfitted(torch, network, lambda: network.loss(pixels, labels), tmp_path, 8, 3e-4)
    assert trained.train().loss(pixels, labels) < before / 4


@pytest.mark.parametrize(("name", "steps", "rate"), [("ssd", 20, 1e-3), ("mask-rcnn", 18, 3e-4)])
def test_a_detector_overfits(torch, build, tmp_path, name, steps, rate):
    """Its backbone takes seconds, so it is run once, and the rest learns on what it gave."""
    from ml.training.segmenting import instances_in

    network, (pixels, truth) = build(name), bars(torch, 64)
    detector, instances = network.detector, [instances_in(each) for each in truth]
    features = detector.backbone.requires_grad_(False)(detector.transform(pixels)[0].tensors)
    spread = {
        level: torch.batch_norm(each, *[None] * 4, True, 0, 1e-9, False) for level, each in features.items()
    }
    detector.backbone.forward = lambda _: spread
    if name == "mask-rcnn":
        detector.roi_heads.fg_bg_sampler.batch_size_per_image = 8
        detector.rpn._post_nms_top_n = {"training": 12, "testing": 6}
    trained = overfitted(torch, network, lambda: network.loss(pixels, instances), tmp_path, steps, rate)
    with torch.no_grad():
        logits = trained(pixels)
    surest = logits == logits.amax((2, 3), keepdim=True)
    assert iou(surest & (logits > 0), truth) > 0.6


def test_the_mask_loss_weighs_cracks_by_their_rarity(torch):
    from ml.networks.mask_rcnn import balanced_loss

    truth = torch.tensor([1.0] + [0.0] * 20)
    assert balanced_loss(torch.zeros(21), truth) == pytest.approx(np.log(2) * (0.3 * 20 + 20) / 21)


def test_accumulated_parts_make_the_same_step_as_one_batch(torch, tmp_path):
    from ml.training.loop import optimise

    inputs, weights = torch.arange(8.0).reshape(8, 1) / 50, []
    for parts in (1, 4):
        torch.manual_seed(0)
        network = torch.nn.Linear(1, 1)

        def losses(run, network=network, parts=parts):
            return (network(inputs.chunk(parts)[each % parts]).square().mean() for each in run.batches)

        recipe = Recipe("unet", 3, learning_rate=0.1, parts=parts, optimiser="sgd")
        weights.append(optimise(network, losses, recipe, tmp_path / f"{parts}.pt", torch.device("cpu")).bias)
    assert torch.allclose(*weights)


def test_googlenets_view_does_not_depend_on_exposure():
    from ml.pavement.relief import equalised, mean_grey

    assert mean_grey(np.uint8([[[30, 60, 120]]])).item() == 70
    grey = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 100, (224, 224), np.uint8), (0, 0), 2)
    assert np.array_equal(equalised(grey), equalised(2 * grey + 20))


def test_every_method_has_a_recipe_of_its_name():
    assert {load_recipe(name).network for name in METHODS} == set(METHODS)
    assert all(load_recipe(name).levels for name in FILTERS)
    assert {load_recipe(path.stem).network for path in RECIPES.iterdir()} == set(METHODS)
