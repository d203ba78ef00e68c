import csv
import json

import pytest
from click.testing import CliRunner

from soffit.cli import main
from tests.inspection.rebar.ends import cut_off, empty_bench, pages_of, photo_of, scan_of


@pytest.fixture
def rebar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        return CliRunner().invoke(main, ["rebar", *files, *map(str, options)], catch_exceptions=False)

    return run


def test_it_prints_each_section_and_the_worst_loss(rebar, tmp_path):
    files = {f"cut{number}.jpg": photo_of(area) for number, area in ((10, 150), (1, 190), (2, 180), (3, 170))}
    run = rebar(
        files,
        "--mm-per-px",
        "0,1",
        "--nominal-mm",
        16,
        "--grade",
        "B500B",
        "--spacing-mm",
        20,
        "--out",
        "out",
    )
    result = json.loads(run.stdout)
    assert run.exit_code == 0
    assert [(each["photo"], each["position_mm"]) for each in result["sections"]][-2:] == [
        ("cut3.jpg", 40),
        ("cut10.jpg", 60),
    ]
    assert [each["area_px"] / 100 for each in result["sections"]] == pytest.approx(
        [190, 180, 170, 150], rel=0.01
    )
    assert result["sections"][2]["loss_percent"] == pytest.approx(15.45, abs=0.6)
    assert (result["worst_loss_percent"], result["yield_force_kn"]) == pytest.approx((25.4, 75), abs=0.6)
    with (tmp_path / "out" / "sections.csv").open(encoding="utf-8-sig") as table:
        assert [float(row["area_mm2"]) for row in csv.DictReader(table)] == [
            each["area_mm2"] for each in result["sections"]
        ]
    assert {"loss.svg", "4.polar.svg", "4-cut10.overlay.jpg"} <= {
        each.name for each in (tmp_path / "out").iterdir()
    }


def test_a_stated_resolution_must_be_confirmed(rebar):
    run = rebar({"scan.png": scan_of(190, 150)}, "--size", "#5")
    result = json.loads(run.stdout)
    assert [(each["area_mm2"], each["loss_percent"]) for each in result["sections"]] == [(None, None)] * 2
    assert (result["worst_loss_percent"], "--dpi 254" in run.stderr) == (None, True)
    confirmed = rebar({"scan.png": scan_of(190, 150)}, "--size", "#5", "--dpi", 254)
    assert json.loads(confirmed.stdout)["worst_loss_percent"] == pytest.approx(25, abs=0.6)


def test_bad_pictures_are_named_and_the_rest_are_measured(rebar):
    files = {
        "a.jpg": empty_bench(),
        "b.jpg": cut_off(),
        "c.jpg": b"",
        "d.jpg": photo_of(190),
        "e.jpg": photo_of(150),
        "f.tif": pages_of(150, 120),
    }
    run = rebar(files, "--mm-per-px", 0.1, "--nominal-mm", 14)
    result = json.loads(run.stdout)
    assert (run.exit_code, [each["cut"] for each in result["sections"]]) == (1, [5])
    causes = [
        "a.jpg: No cut end",
        "b.jpg: The bar is cut off",
        "c.jpg: The file is empty",
        "d.jpg: The area is far above",
        "f.tif: The file holds several pages",
    ]
    for refused, cause in zip(result["refused"], causes, strict=True):
        assert cause in run.stderr and cause in f"{refused['photo']}: {refused['reason']}"
        assert refused.keys() == {"photo", "cut", "position_mm", "reason"}


@pytest.mark.parametrize(
    "options",
    [
        ("--mm-per-px", 0),
        ("--mm-per-px", "nan"),
        ("--nominal-mm", 0),
        ("--dpi", "1,200"),
        ("--dpi", 72),
        ("--dpi", 600, "--mm-per-px", 1),
    ],
)
def test_a_bad_option_stops_it_before_any_work(rebar, options):
    run = rebar({"a.jpg": photo_of(190)}, *options)
    assert (run.exit_code > 0, run.stdout, "Error: " in run.stderr) == (True, "", True)
