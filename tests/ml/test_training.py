import json
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ml import synthetic
from ml.kinds import Kind
from ml.model import SHIPPED, Card
from ml.training import metrics
from ml.training.dataset import split, targets
from ml.training.recipe import load_recipe
from soffit.cli import main
from tests.pictures import crack_path, cracked, surface

RECIPE = """
network = "{network}"
steps = 2
batch = 2
crop_px = 64
learning_rate = 1e-5
seed = 0
start_share = 0.5
validation = ["site/2"]
sources = {{ site = {{ share = 1, zoom = [0.8, 1.2] }} }}
"""


def write_data(folder, network):
    for half, seeds in (("train", (0, 1, 2)), ("test", (3,))):
        for seed in seeds:
            path = crack_path((10, 20), (240, 230), seed)
            mask = (synthetic.coverage((256, 256), path, 6) > 0.5) * np.uint8(
                255 if network == "cracks" else 3
            )
            for kind, pixels in (("images", cracked(3, path, surface(256, 256, seed))), ("masks", mask)):
                (folder / "site" / half / kind).mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(folder / "site" / half / kind / f"{seed}.png")
    if network == "areas":
        (folder / "site" / "classes.txt").write_text("2 corrosion\n3 spalling\n")
    (folder / "recipe.toml").write_text(RECIPE.format(network=network))
    return str(folder / "recipe.toml")


def run(*arguments):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("network", ["cracks", "areas"])
def test_a_shipped_model_trains_on_and_is_then_usable(torch, tmp_path, network):
    recipe, out = write_data(tmp_path, network), tmp_path / "model"
    trained = run("train", recipe, "--data", tmp_path, "--out", out, "--start", SHIPPED / network)
    assert Card.read(SHIPPED / network).version != trained["version"] == Card.read(out).version
    assert not any(str(tmp_path).encode() in graph.read_bytes() for graph in out.glob("*.onnx"))

    run("analyze", tmp_path / "site" / "test" / "images", "--out", tmp_path / "out", "--model", out)
    assert trained["version"] in json.loads((tmp_path / "out" / "3.json").read_text())["model"]


def test_training_resumes_where_it_stopped(torch, tmp_path):
    from ml.networks.crack_net import CrackNet
    from ml.training.crops import CropSampler, prepare
    from ml.training.segmenting import fit

    recipe = load_recipe(write_data(tmp_path, "cracks"))
    sampler = CropSampler(prepare(split(tmp_path, recipe)[0], "cracks"), recipe)
    first, again = (
        fit(CrackNet(), sampler, tmp_path / "checkpoint.pt", torch.device("cpu")).state_dict()
        for _ in range(2)
    )
    assert all(torch.equal(first[name], again[name]) for name in first)


def test_a_teacher_labels_what_nobody_did(torch):
    from ml.networks.teacher import Teacher
    from ml.training.segmenting import TEACHER_SAY, taught

    teacher, pixels = Teacher(2, scenes=True).eval(), 255 * torch.rand(2, 3, 32, 64)
    known = torch.zeros(2, 2, 32, 64)
    known[:, 0] = 1
    truth, everywhere = taught(teacher, pixels, torch.ones_like(known), known)
    answer = teacher(pixels).sigmoid()
    assert everywhere.all() and torch.allclose(truth[:, 1], answer[:, 1], atol=1e-5)
    assert torch.allclose(truth[:, 0], TEACHER_SAY * answer[:, 0] + 1 - TEACHER_SAY, atol=1e-5)


def test_a_recipe_builds_on_its_base():
    base, longer = load_recipe("cracks"), load_recipe("cracks-gpu")
    assert (longer.validation, longer.sources["uav75"]) == (base.validation, base.sources["uav75"])
    assert longer.for_teacher().batch < longer.batch > base.batch


def test_evaluate_scores_the_test_half(torch, tmp_path):
    write_data(tmp_path, "cracks")
    figures = run("evaluate", "cracks", "--data", tmp_path)["crack"]["site"]
    assert figures["images"] == 1
    assert figures["cliou"] > 0.9


def test_validation_and_test_pictures_stay_out_of_training(tmp_path):
    training, validation = split(tmp_path, load_recipe(write_data(tmp_path, "cracks")))
    assert [[picture.image.stem for picture in part] for part in (training, validation)] == [
        ["0", "1"],
        ["2"],
    ]


def test_an_unlabelled_kind_is_unknown_and_not_background():
    truth, known = targets(
        np.uint8([[0, 3, 255]]), frozenset([Kind.SPALLING]), (Kind.CORROSION, Kind.SPALLING)
    )
    assert truth[1].tolist() == [[False, True, False]]
    assert known.tolist() == [[[False, False, False]], [[True, True, False]]]


@pytest.mark.parametrize(("shift_px", "cliou"), [(4, 1.0), (5, 0.0)])
def test_centre_lines_match_within_four_pixels(shift_px, cliou):
    truth = np.zeros((40, 100), bool)
    truth[10, 5:95] = True
    counts = Counter(metrics.line_overlap(truth, np.roll(truth, shift_px, axis=0)))
    assert metrics.summarise(counts)["cliou"] == cliou
