"""Every route that writes to a survey: it changes an open one, and leaves a signed one as it is."""

import hashlib

from django.apps import apps
from django.core.files.base import ContentFile
from django.db import transaction
from django.urls import reverse

from inspection.models import Analysis, Matching, Observation, Photo, RejectedFile, State, Video
from tests import pictures
from tests.inspection.rating import element, photograph
from tests.inspection.signing import accept_all, sign
from tests.soffit.test_access import ROW_ROUTES

NOT_OF_A_SURVEY = {"portfolio", "structure", "element", "action", "rating", "pair", "member", "invitation"}
# The way to open it; and what signing requires to be done already, so that nothing is left to change.
EXEMPT = {"revise-survey", "api-revise", "acknowledge"}
# These need two surveys, and `test_tracking` tries them.
EXEMPT |= {"photo-pairs", "survey-changes", "api-rulings", "link-finding", "api-link"}
# These need the other open stage, or a hash that `test_signing` supplies.
OF_STAGES = {"return-survey", "api-return", "sign-survey", "api-signing"}
SUBTITLES = b"1\n00:00:00,000 --> 00:00:01,000\n[latitude: 53.8] [longitude: -1.5]\n\n"


def stored():
    models = apps.get_app_config("inspection").get_models()
    rows = {model: list(model.objects.values()) for model in models if model is not Matching}
    for photo in rows[Photo]:
        del photo["settled"]  # Like `Matching`, it only notes how far the worker has come.
    return rows


def writes(cast, client, photo):
    """Each as a route, its method, the row's id and the fields."""
    survey, deck, finding = cast.survey.pk, element(cast), photo.findings.get().pk
    failed = photograph(cast.survey)
    Analysis.objects.filter(photo=failed).update(state=State.FAILED)
    rejected = RejectedFile.objects.create(survey=cast.survey, name="a.jpg", reason="Empty.")
    note = Observation.objects.create(survey=cast.survey, subject="joint", text="Old", made_by=cast.inspector)
    video = Video.objects.create(
        survey=cast.survey, name="a.mp4", size=1, sha256=hashlib.sha256(b"a").hexdigest(), state=State.FAILED
    )
    one = {"findings": [{"id": finding}]}
    edit = client.post(reverse("api-edit-list"), one | {"action": "judge", "state": 3}, format="json").data[
        "id"
    ]
    noted = {"subject": "scour", "text": "New", "version": 0}
    row = {"shown": "|||", "unit": "m²", "state_1": "5"}
    signature = {"content_sha256": "0", "name": "A"}
    removed = Photo.objects.filter(survey=cast.survey).exclude(pk__in=[photo.pk, failed.pk]).get()
    return [
        ("edit-survey", "post", survey, {"date": "2026-05-05", "title": "New"}),
        ("archive-survey", "post", survey, {}),
        ("survey-quantities", "post", survey, {f"{deck.pk}-{name}": value for name, value in row.items()}),
        ("analyse-again", "post", survey, {}),
        ("dismiss-file", "post", rejected.pk, {}),
        ("add-observation", "post", survey, noted),
        ("edit-observation", "post", note.pk, noted),
        ("edit-observation", "post", note.pk, noted | {"remove": ""}),
        ("submit-survey", "post", survey, {}),
        ("return-survey", "post", survey, {"reason": "More"}),
        ("sign-survey", "post", survey, signature),
        ("api-submit", "post", survey, {}),
        ("api-return", "post", survey, {"reason": "More"}),
        ("api-signing", "post", survey, signature),
        ("api-survey-detail", "patch", survey, {"title": "New"}),
        ("api-survey-detail", "delete", survey, {}),
        ("api-quantities", "post", survey, {"element": deck.pk, "states": [5, 0, 0, 0]}),
        ("api-analyse", "post", survey, {}),
        ("api-assign", "post", survey, {"all": True, "span": "2"}),
        ("api-remove-photos", "post", survey, {"all": True}),
        ("api-photo-list", "post", None, {"survey": survey, "file": pictures.encode(pictures.surface())}),
        ("api-photo-list", "post", None, {"survey": survey, "file": b"Not a picture"}),
        ("api-photo-list", "post", None, {"survey": survey, "file": removed.file.read()}),
        ("api-photo-detail", "patch", photo.pk, {"element": deck.pk}),
        ("api-photo-detail", "delete", photo.pk, {}),
        ("api-photo-scale", "post", photo.pk, {"source": "given", "mm_per_px": 0.3}),
        ("api-photo-retry", "post", failed.pk, {}),
        ("api-finding-decision", "post", finding, {"verdict": "rejected"}),
        ("api-finding-override", "post", finding, {"state": 4, "reason": "Deep"}),
        ("api-edit-list", "post", None, one | {"action": "comment", "text": "Damp"}),
        ("api-edit-undo", "post", edit, {}),
        ("api-observation-list", "post", None, noted | {"survey": survey}),
        ("api-observation-detail", "patch", note.pk, noted),
        ("api-observation-detail", "delete", note.pk, {}),
        ("api-video-list", "post", None, {"survey": survey, "name": "b.mp4", "size": 9, "sha256": "1" * 64}),
        ("api-video-part", "post", video.pk, {"offset": 0, "file": b"a"}),
        ("api-video-detail", "delete", video.pk, {}),
        ("api-track-list", "post", None, {"survey": survey, "file": SUBTITLES}),
    ]


def changes_anything(client, route, method, pk, fields):
    if "file" in fields:
        fields = fields | {"file": ContentFile(fields["file"], "sent")}
    format = "json" if route.startswith("api-") and "file" not in fields else "multipart"
    with transaction.atomic():
        before = stored()
        answer = getattr(client, method)(reverse(route, args=[pk] if pk else []), fields, format=format)
        assert answer.status_code < 500 and answer.status_code not in (403, 404, 405), route
        has_changed = stored() != before
        transaction.set_rollback(True)
    return has_changed


def test_no_route_changes_a_signed_survey(cast, as_user, upload, work):
    client, photo = as_user(cast.engineer), upload()
    removed = upload(pictures.blurred(), "removed.jpg")
    work()
    client.delete(reverse("api-photo-detail", args=[removed.pk]))
    requests = writes(cast, client, photo)
    accept_all(cast.survey)
    assert {(route, method) for route, method, *_ in requests} >= {
        (route, method)
        for route, row, methods in ROW_ROUTES
        for method in methods
        if method != "get" and row not in NOT_OF_A_SURVEY and route not in EXEMPT
    }
    assert {each[0] for each in requests if not changes_anything(client, *each)} == OF_STAGES
    sign(cast)
    assert [each[:2] for each in requests if changes_anything(client, *each)] == []
