"""Defects across photos and surveys, through uploads, the worker's tasks, the API and the pages."""

import io
from datetime import date

import numpy as np
import pytest
from django.core import mail
from django.core.files.base import ContentFile
from django.urls import reverse
from PIL import Image

from assets.models import ConditionSummary, Portfolio
from inspection import changes, signing
from inspection.analysing import analyse_again
from inspection.models import Action, Change, Finding, Matching, Pair, Photo, State, Survey
from inspection.rating.photos import expire
from inspection.rating.quantities import table_of
from inspection.summary import refresh
from inspection.tracking import matching
from inspection.uploads import add_photo
from ml import synthetic
from ml.scale.sources import given
from ml.tracking.texture import detail, pattern
from tests.inspection.rating import element
from tests.inspection.signing import sign, text_of
from tests.pictures import encode, surface
from tests.revisits import again, viewpoint, wall

WHOLE, SHORT = (1, 3), (0.7, 3)


@pytest.fixture
def visit(cast, work):
    """A survey in May of that year, of one photo. Unless it is `plain`, it is from another viewpoint."""

    def add(year, pixels, scale=None, plain=False, part=None):
        survey = Survey.objects.get_or_create(structure=cast.structure, date=date(year, 5, 4))[0]
        file = ContentFile(encode(pixels if plain else again(pixels, year)), f"{year}.jpg")
        photo = add_photo(survey, file, cast.inspector, scale and given(scale))[0]
        if part:
            changes.set_element(photo, part)
        work()
        # The area network takes some wide synthetic cracks for spalls.
        if Finding.objects.standing().exclude(kind="crack").update(verdict="rejected"):
            expire(photo=photo)
            refresh(cast.structure.pk)
            work()
        return Photo.objects.get(pk=photo.pk)

    return add


def labels(photo):
    return sorted({each.defect.label for each in Finding.objects.standing().filter(photo=photo)})


def statuses(photo):
    return {str(each.defect): each.status for each in Change.objects.filter(survey=photo.survey)}


def rule(client, photo, **said):
    ids = [each.pk for each in Change.objects.filter(survey=photo.survey)]
    return client.post(
        reverse("api-rulings", args=[photo.survey_id]), {"changes": ids, **said}, format="json"
    )


def test_growth_keeps_the_label_and_reaches_every_place(
    cast, visit, inspector, settings, django_capture_on_commit_callbacks
):
    settings.SENDS_EMAIL, cast.engineer.email = True, "engineer@example.org"
    cast.engineer.save()
    Portfolio.objects.update(mails_growth=True)
    first = visit(2024, wall(upper=SHORT), 0.2, plain=True)
    with django_capture_on_commit_callbacks(execute=True):
        second = visit(2026, wall(upper=WHOLE, lower=WHOLE))
    (new,) = set(labels(second)) - {"C-001"}
    assert (labels(first), statuses(second)) == (["C-001"], {"C-001": "grown", new: "new"})
    assert (second.calibration.source, second.calibration.inherited_from) == ("inherited", first.calibration)

    defects = inspector.get(reverse("api-defect-list")).data["results"]
    assert [(each["label"], each["status"], len(each["findings"])) for each in defects] == [
        ("C-001", "grown", 2),
        (new, "new", 1),
    ]
    assert defects[0]["changes"][0]["length_change_mm"] == pytest.approx(30, abs=5)
    assert inspector.get(reverse("api-defect-list"), {"status": "new"}).data["count"] == 1
    for query, count in (({"growing": "true"}, 1), ({"grew_in": 2026}, 1), ({"grew_in": 2024}, 0)):
        assert inspector.get(reverse("api-structure-list"), query).data["count"] == count
    assert "Defects are growing" in inspector.get(reverse("worklist")).text
    assert "1 grown" in inspector.get(cast.structure.get_absolute_url()).text
    (sent,) = mail.outbox
    assert sent.to == ["engineer@example.org"] and "C-001: Grown. Length +" in sent.body

    report = text_of(inspector.get(reverse("api-report", args=[second.survey_id])).getvalue())
    assert (
        "Since the last survey: 1 new, 1 grown." in report
        and "C-001: grown. What is new is ringed." in report
    )
    change = Change.objects.get(status="grown")
    before, after = (
        np.asarray(
            Image.open(
                io.BytesIO(inspector.get(reverse("change-picture", args=[change.pk, "close", side])).content)
            ).convert("L")
        )
        for side in ("before", "after")
    )
    assert np.corrcoef(pattern(detail(before)).ravel(), pattern(detail(after)).ravel())[0, 1] > 0.5


def test_a_survey_entered_late_lands_in_its_place_and_gives_a_rate(visit, inspector):
    last = visit(2026, wall(upper=(1, 6)), 0.17, plain=True)
    first, middle = visit(2020, wall(upper=(0.6, 3))), visit(2023, wall(upper=(0.8, 4.5)))
    assert [labels(each) for each in (first, middle, last)] == [["C-001"]] * 3
    assert [(each.since, each.survey) for each in Change.objects.order_by("survey__date")] == [
        (first.survey, middle.survey),
        (middle.survey, last.survey),
    ]
    defect = last.findings.get(kind="crack").defect
    history = inspector.get(reverse("api-defect-detail", args=[defect.pk])).data["history"]
    assert history["max_width_mm"]["per_year"] == pytest.approx(
        0.085, abs=history["max_width_mm"]["per_year_error"]
    )
    assert history["length_mm"]["per_year"] == pytest.approx(5.7, abs=1)
    ahead = history["extrapolation"]
    assert ahead["state"] == 3 and date(2026, 5, 4) <= ahead["earliest"] < date(2029, 5, 1) < ahead["latest"]
    assert "An extrapolation" in inspector.get(defect.get_absolute_url()).text


@pytest.mark.parametrize("how", ["archived", "rejected"])
def test_a_defect_stays_one_when_the_survey_between_drops_out(cast, visit, inspector, work, how):
    first, middle, last = (visit(year, wall(upper=WHOLE)) for year in (2020, 2023, 2026))
    if how == "archived":
        changes.archive(middle.survey)
    else:
        inspector.post(
            reverse("api-finding-decision", args=[middle.findings.get().pk]), {"verdict": "rejected"}
        )
    work()
    assert (labels(first), labels(last), statuses(last)) == (["C-001"], ["C-001"], {"C-001": "unchanged"})


def test_the_part_that_is_out_of_the_frame_keeps_its_quantity(cast, visit):
    deck = element(cast)
    whole = visit(2024, wall(upper=WHOLE), 0.2, plain=True, part=deck)
    half = visit(2026, wall(upper=WHOLE)[:, :420], 0.2, plain=True, part=deck)
    before, after = (table_of(each.survey).rows[0].suggested for each in (whole, half))
    assert statuses(half) == {"C-001": "unchanged"} and after == pytest.approx(before, abs=0.004)


def test_a_repair_counts_without_a_photo_of_its_element(cast, visit, inspector):
    visit(2024, wall(upper=(1, 9)), 0.2, plain=True, part=element(cast))
    elsewhere = visit(2026, wall(1), 0.1, plain=True)
    rule(inspector, elsewhere, status="repaired")
    assert ConditionSummary.objects.get().worst_state < 2


def test_a_card_in_every_photo_does_not_crowd_out_the_true_partner(visit):
    def carded(pixels):
        return synthetic.with_marker_card(pixels, np.array([[1.6, 0, 60], [0, 1.6, 300], [0, 0, 1]]))

    for pixels in (*(carded(wall(seed)) for seed in (1, 2, 3)), wall(upper=WHOLE)[:280]):
        visit(2024, pixels, plain=True)
    assert statuses(visit(2026, carded(wall(upper=WHOLE)), plain=True)) == {"C-001": "unchanged"}


def test_cracks_that_join_keep_their_history(cast, visit, inspector):
    first = visit(2024, wall(upper=WHOLE, lower=WHOLE), plain=True)
    younger = first.findings.get(defect__number=2).defect
    action = Action.objects.create(structure=cast.structure, defect=younger, title="Seal")
    second = visit(2026, wall(upper=WHOLE, lower=WHOLE, bridge=WHOLE))
    assert (labels(first), labels(second), statuses(second)) == (
        ["C-001", "C-002"],
        ["C-001"],
        {"C-001": "grown"},
    )
    page = inspector.get(younger.get_absolute_url(), follow=True).text
    assert "It includes C-002" in page and action.get_absolute_url() in page


def test_overlapping_photos_count_a_defect_once(cast, visit, inspector):
    deck = element(cast)
    whole = visit(2026, wall(upper=WHOLE), 0.2, plain=True, part=deck)
    alone = table_of(whole.survey).rows[0].suggested
    part = visit(2026, wall(upper=WHOLE)[:, :520], 0.2, plain=True, part=deck)
    assert labels(part) == ["C-001"]
    assert table_of(whole.survey).rows[0].suggested == pytest.approx(alone, abs=0.005)
    progress = inspector.get(reverse("api-survey-detail", args=[whole.survey_id])).data["progress"]
    assert progress["findings"] == 2 and progress["description"].startswith("1 crack.")


def test_a_defect_not_seen_keeps_its_state_until_it_is_marked_repaired(cast, visit, inspector):
    deck = element(cast)
    first = visit(2022, wall(upper=(1, 9)), 0.2, plain=True, part=deck)
    elsewhere = visit(2024, wall(1), 0.1, plain=True, part=deck)
    assert (statuses(elsewhere), ConditionSummary.objects.get().worst_state) == ({"C-001": "not_seen"}, 3)
    assert table_of(elsewhere.survey).rows[0].suggested == table_of(first.survey).rows[0].suggested
    assert "Not seen last time" in inspector.get(reverse("reshoot", args=[cast.structure.pk])).text

    mended = visit(2026, wall(), part=deck)
    assert (statuses(mended), ConditionSummary.objects.get().worst_state) == ({"C-001": "repaired"}, 3)
    assert rule(inspector, mended).data[0]["needs_confirming"] is False
    assert ConditionSummary.objects.get().worst_state < 2
    assert "No defect is open" in inspector.get(reverse("reshoot", args=[cast.structure.pk])).text
    rule(inspector, mended, status="")
    assert ConditionSummary.objects.get().worst_state == 3


def test_width_alone_counts_once_confirmed_and_that_outlasts_a_new_analysis(cast, visit, inspector, work):
    visit(2024, wall(upper=WHOLE), plain=True)
    second = visit(2026, wall(upper=(1, 5)))
    assert (statuses(second), ConditionSummary.objects.get().grown) == ({"C-001": "grown"}, 0)
    assert "Reject or unlink that first" in str(rule(inspector, second, status="repaired").data)
    rule(inspector, second)
    edit, found = reverse("api-edit-list"), second.findings.get().pk
    drawn = {"action": "draw", "photo": second.pk, "kind": "crack", "points": [[300, 500], [400, 510]]}
    merged = [inspector.post(edit, drawn, format="json").data["findings"][0], {"id": found}]
    assert inspector.post(edit, {"action": "merge", "findings": merged}, format="json").status_code < 300
    analyse_again(second.survey, cast.inspector)
    work()
    assert (Change.objects.get().ruling.made_by, ConditionSummary.objects.get().grown) == (cast.inspector, 1)


def test_unlinking_and_linking_last(cast, visit, inspector, work):
    first, second = visit(2024, wall(upper=WHOLE), plain=True), visit(2026, wall(upper=WHOLE))
    link = reverse("link-finding", args=[second.findings.get().pk])
    inspector.post(link)
    for photo in (first, second):
        analyse_again(photo.survey, cast.inspector)
    work()
    split = {
        "action": "split",
        "findings": [{"id": second.findings.get().pk}],
        "points": [[300, 0], [300, 599]],
    }
    assert inspector.post(reverse("api-edit-list"), split, format="json").status_code < 300
    work()
    assert labels(first) == ["C-001"] and "C-001" not in labels(second)
    assert "Type the label" in inspector.post(link, {"label": "R-001"}, follow=True).text
    inspector.post(link, {"label": " c 1"})
    work()
    assert (labels(second)[0], statuses(second)) == ("C-001", {"C-001": "unchanged"})


def test_parting_photos_lasts_and_takes_back_the_scale(visit, inspector, work):
    first, second = visit(2024, wall(upper=WHOLE), 0.2, plain=True), visit(2026, wall(upper=WHOLE))
    inspector.post(reverse("api-photo-scale", args=[first.pk]), {"source": "given", "mm_per_px": 0.4})
    work()
    assert second.findings.get().length_mm == pytest.approx(first.findings.get().length_mm, rel=0.05)
    assert inspector.delete(reverse("api-pair-detail", args=[Pair.objects.get().pk])).status_code == 204
    inspector.patch(reverse("api-survey-detail", args=[second.survey_id]), {"date": "2026-06-01"})
    work()
    assert labels(first) == ["C-001"] != labels(second)
    assert (Pair.objects.get().stage, second.findings.get().length_mm) == ("parted", None)


def test_points_by_hand_link_findings_on_a_repainted_wall(visit, inspector, work):
    cracks = wall(upper=WHOLE) / np.maximum(wall(), 1)
    first = visit(2024, wall(upper=WHOLE), plain=True)
    second = visit(2026, (surface(600, 800, 7) * cracks).astype(np.uint8))
    assert statuses(second) == {"C-001": "not_seen"}
    corners = np.array([[200, 130], [600, 130], [600, 450], [200, 450]], float)
    said = {
        "first": second.pk,
        "second": first.pk,
        "points": np.hstack([viewpoint(2026).seen(corners), corners]).tolist(),
    }
    assert "four pairs" in str(
        inspector.post(reverse("api-pair-list"), said | {"points": said["points"][:3]}, format="json").data
    )
    assert inspector.post(reverse("api-pair-list"), said, format="json").status_code == 202
    work()
    assert labels(second) == ["C-001"] and statuses(second)["C-001"] in ("", "unchanged")


def test_a_signed_survey_keeps_its_labels_and_takes_no_ruling(cast, visit, inspector, work):
    visit(2020, wall(1, upper=WHOLE), plain=True)
    signed = visit(2026, wall(upper=WHOLE), plain=True)
    sign(cast)
    earlier = visit(2024, wall(upper=SHORT))
    assert labels(signed) == labels(earlier) == ["C-002"]
    assert statuses(signed) == {"C-001": "not_seen", "C-002": "grown"}
    assert "is signed" in str(rule(inspector, signed).data)
    refused = inspector.post(
        reverse("api-link", args=[signed.findings.get().pk]), {"defect": None}, format="json"
    )
    assert "is signed" in str(refused.data)
    pair = Pair.objects.get(Pair.of(signed), stage="aligned")
    assert "is signed" in str(inspector.delete(reverse("api-pair-detail", args=[pair.pk])).data)


def test_signing_waits_for_the_comparison_which_goes_on_in_slices(cast, visit, monkeypatch, work):
    visit(2024, wall(upper=WHOLE), plain=True)
    monkeypatch.setattr(matching, "SLICE_S", 0)
    second, slices = visit(2026, wall(upper=WHOLE)), 1
    assert "1 photo is still being compared with others." in signing.obstacles(second.survey)
    while Matching.objects.get().state == State.QUEUED:
        work()
        slices += 1
    assert slices > 2 and statuses(second) == {"C-001": "unchanged"}


@pytest.mark.parametrize(
    ("units", "typed", "celsius"), [("metric", "-3,5 °C", -3.5), ("us", "41", 5), ("us", "5c", 5)]
)
def test_the_weather_is_typed_in_the_portfolios_units(cast, inspector, units, typed, celsius):
    Portfolio.objects.update(units=units)
    inspector.post(
        reverse("add-survey", args=[cast.structure.pk]),
        {"date": "2026-01-02", "temperature_c": typed, "surface": "wet"},
    )
    assert Survey.objects.get(surface="wet").temperature_c == celsius
