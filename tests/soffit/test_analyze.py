import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from soffit.cli import main
from tests.pictures import bad_files, blurred, cracked, encode


@pytest.fixture
def analyze(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "pier.v2.JPG").write_bytes(encode(cracked()))

    def run(*options):
        arguments = ["analyze", tmp_path / "in", "--out", tmp_path / "out", *options]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


def written(tmp_path, name="pier.v2"):
    return json.loads((tmp_path / "out" / f"{name}.json").read_text())


def test_it_writes_json_mask_and_overlay(analyze, tmp_path):
    assert analyze("--mm-per-px", 0.2).exit_code == 0
    result = written(tmp_path)
    (crack,) = result["findings"]
    assert (result["photo"], result["width"], result["height"], result["taken_at"]) == (
        "pier.v2.JPG",
        640,
        480,
        None,
    )
    assert (result["scale"]["source"], result["quality"]["usable"]) == ("given", True)
    assert crack["mean_width_mm"] == pytest.approx(0.6, abs=0.06)
    assert crack["length_mm"] == pytest.approx(0.2 * crack["length_px"], abs=0.1)
    assert crack["width_error_mm"] > 0.2 * crack["width_error_px"]
    assert np.asarray(Image.open(tmp_path / "out" / "pier.v2.mask.png")).sum() == crack["area_px"]
    assert Image.open(tmp_path / "out" / "pier.v2.overlay.jpg").size == (640, 480)


def test_there_are_no_millimetres_without_a_scale(analyze, tmp_path):
    analyze("--no-overlay")
    result = written(tmp_path)
    assert result["scale"] is result["quality"]["finest_crack_mm"] is None
    assert {value for name, value in result["findings"][0].items() if "_mm" in name} == {None}
    assert not list((tmp_path / "out").glob("*.jpg"))


def test_bad_files_are_named_and_the_rest_are_done(analyze, tmp_path):
    for name, content, _ in bad_files():
        (tmp_path / "in" / name).write_bytes(content)
    (tmp_path / "in" / "soft.jpg").write_bytes(encode(blurred()))
    result = analyze(tmp_path / "missing.jpg")
    assert result.exit_code == 1
    assert json.loads(result.stdout) == {"analysed": 2, "unusable": 1, "failed": 5, "findings": 1}
    for name, _, reason in [*bad_files(), ("missing.jpg", b"", "No such file"), ("soft.jpg", b"", "blurred")]:
        assert any(name in line and reason in line for line in result.stderr.splitlines())


def test_an_earlier_result_does_not_stand_for_a_photo_that_now_fails(analyze, tmp_path):
    analyze()
    (tmp_path / "in" / "pier.v2.JPG").write_bytes(b"")
    analyze()
    assert not list((tmp_path / "out").iterdir())


def test_someone_elses_json_is_not_overwritten(analyze, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "pier.v2.json").write_text('{"shapes": []}')
    assert analyze().exit_code == 1
    assert written(tmp_path) == {"shapes": []}


def test_photos_with_one_name_keep_separate_results(analyze, tmp_path):
    (tmp_path / "in" / "span2").mkdir()
    (tmp_path / "in" / "span2" / "pier.v2.jpg").write_bytes(encode(cracked(8)))
    analyze()
    widths = [written(tmp_path, name)["findings"][0]["mean_width_px"] for name in ("pier.v2", "pier.v2-2")]
    assert widths == pytest.approx([3, 8], abs=0.5)


def test_given_masks_are_measured_instead(analyze, tmp_path):
    mask = np.zeros((480, 640), np.uint8)
    mask[10:30, 10:60] = 2
    Image.fromarray(mask).save(tmp_path / "pier.v2.png")
    analyze("--masks", tmp_path, "--two-points", 0, 0, 100, 0, 50)
    assert [(f["kind"], f["area_mm2"], f["confidence"]) for f in written(tmp_path)["findings"]] == [
        ("corrosion", 250, None)
    ]


@pytest.mark.parametrize(
    "options", [("--mm-per-px", "nan"), ("--mm-per-px", 1, "--distance-m", 2), ("--distance-m", 2)]
)
def test_a_scale_that_cannot_hold_writes_nothing(analyze, tmp_path, options):
    assert analyze(*options).exit_code != 0
    assert not list(tmp_path.glob("out/*"))


def test_it_loads_neither_django_nor_pytorch(analyze, tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "soffit",
        "analyze",
        tmp_path / "in",
        "--out",
        tmp_path,
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"django", "torch"} & {line.split("|")[-1].strip() for line in imports.splitlines()}
