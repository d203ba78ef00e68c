import pytest

from assets.models import ConditionSummary
from inspection.models import Quantities, Survey
from inspection.rating.quantities import table_of
from inspection.rating.structures import suggestion_context
from inspection.rebar.evidence import reported_with
from inspection.reports.survey_report import request_report
from inspection.summary import refresh
from tests.inspection.rebar.ends import empty_bench, ring_of, section_of
from tests.inspection.signing import sign, text_of


def exactly(lab, area_mm2):
    """A cut that is drawn, and so has this very area, to 2.8%."""
    picture = lab.upload(empty_bench(), mm_per_px=0.1).data["id"]
    return lab.send("post", "sections/", {"picture": picture, "outline": [ring_of(section_of(area_mm2))]})


def pier_of(cast):
    (evidence,) = suggestion_context(cast.structure)["assessment"].elements
    return evidence


def find_it_sound(lab, survey):
    lab.element.quantity = 10
    lab.element.save()
    states = {"state_1": 10, "state_2": 0, "state_3": 0, "state_4": 0}
    Quantities.objects.create(survey=survey, element=lab.element, total=10, unit="m2", version=0, **states)
    refresh(survey.structure_id)


@pytest.mark.parametrize(
    ("area_mm2", "label", "suggested"),
    [
        (199, "State 1", "good"),
        (195, "State 2", "fair"),
        (187, "State 2 or 3", "poor"),
        (170, "State 3", "poor"),
    ],
)
def test_a_loss_rates_its_element_when_it_is_beyond_its_error(lab, cast, area_mm2, label, suggested):
    find_it_sound(lab, cast.survey)
    exactly(lab, area_mm2)
    assert (pier_of(cast).label, ConditionSummary.objects.get().suggested) == (label, suggested)


def test_a_bar_that_is_not_measured_leaves_the_element_in_doubt(lab, cast):
    find_it_sound(lab, cast.survey)
    lab.upload(empty_bench())
    assert (pier_of(cast).state, pier_of(cast).gaps) == (None, ["1 specimen not measured in full"])


def test_a_loss_reaches_the_map_with_no_survey_and_leaves_it_when_archived(lab, cast):
    exactly(lab, 150)
    summary = ConditionSummary.objects.get()
    assert (summary.status, summary.suggested, summary.worst_state) == ("defects", "poor", 3)
    assert (str(summary.surveyed_on), summary.inspected_on) == ("2026-05-04", None)
    assert "Worst loss of rebar section: 25.4%" in lab.client.get("/").text
    assert "Section loss of 25.4 ± " in lab.client.get(cast.structure.get_absolute_url()).text
    assert lab.client.delete(f"/api/v1/elements/{lab.element.pk}/").status_code == 400

    lab.send("delete", f"specimens/{lab.pk}/")
    assert not ConditionSummary.objects.exists()
    lab.client.post(f"/specimens/{lab.pk}/archive/", {"restore": ""})
    assert ConditionSummary.objects.get().suggested == "poor"


def test_a_loss_outlives_a_later_survey_until_an_engineer_records_a_repair(lab, cast, as_user):
    exactly(lab, 150)
    later = Survey.objects.create(structure=cast.structure, date="2026-09-01")
    find_it_sound(lab, later)
    assert "Specimen \u201cS1\u201d, taken in May 2026, has lost 25.4 ± " in pier_of(cast).reason
    lab.change(403, repaired_on="2026-08-01")
    lab.client = as_user(cast.engineer)
    assert "before" in lab.change(400, repaired_on="2026-01-01")["repaired_on"][0]
    lab.change(repaired_on="2026-08-01")
    assert ConditionSummary.objects.get().suggested == "good"
    assert (reported_with(cast.survey).count(), reported_with(Survey.objects.get(pk=later.pk)).count()) == (
        1,
        0,
    )


def test_the_report_shows_the_bar_and_a_signed_survey_keeps_what_it_showed(lab, cast, work):
    find_it_sound(lab, cast.survey)
    lab.change(name='#panic("S1") *b*', spacing_mm=20)
    section = exactly(lab, 150)
    lab.cut(190)
    sign(cast)
    lab.send("patch", f"sections/{section['id']}/", {"outline": [ring_of(section_of(200))]})
    lab.send("delete", f"specimens/{lab.pk}/")
    work()
    text = text_of(request_report(cast.survey).file.read())
    assert all(
        words in text for words in ('Specimen #panic("S1") *b*', "150.0 ± 4.", "Worst 25.4%", "2, governs")
    )
    assert table_of(cast.survey).assessment.condition == "poor"
    assert ConditionSummary.objects.get().suggested == "good"
