"""What pages, the map and the API say of a survey."""

from datetime import date, timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assets.models import ConditionSummary, Element, Structure
from inspection.models import Analysis, Calibration, Decision, Finding, Survey
from ml import synthetic
from ml.scale.sources import given
from tests.pictures import blurred, crack_path, cracked, surface


def pages(cast, photo):
    return ["/", *(row.get_absolute_url() for row in (cast.structure, cast.survey, photo))]


def test_a_sound_photo_reads_as_nothing_found(cast, upload, work, inspector):
    photo = upload(surface())
    work()
    assert all("Nothing found in 1 photo" in inspector.get(url).text for url in pages(cast, photo)[:3])
    assert ConditionSummary.objects.get().status == "clear"


@pytest.mark.parametrize(
    ("case", "words"), [("waiting", "aiting for analysis"), ("failed", "failed"), ("unusable", "ot usable")]
)
def test_no_other_photo_ever_does(cast, upload, work, inspector, case, words):
    photo = upload(blurred() if case == "unusable" else surface())
    if case == "failed":
        default_storage.delete(photo.file.name)
    if case != "waiting":
        work()
    for url in pages(cast, photo):
        page = inspector.get(url).text.split('class="legend"')[0]
        assert words in page and "Nothing found" not in page
    assert ConditionSummary.objects.get().status == "incomplete"
    assert inspector.get(f"/api/v1/photos/{photo.pk}/").data["outcome"]["status"] == case


def test_millimetres_follow_the_scale_with_no_new_analysis(cast, upload, work, inspector):
    photo = upload()
    work()

    def set_scale(**fields):
        assert inspector.post(f"/api/v1/photos/{photo.pk}/scale/", fields, format="json").status_code == 200
        assert ConditionSummary.objects.get().max_width_mm == Finding.objects.get().max_width_mm
        return Finding.objects.get().mean_width_mm

    width_px = Finding.objects.get().mean_width_px
    assert " mm<" not in inspector.get(cast.survey.get_absolute_url()).text
    assert set_scale(source="given", mm_per_px="0,1") == pytest.approx(0.1 * width_px, abs=0.001)
    assert set_scale(source="two_points", points=[0, 0, 300, 400], length_mm=250) == pytest.approx(
        0.5 * width_px, abs=0.001
    )
    assert set_scale(source="none") is None
    assert (Analysis.objects.count(), Calibration.objects.count()) == (1, 2)


@pytest.mark.parametrize(
    "fields", [{"source": "given"}, {"source": "distance", "distance_m": 3}, {"source": "automatic"}]
)
def test_a_scale_that_cannot_be_had_changes_nothing(upload, inspector, fields):
    photo = upload(scale=given(0.2))
    assert inspector.post(f"/api/v1/photos/{photo.pk}/scale/", fields).status_code == 400
    assert inspector.get(f"/api/v1/photos/{photo.pk}/").data["scale"]["mm_per_px"] == 0.2


def test_a_persons_scale_outranks_the_marker_until_they_choose_it(upload, work, inspector):
    photo = upload(synthetic.with_marker_card(surface(), np.diag([2.0, 2.0, 1])), scale=given(0.2))
    work()
    assert inspector.get(f"/api/v1/photos/{photo.pk}/").data["scale"]["source"] == "given"
    scale = inspector.post(f"/api/v1/photos/{photo.pk}/scale/", {"source": "automatic"}).data["scale"]
    assert (scale["source"], scale["mm_per_px"]) == ("marker", pytest.approx(0.5, rel=0.01))


def test_a_rejected_finding_leaves_the_totals_and_decisions_are_kept(upload, work, inspector):
    upload()
    work()
    for verdict, findings in (("rejected", 0), ("accepted", 1)):
        inspector.post(f"/api/v1/findings/{Finding.objects.get().pk}/decision/", {"verdict": verdict})
        assert (
            ConditionSummary.objects.get().findings
            == inspector.get("/api/v1/defects/").data["count"]
            == findings
        )
    assert [decision.verdict for decision in Decision.objects.order_by("pk")] == ["rejected", "accepted"]


def test_the_map_shows_the_latest_survey_whatever_the_order_of_entry(cast, upload, work, inspector):
    upload()
    older = Survey.objects.create(structure=cast.structure, date="2020-01-01")
    upload(surface(), survey=older)
    Survey.objects.create(structure=cast.structure, date="2030-01-01")
    work()
    assert ConditionSummary.objects.get().status == "defects"
    inspector.patch(f"/api/v1/surveys/{older.pk}/", {"date": "2026-06-01"})
    assert ConditionSummary.objects.get().status == "clear"
    inspector.delete(f"/api/v1/surveys/{older.pk}/")
    assert ConditionSummary.objects.get().status == "defects"


def test_neither_a_future_date_nor_unreadable_files_turn_the_map_green(cast, upload, work, inspector):
    upload()
    upload(
        surface(), survey=Survey.objects.create(structure=cast.structure, date=date.today() + timedelta(90))
    )
    work()
    assert ConditionSummary.objects.get().status == "defects"
    assert inspector.patch(f"/api/v1/surveys/{cast.survey.pk}/", {"date": "2962-01-01"}).status_code == 400
    newest = Survey.objects.create(structure=cast.structure)
    inspector.post("/api/v1/photos/", {"survey": newest.pk, "file": SimpleUploadedFile("a.jpg", b"")})
    assert ConditionSummary.objects.get().status == "incomplete"


def test_starting_a_survey_twice_makes_one(cast, inspector):
    url = f"/structures/{cast.structure.pk}/surveys/new/"
    assert len({inspector.post(url, {"date": "2026-07-01"}).url for _ in range(2)}) == 1


def test_cracks_with_no_scale_are_listed_widest_first(cast, upload, work, inspector):
    upload(cracked(2)), upload(cracked(6, crack_path(end=(300, 200)), seed=1))
    work()
    page = inspector.get(cast.survey.get_absolute_url())
    assert [finding.defect.label for finding in page.context["page"]] == ["C-002", "C-001"]
    assert page["Cache-Control"] == "no-store"


def test_defects_are_numbered_through_a_structure(upload, work, inspector):
    upload(), upload(cracked(seed=1))
    work()
    assert [each["label"] for each in inspector.get("/api/v1/defects/").data["results"]] == ["C-001", "C-002"]


def test_a_photo_takes_only_its_own_structures_elements(cast, upload, inspector):
    other = Structure.objects.create(portfolio=cast.portfolio, reference="B-2", name="Other")
    url = f"/api/v1/photos/{upload().pk}/"
    for structure, status in ((other, 400), (cast.structure, 200)):
        element = Element.objects.create(structure=structure, name="Pier")
        assert inspector.patch(url, {"element": element.pk}).status_code == status


def test_names_stay_text(cast, upload, work, inspector):
    Structure.objects.update(name="<script>alert(1)</script>")
    photo = upload(name="<img src=x onerror=alert(1)>.jpg")
    work()
    for url in pages(cast, photo):
        page = inspector.get(url).text
        assert "&lt;" in page and "<script>alert" not in page and "<img src=x" not in page


def test_queries_do_not_grow_with_the_rows(cast, upload, work, inspector):
    lists = [f"/api/v1/{name}/" for name in ("structures", "surveys", "photos", "findings", "defects")]
    urls = pages(cast, upload()) + lists

    def queries():
        work()
        with CaptureQueriesContext(connection) as captured:
            assert {inspector.get(url).status_code for url in urls} == {200}
        return len(captured)

    few = queries()
    for seed in (1, 2, 3):
        upload(cracked(seed=seed), scale=given(0.1))
        Survey.objects.create(structure=cast.structure)
        Structure.objects.create(portfolio=cast.portfolio, reference=seed, name="More")
    assert queries() == few
