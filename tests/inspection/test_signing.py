import hashlib
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from assets.models import Portfolio, Structure
from inspection.models import Analysis, Observation, Report, Signature, State, Survey
from inspection.rating.changes import save_quantities, save_rules
from inspection.rating.photos import out_of_date
from inspection.reports.survey_report import request_report
from ml.errors import InputError
from ml.scale.sources import given
from tests.inspection.rating import crack, element, labels, photograph
from tests.inspection.signing import accept_all, sign, text_of


@pytest.fixture
def engineer(cast, as_user):
    return as_user(cast.engineer)


@pytest.fixture
def api(cast):
    return f"/api/v1/surveys/{cast.survey.pk}/"


def test_signing_is_refused_with_all_that_remains(cast, engineer, api):
    photograph(cast.survey, crack(1), crack(2))
    Analysis.objects.filter(photo=photograph(cast.survey)).update(state=State.QUEUED)
    Observation.objects.create(survey=cast.survey, subject="scour", is_critical=True, made_by=cast.inspector)
    Survey.objects.update(date=timezone.localdate() + timedelta(days=2))
    seen = engineer.get(f"{api}signing/").data
    assert seen["obstacles"] == [
        "1 photo is waiting for analysis.",
        "2 findings are not reviewed.",
        "1 critical note is not acknowledged by an engineer.",
        "Its date has not come yet.",
        "It has not been sent for review.",
    ]
    answer = engineer.post(f"{api}signing/", {"content_sha256": seen["content_sha256"], "name": "A"})
    assert answer.status_code == 400 and "2 findings are not reviewed" in answer.data["detail"]
    assert "Sign and freeze" not in engineer.get(f"/surveys/{cast.survey.pk}/sign/").text
    assert not Signature.objects.exists()


def test_an_empty_survey_cannot_be_signed(cast):
    with pytest.raises(InputError, match="no photos, notes or quantities"):
        sign(cast)


def test_the_api_moves_a_survey_through_its_stages(cast, inspector, engineer, api):
    photograph(cast.survey, crack(1))
    accept_all(cast.survey)
    assert inspector.patch(api, {"stage": "signed"}).status_code == 400
    assert inspector.post(f"{api}submit/").data["stage"] == "in_review"
    assert engineer.post(f"{api}return/", {"reason": "Add the bearings."}).data["stage"] == "draft"
    stale = inspector.post(f"{api}submit/").data["content_sha256"]
    inspector.patch(api, {"title": "Principal"})
    assert engineer.post(f"{api}signing/", {"content_sha256": stale, "name": "A"}).status_code == 409
    fields = {"content_sha256": engineer.get(f"{api}signing/").data["content_sha256"], "name": "A"}
    assert engineer.post(f"{api}signing/", fields).data["signatures"][0]["signed_by"] == "engineer"
    assert engineer.post(f"{api}signing/", fields).status_code == 400
    assert inspector.get("/api/v1/surveys/?stage=signed").data["count"] == 1
    events = [(row["made_by"], row["text"]) for row in inspector.get(f"{api}history/").data["results"]]
    assert events[0] == ("engineer", "Signed revision 1 as A.")
    assert ("engineer", "Returned the survey to draft: Add the bearings.") in events


def test_the_page_refuses_what_changed_and_keeps_what_was_typed(cast, engineer):
    deck, url = element(cast), f"/surveys/{cast.survey.pk}/sign/"
    save_quantities(cast.survey, deck, [100, 0, 0, 0], 0, cast.inspector)
    engineer.post(f"/surveys/{cast.survey.pk}/submit/")
    fields = engineer.get(url).context["form"].initial | {"name": "A", "remarks": "<b>Sound</b>"}
    save_quantities(cast.survey, deck, [50, 0, 50, 0], 1, cast.inspector)
    refused = engineer.post(url, fields)
    assert "has changed since" in refused.text and "&lt;b&gt;Sound" in refused.text
    assert not Signature.objects.exists()
    assert engineer.post(url, refused.context["form"].initial).status_code == 302
    assert Signature.objects.get().remarks == "<b>Sound</b>"


def test_what_was_signed_outlives_every_later_change(cast, engineer, upload, work, api):
    deck = element(cast)
    photo = upload(scale=given(0.2))
    photo.element = deck
    photo.save(update_fields=["element"])
    work()
    save_quantities(cast.survey, deck, [60, 40, 0, 0], 0, cast.inspector)
    sign(cast, qualification="PE 123", remarks="Seal within a year.")

    def signed():
        files = ("report.pdf", "quantities/", "findings.csv")
        return [*(engineer.get(api + name).getvalue() for name in files), labels(photo)]

    before = signed()
    text = text_of(before[0])
    assert "DRAFT" not in text and all(w in text for w in ("Test Engineer", "PE 123", "Seal within a year."))
    first_sha256 = hashlib.sha256(before[0]).hexdigest()
    assert first_sha256 in engineer.get(f"/surveys/{cast.survey.pk}/history/").text
    save_rules(cast.portfolio, {"structure": {"inspected": 10}}, 0, cast.engineer)
    deck.name, deck.material, deck.quantity = "Slab", "timber", 7
    deck.save()
    element(cast, "Pier")
    Portfolio.objects.update(units="us", paper="letter")
    Structure.objects.change(name="Renamed", reference="B-2")
    cast.structure.actions.create(title="Seal")
    assert signed() == before and not out_of_date().exists()

    engineer.post(f"/surveys/{cast.survey.pk}/revise/", {"reason": "The deck is timber."})
    assert labels(photo) == ["No state"]
    sign(cast)
    second = text_of(engineer.get(f"{api}report.pdf").getvalue())
    assert all(words in second for words in ("revision 2", "The deck is timber.", "Renamed", first_sha256))
    Structure.objects.change(archived_at=timezone.now())
    assert engineer.get(f"{api}report.pdf?revision=1").getvalue() == before[0]


def test_a_revision_needs_a_reason_and_waits_for_the_signed_pdf(cast, engineer, api):
    photograph(cast.survey)
    assert "not signed" in engineer.post(f"{api}revise/", {"reason": "Typo"}).data["detail"]
    sign(cast)
    assert "reason" in engineer.post(f"{api}revise/", {"reason": " "}).data
    assert "still being built" in engineer.post(f"{api}revise/", {"reason": "Typo"}).data["detail"]
    assert Survey.objects.get().is_signed


def test_a_signed_report_that_failed_is_tried_again_as_it_was(cast):
    photograph(cast.survey)
    signature = sign(cast)
    Report.objects.update(state=State.FAILED, attempts=3)
    again = request_report(cast.survey)
    assert (again.pk, again.state, Report.objects.count()) == (signature.report_id, State.QUEUED, 1)


def test_an_altered_file_is_not_handed_over(cast, engineer, api):
    photograph(cast.survey)
    sign(cast)
    Report.objects.update(
        state=State.DONE, sha256="0" * 64, file=default_storage.save("a", ContentFile(b"a"))
    )
    answer = engineer.get(f"{api}report.pdf")
    assert answer.status_code == 500 and "recorded SHA-256" in answer.data["detail"]


def test_the_history_names_the_model_and_the_reviewer(cast, inspector, api):
    finding = photograph(cast.survey, crack(1)).findings.get()
    Analysis.objects.update(model="cracks 7")
    inspector.post(f"/api/v1/findings/{finding.pk}/decision/", {"verdict": "rejected"})
    [row] = inspector.get(f"{api}origins/").data["results"]
    assert (row["model"], row["verdict"], row["reviewed_by"]) == ("cracks 7", "rejected", "inspector")
    page = inspector.get(f"/surveys/{cast.survey.pk}/history/?of=findings").text
    assert "Model cracks 7" in page and "Rejected by inspector" in page
