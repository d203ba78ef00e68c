"""A detector such as SSD only boxes a crack. Nothing may make a length, a width or an area of that."""

import csv
import io

import pytest

from inspection import analysing
from inspection.models import Change, Finding, Survey
from ml import finding as measured
from ml.kinds import Kind
from ml.scale import Scale
from tests.inspection.signing import text_of

SIZES = ("length_px", "max_width_px", "length_mm", "max_width_mm", "spacing_mm")


@pytest.fixture
def box(analyser, monkeypatch):
    """Moves the box that the analysis gives in place of the shipped model's crack."""
    analyse, edges = analyser.analyse, [50, 60, 590, 410]

    def boxed(photo):
        left, top, right, bottom = edges
        ring = [[left, top], [right, top], [right, bottom], [left, bottom]]
        result = analyse(photo)
        result.findings[:] = [
            measured.Finding(Kind.CRACK, 0.8, [*edges], (right - left) * (bottom - top), [ring])
        ]
        return result

    monkeypatch.setattr(analysing.load_analyser(), "analyse", boxed)
    return edges


def edit(client, action, findings, **fields):
    fields |= {"action": action, "findings": [{"id": each.pk} for each in findings]}
    return client.post("/api/v1/edits/", fields, format="json")


def test_pages_exports_and_the_report_give_it_no_size(cast, inspector, upload, work, box):
    earlier = Survey.objects.create(structure=cast.structure, date="2025-05-04")
    scale = Scale(0.2, "given", 0.01)
    upload(survey=earlier, scale=scale)
    photo = upload(scale=scale)
    work()
    finding = photo.findings.get()
    assert finding.rated.state is None and "Only a box marks it" in finding.rated.reason
    assert Change.objects.get(survey=cast.survey).status == ""  # Neither unchanged, nor unseen.
    assert "box only" in inspector.get(photo.get_absolute_url()).text
    for row in (finding.defect, cast.survey, cast.structure):
        assert inspector.get(row.get_absolute_url()).status_code == 200
    survey = f"/api/v1/surveys/{cast.survey.pk}"
    (row,) = csv.DictReader(
        io.StringIO(inspector.get(f"{survey}/findings.csv").getvalue().decode("utf-8-sig"))
    )
    assert not any(row[name] for name in (*SIZES, "area_mm2", "area_px", "state"))
    assert b"LWPOLYLINE" in inspector.get(f"{survey}/findings.dxf").getvalue()
    report = text_of(inspector.get(f"{survey}/report.pdf").getvalue())
    assert "C-001" in report and "Widest crack:" not in report and "cm²" not in report


def test_it_is_still_a_box_after_an_edit_and_a_new_analysis(cast, inspector, upload, work, box):
    photo = upload()
    work()
    assert edit(inspector, "split", photo.findings.all(), points=[[200, 0], [200, 479]]).status_code == 201
    assert edit(inspector, "merge", photo.findings.all()).status_code == 201
    cut = [[150, 0], [150, 200], [0, 200], [0, 0]]
    assert edit(inspector, "cut", Finding.objects.live(), points=cut).status_code == 201
    box[:] = [0, 380, 640, 480]
    analysing.analyse_again(cast.survey, cast.inspector)
    work()
    assert [*Finding.objects.live().values_list("kind", *SIZES)] == [("crack", *[None] * len(SIZES))] * 2

    drawn = {"action": "draw", "photo": photo.pk, "kind": "crack", "points": [[60, 80], [580, 400]]}
    assert inspector.post("/api/v1/edits/", drawn, format="json").status_code == 201
    assert "Reject the box instead" in edit(inspector, "merge", Finding.objects.live()).data["detail"]
