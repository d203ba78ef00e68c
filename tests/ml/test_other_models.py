"""Any method learns from an owner's own labels, and its answers flow into the same findings."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from ml import synthetic
from ml.analysis import Analyser
from ml.card import Card, Rule
from ml.engines import Engine
from ml.errors import InputError
from ml.kinds import Kind
from ml.measuring.regions import split as regions_of
from ml.pavement.area import RoadArea
from ml.pavement.classifier import Classifier
from ml.training.dataset import fitted_to, split
from ml.training.recipe import load_recipe
from tests.drives import asphalt
from tests.ml.test_training import run
from tests.pictures import as_photo, crack_path, cracked, surface


def write_labelme(folder, names, label="crack", shape_type="polygon"):
    folder.mkdir(exist_ok=True)
    for seed, name in enumerate(names):
        path = crack_path((10, 20), (240, 230), seed)
        Image.fromarray(cracked(3, path, surface(256, 256, seed))).save(folder / f"{name}.png")
        mask = (synthetic.coverage((256, 256), path, 7) > 0.5).view(np.uint8)
        ring = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0].reshape(-1, 2)
        points = ring if shape_type == "polygon" else np.array([ring.min(axis=0), ring.max(axis=0)])
        shapes = [{"label": label, "shape_type": shape_type, "points": points.tolist()}]
        content = {"shapes": shapes, "imagePath": f"{name}.png", "imageWidth": 256, "imageHeight": 256}
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


class Fixed(Engine):
    def __init__(self, answer):
        self.answer, self.seen = answer, []

    def logits(self, pixels):
        self.seen.append(pixels.shape)
        return self.answer(pixels).astype(np.float32)


def folder_with(tmp_path, monkeypatch, card, engine):
    card.write(tmp_path)
    real = Card.engine
    monkeypatch.setattr(Card, "engine", lambda own, *rest: engine if own == card else real(own, *rest))
    return tmp_path


@pytest.mark.parametrize("name", ["canny", "sobel", "prewitt", "otsu", "adaptive"])
def test_a_filter_is_trained_scored_and_used_as_a_network_is(torch, tmp_path, name):
    data, model = write_labelme(tmp_path / "data", ["deck", "pier", "wall"]), tmp_path / "model"
    version = run("train", name, "--data", data, "--out", model)["version"]
    figures = run("evaluate", model, "--data", data)["crack"]
    assert figures["all"]["cliou"] > 0.8 and figures["boxes"]["ap50"] > 0.9
    assert np.sum(figures["all"]["confusion"]) == 3 * 256**2
    run("analyze", data / "deck.png", "--out", tmp_path / "out", "--model", model)
    result = json.loads((tmp_path / "out" / "deck.json").read_text())
    assert version in result["model"]
    assert result["findings"][0]["mean_width_px"] == pytest.approx(3, abs=0.5)


def test_a_published_network_trains_on_polygons_and_leaves_a_loss_curve(torch, tmp_path, monkeypatch):
    monkeypatch.setattr("ml.networks.fcn.DENSE_WIDTH", 8)
    data, model = write_labelme(tmp_path / "data", ["deck", "pier"]), tmp_path / "model"
    small = ["--set", "pretrained=false", "--set", "crop_px=32", "--set", "batch=1", "--set", "uses=2"]
    run("train", "fcn", "--data", data, "--out", model, "--steps", 2, *small)
    assert len((model / "losses.csv").read_text().splitlines()) == 3 and (model / "losses.svg").exists()
    on_onnx, on_pytorch = (
        Card.read(model).engine(model, each).logits(cracked()[:64, :96]) for each in (None, "cpu")
    )
    np.testing.assert_allclose(on_onnx, on_pytorch, atol=1e-3)


def test_copies_of_one_photo_stay_on_one_side(tmp_path):
    names = [f"{photo}_jpg.rf.{copy * 32}" for photo in ("deck", "pier", "wall") for copy in "ab"]
    sides = split(write_labelme(tmp_path, names), load_recipe("m-unet"))
    training, validation = ({each.image.stem.partition("_")[0] for each in side} for side in sides)
    assert len(training) == 2 and len(validation) == 1 and not training & validation


def test_the_labels_decide_what_is_learnt(tmp_path):
    def fitted(name, label, shape_type="polygon"):
        data = write_labelme(tmp_path / (label + shape_type), ["deck", "pier"], label, shape_type)
        return fitted_to(load_recipe(name), split(data, load_recipe(name))[0])

    assert [fitted("unet", label).task for label in ("crack", "rust")] == ["cracks", "areas"]
    assert fitted("ssd", "crack", "rectangle").whole and not fitted("ssd", "crack").whole
    with pytest.raises(InputError, match="Only ssd learns boxes"):
        fitted("m-unet", "crack", "rectangle")
    with pytest.raises(InputError, match="label corrosion, which cracks does not learn"):
        fitted("cracks", "rust")


def test_marked_steel_becomes_scenes_of_the_size_that_is_measured(tmp_path):
    from ml.rebar.labelled import scenes_from, steel_in

    mask = cv2.circle(np.zeros((500, 700), np.uint8), (420, 260), 110, 255, -1)
    for kind in ("images", "masks"):
        (tmp_path / kind).mkdir()
        Image.fromarray(mask).save(tmp_path / kind / "a.png")
    (tmp_path / "classes.txt").write_text("steel\n")
    draw, rng = scenes_from(steel_in([tmp_path])), np.random.default_rng(0)
    for scene in (each for each in (draw(rng) for _ in range(8)) if each.has_subject_view):
        cores, steel = (scene.labels > 127).transpose(2, 0, 1)
        assert (steel != (scene.pixels[..., 0] > 127)).mean() < 0.01
        assert 0.2 < steel.mean() < 0.7 and cores.sum() / steel.sum() == pytest.approx(0.3, abs=0.04)


def test_a_box_is_a_finding_with_no_length_or_width(tmp_path, monkeypatch):
    def box(pixels):
        return np.pad(np.full((1, 60, 100), 3), ((0, 0), (40, 92), (50, 42)), constant_values=-8)

    card = Card("ssd", "ssd-1", {"crack": Rule(0.5, [0, 1, 0], 0.5)})
    analyser = Analyser(models=[folder_with(tmp_path, monkeypatch, card, Fixed(box))])
    (finding,) = analyser.analyse(as_photo(surface(192, 192))).findings
    assert (finding.kind, finding.box, finding.confidence) == (Kind.CRACK, [50, 40, 150, 100], 0.95)
    assert finding.length_px is finding.max_width_px is None


def test_a_model_of_rust_alone_leaves_spalls_to_the_shipped_one(tmp_path, monkeypatch):
    card = Card("m-unet", "m-unet-1", {"corrosion": Rule(0.5, [0, 1, 0], 0.5)}, task="areas")
    everywhere = Fixed(lambda pixels: np.full((2, *pixels.shape[:2]), 4))
    result = Analyser(models=[folder_with(tmp_path, monkeypatch, card, everywhere)]).analyse(
        as_photo(surface())
    )
    assert [finding.kind for finding in result.findings] == [Kind.CORROSION]
    assert Kind.SPALLING in result.looked_for


def test_googlenet_types_the_road_that_the_shipped_network_finds(tmp_path, monkeypatch):
    says_block = Fixed(lambda pixels: np.reshape([0, 0, 6, 0, 0], (5, 1, 1)))
    classifier = Classifier(folder_with(tmp_path, monkeypatch, Card("googlenet", "googlenet-1"), says_block))
    assert classifier.classify(asphalt("normal", 0), RoadArea.whole()).kind == "block"
    assert set(says_block.seen) == {(224, 224, 3)}


@pytest.mark.parametrize(
    "card",
    [
        "[]",
        '{"network": "os:system", "version": "1"}',
        '{"network": "ssd", "version": "1", "task": "rebar"}',
        '{"network": "ssd", "version": "1", "rules": {"crack": {"threshold": 2}}}',
    ],
)
def test_a_wrong_card_is_refused(tmp_path, card):
    (tmp_path / "model.json").write_text(card)
    with pytest.raises(InputError, match=r"not a model folder|no network"):
        Analyser(models=[tmp_path])


def test_average_precision_counts_a_loose_match_only_at_half_overlap(torch):
    from ml.training.published_metrics import Matches

    def bar(left, right):
        mask = np.zeros((50, 200), bool)
        mask[10:20, left:right] = True
        return regions_of(mask)[0]

    matches = Matches()
    matches.add((50, 200), [bar(0, 50), bar(100, 200)], [(bar(0, 50), 0.9), (bar(100, 162), 0.8)])
    for of_masks in (False, True):
        figures = matches.precisions(of_masks=of_masks)
        assert figures == pytest.approx({"ap50": 1, "ap75": 0.505, "ap": 0.653, "recall": 1}, abs=0.001)
