"""A structure's suggested condition and date of inspection, as the map reads them."""

from datetime import date, timedelta

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from assets.models import ConditionSummary
from inspection import jobs
from inspection.models import Analysis, RejectedFile, Survey
from inspection.rating.changes import override, save_quantities, save_rules
from inspection.rating.structures import suggestion_context
from inspection.summary import refresh
from tests.inspection.rating import crack, element, photograph, suggested


def test_good_needs_every_element_seen(cast):
    photograph(cast.survey)
    assert suggested() == ""
    photograph(cast.survey, element=element(cast))
    assert suggested() == "good"
    pier = element(cast, "Pier")
    assert suggested() == ""
    for version, (amount, condition) in enumerate([(89, ""), (90, "good"), (0, "")]):
        save_quantities(cast.survey, pier, [amount, 0, 0, 0], version, cast.inspector)
        assert suggested() == condition


@pytest.mark.parametrize(
    "doubt", [{"scale": None}, {"usable": False}, {"finest_mm": 0.4}, "waiting", "unread"]
)
def test_one_doubtful_photo_withholds_good(cast, upload, doubt):
    deck = element(cast)
    photograph(cast.survey, element=deck)
    if doubt == "waiting":
        upload()
    elif doubt == "unread":
        RejectedFile.objects.create(survey=cast.survey, name="a.jpg")
        refresh(cast.structure.pk)
    else:
        photograph(cast.survey, element=deck, **doubt)
    assert suggested() == ""


def test_entered_quantities_cannot_hide_a_finding(cast):
    deck = element(cast)
    photograph(cast.survey, crack(2), element=deck)
    save_rules(cast.portfolio, {"structure": {"poor": 5}}, 0, cast.engineer)
    for version, (states, condition) in enumerate(
        [([100, 0, 0, 0], "poor"), ([95, 0, 5, 0], "fair"), ([94, 0, 6, 0], "poor")]
    ):
        save_quantities(cast.survey, deck, states, version, cast.inspector)
        assert suggested() == condition


def test_a_spot_visit_neither_hides_the_inspection_nor_moves_its_date(cast, inspector):
    deck = element(cast)
    photograph(cast.survey, crack(2), element=deck)
    made = inspector.post("/api/v1/surveys/", {"structure": cast.structure.pk, "date": "2026-06-01"}).data
    assert ConditionSummary.objects.get().inspected_on == cast.survey.date
    photograph(Survey.objects.get(pk=made["id"]), element=deck)
    assert (suggested(), ConditionSummary.objects.get().inspected_on) == ("good", date(2026, 6, 1))
    inspector.patch(f"/api/v1/surveys/{made['id']}/", {"is_inspection": False})
    assert (suggested(), ConditionSummary.objects.get().inspected_on) == ("poor", cast.survey.date)


def test_a_survey_dated_ahead_counts_when_its_day_comes(cast, monkeypatch):
    tomorrow = timezone.localdate() + timedelta(1)
    ahead = Survey.objects.create(structure=cast.structure, date=tomorrow)
    save_quantities(ahead, element(cast), [100, 0, 0, 0], 0, cast.inspector)
    assert (suggested(), ConditionSummary.objects.get().inspected_on) == ("", None)
    monkeypatch.setattr(timezone, "localdate", lambda: tomorrow)
    jobs.sweep(Analysis)
    assert (suggested(), ConditionSummary.objects.get().inspected_on) == ("good", tomorrow)


def test_the_reasons_reach_the_partial_and_the_api(cast, inspector):
    photograph(cast.survey, crack(0.5), element=element(cast, "<i>Deck"))
    element(cast, "Pier")
    context = suggestion_context(cast.structure) | {"structure": cast.structure}
    html = render_to_string("inspection/_suggestion.html", context)
    for words in (
        "Fair, suggested",
        "in &lt;i&gt;Deck",
        "incomplete for Pier",
        "C-001",
        "0.50 ±",
        "Not inspected",
    ):
        assert words in html
    answer = inspector.get(f"/api/v1/structures/{cast.structure.pk}/suggestion/").data
    assert (answer["condition"], [each["state"] for each in answer["elements"]]) == ("fair", [2, None])


def test_queries_do_not_grow_with_elements_or_overrides(cast, as_user):
    engineer, photo = as_user(cast.engineer), photograph(cast.survey, *[crack(1)] * 4)
    survey = cast.survey.get_absolute_url()
    urls = [
        survey,
        f"{survey}quantities/",
        f"/api/v1{survey}quantities/",
        "/api/v1/findings/",
        photo.get_absolute_url(),
    ]
    counts = []
    for finding in photo.findings.all():
        override(finding, 3, "Deep", cast.engineer)
        part = element(cast)
        photograph(cast.survey, crack(1), element=part)
        save_quantities(cast.survey, part, [1, 1, 0, 0], 0, cast.inspector)
        with CaptureQueriesContext(connection) as captured:
            assert {engineer.get(url).status_code for url in urls} == {200}
        counts.append(len(captured))
    assert len(set(counts)) == 1
