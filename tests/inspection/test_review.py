import io
import uuid

import numpy as np
import pytest
from PIL import Image

from assets.models import Element, Structure
from inspection.models import Action, Event, Finding, Survey
from inspection.review import queue
from ml import synthetic
from ml.scale import Scale
from tests.inspection.signing import accept_all
from tests.pictures import crack_path, cracked, surface

PATH = crack_path((60, 100), (700, 420), 1)
LENGTH_PX = len(PATH) * synthetic.PATH_STEP_PX
SQUARE = [[100, 350], [200, 350], [200, 450], [100, 450]]


def across(share):
    x, y = PATH[int(share * len(PATH))]
    return [[x + 12, y - 40], [x - 12, y + 40]]


@pytest.fixture
def photo(upload, work):
    made = upload(cracked(4, PATH, surface(512, 768)), scale=Scale(0.2, "given", 0.02))
    work()
    return made


@pytest.fixture
def crack(photo):
    return photo.findings.get()


@pytest.fixture
def edit(inspector):
    def send(action, *findings, status=201, client=inspector, **fields):
        seen = {"findings": [{"id": getattr(each, "pk", each)} for each in findings]} if findings else {}
        response = client.post("/api/v1/edits/", {"action": action} | seen | fields, format="json")
        assert response.status_code == status, response.data
        return response.data

    return send


def standing():
    return list(Finding.objects.standing().select_related("rated", "defect"))


def snapshot():
    return [row | {"version": 0} for row in Finding.objects.live().values()]


def undo(client, made):
    return client.post(f"/api/v1/edits/{made['id']}/undo/")


def test_a_missed_crack_drawn_roughly_is_measured_from_its_pixels(photo, crack, edit):
    edit("decide", crack, verdict="rejected")
    clicks = np.vstack([PATH[::80], PATH[-1:]]) + np.array([1, -1.5])
    edit("draw", photo=photo.pk, kind="crack", points=clicks.tolist(), brush_px=6)
    (drawn,) = standing()
    assert (drawn.origin, drawn.verdict, drawn.defect.label) == ("person", "accepted", "C-002")
    assert drawn.mean_width_mm == pytest.approx(0.8, abs=0.08)
    assert drawn.length_px == pytest.approx(LENGTH_PX, rel=0.05)


def test_an_area_is_drawn_added_to_cut_and_clipped_to_the_photo(photo, edit):
    spall = edit("draw", photo=photo.pk, kind="spalling", points=SQUARE)["findings"][0]["id"]
    areas = [Finding.objects.get(pk=spall).area_mm2]
    for action, points in (
        ("cut", [[120, 370], [170, 370], [170, 420], [120, 420]]),
        ("extend", [[-50.5, 350], [100, 350], [100, 400], [-50.5, 400]]),
    ):
        edit(action, spall, points=points)
        areas.append(Finding.objects.get(pk=spall).area_mm2)
    assert areas == [400, 300, 501]


def test_a_crack_is_split_and_merged_with_its_length_kept(crack, edit):
    edit("split", crack, points=across(0.3))
    larger, smaller = standing()
    assert (larger.pk, larger.verdict, smaller.verdict) == (crack.pk, "accepted", "unreviewed")
    assert [larger.length_px, smaller.length_px] == pytest.approx(
        [0.7 * LENGTH_PX, 0.3 * LENGTH_PX], rel=0.08
    )
    edit("reading", smaller, reading_mm="2")
    edit("merge", larger, smaller)
    (merged,) = standing()
    assert (merged.length_px, merged.gauge_mm) == (pytest.approx(crack.length_px, rel=0.03), 2)
    assert Structure.objects.get().summary.findings == 1


def test_every_edit_is_undone_exactly_in_reverse_order(photo, crack, edit, inspector):
    steps = []
    for action, findings, fields in (
        ("comment", [crack], {"text": "Damp"}),
        ("split", [crack], {"points": across(0.4)}),
        ("merge", [crack, crack.pk + 1], {}),
        ("extend", [crack], {"points": [[700, 420], [740, 470]]}),
        ("cut", [crack], {"points": [[0, 0], [200, 0], [200, 300], [0, 300]]}),
        ("reading", [crack], {"reading_mm": "0.02 in"}),
        ("judge", [crack], {"state": 3}),
        ("change_kind", [crack], {"kind": "efflorescence"}),
        ("decide", [crack], {"verdict": "rejected"}),
        ("draw", [], {"photo": photo.pk, "kind": "corrosion", "points": SQUARE}),
    ):
        steps.append((snapshot(), edit(action, *findings, **fields)))
    assert undo(inspector, steps[3][1]).status_code == 409
    for before, made in reversed(steps):
        assert undo(inspector, made).status_code == undo(inspector, made).status_code == 200
        assert snapshot() == before
    assert inspector.get(f"/api/v1/findings/{crack.pk}/").data["comments"] == []
    assert Event.objects.filter(text__startswith="Undid").count() == len(steps)


def test_two_people_get_a_conflict_and_a_repeated_request_is_done_once(cast, crack, edit, as_user):
    seen, key, engineer = [{"id": crack.pk, "version": 0}], str(uuid.uuid4()), as_user(cast.engineer)
    first = edit("split", findings=seen, points=across(0.5), key=key)
    assert edit("split", findings=seen, points=across(0.5), key=key) == first
    refused = edit("decide", findings=seen, verdict="rejected", client=engineer, status=409)
    assert refused["detail"] == "inspector has meanwhile done this: Split C-002 from C-001"
    assert (
        engineer.post(
            f"/api/v1/findings/{crack.pk}/decision/", {"verdict": "rejected", "version": 0}
        ).status_code
        == 409
    )
    assert undo(engineer, first).status_code == 400
    assert len(standing()) == 2


@pytest.mark.parametrize(
    ("action", "fields"),
    [
        ("split", {"points": [[5, 500], [20, 500]]}),
        ("split", {"points": [[5, 5], [5, 5]]}),
        ("cut", {"points": [[-9, -9], [999, -9], [999, 999], [-9, 999]]}),
        ("cut", {"points": [[1, 1], [2, 2]]}),
        ("extend", {"points": [["nan", 1], [2, 2]]}),
        ("merge", {}),
        ("judge", {"state": 4}),
        ("reading", {"reading_mm": "wide"}),
        ("comment", {}),
    ],
)
def test_a_wrong_edit_is_refused_and_changes_nothing(crack, edit, action, fields):
    before = snapshot()
    edit(action, crack, status=400, **fields)
    assert snapshot() == before


def test_only_the_portfolios_inspectors_edit(cast, photo, crack, edit, as_user):
    edit("decide", crack, verdict="rejected", client=as_user(cast.viewer), status=403)
    edit("decide", crack, verdict="rejected", client=as_user(cast.outsider), status=404)
    edit("draw", photo=photo.pk, kind="spalling", points=SQUARE, client=as_user(cast.viewer), status=403)


def test_a_gauge_a_tape_or_a_judgement_sets_a_state_with_no_scale(photo, crack, edit, inspector):
    inspector.post(f"/api/v1/photos/{photo.pk}/scale/", {"source": "none"})
    spall = edit("draw", photo=photo.pk, kind="spalling", points=SQUARE)["findings"][0]["id"]
    assert [each.rated.state for each in standing()] == [None, None]
    for action, finding, fields, state, label in (
        ("reading", crack.pk, {"reading_mm": "0,2"}, 1, "Gauge reading of 0.2 mm"),
        ("reading", crack.pk, {"reading_mm": "0.05 in"}, 2, "Gauge reading of 1.27 mm"),
        ("reading", spall, {"reading_mm": 200}, 3, "Taped on site at 200 mm"),
        ("judge", crack.pk, {"state": 3}, 3, "inspector's judgement"),
    ):
        edit(action, finding, **fields)
        condition = inspector.get(f"/api/v1/findings/{finding}/").data["condition"]
        assert condition["state"] == state and label in condition["reason"]


def test_a_new_analysis_keeps_every_decision_and_adds_no_duplicate(cast, photo, crack, edit, inspector, work):
    def again():
        assert inspector.post(f"/api/v1/surveys/{cast.survey.pk}/analyse/").data == {"queued": 1}
        work()

    again()
    (fresh,) = standing()
    assert (fresh.pk != crack.pk, fresh.defect.label) == (True, "C-001")
    edit("decide", crack, verdict="accepted", status=409)
    for action, fields in (
        ("cut", {"points": [[0, 0], [550, 0], [550, 512], [0, 512]]}),
        ("change_kind", {"kind": "corrosion"}),
        ("decide", {"verdict": "rejected"}),
    ):
        edit(action, fresh, **fields)
        before = snapshot()
        again()
        assert snapshot() == before


def test_a_rejected_scrap_does_not_hide_the_crack_that_a_better_model_finds(
    cast, photo, crack, edit, inspector, work
):
    Finding.objects.update(verdict="rejected", outline=[[[50, 60], [130, 60], [130, 170], [50, 170]]])
    inspector.post(f"/api/v1/surveys/{cast.survey.pk}/analyse/")
    work()
    assert standing()[0].length_px == pytest.approx(0.85 * LENGTH_PX, rel=0.1)


def test_the_queue_has_the_worst_first_and_comes_back_to_what_was_skipped(cast, upload, work, inspector):
    fair, poor, unscaled = (
        upload(cracked(width), f"{mm}.jpg", mm and Scale(mm, "given", 0.02))
        for width, mm in ((4, 0.2), (5, 1), (3, None))
    )
    work()
    address, seen = inspector.get(f"/surveys/{cast.survey.pk}/review/").url, []
    for _ in range(4):
        context = inspector.get(address).context
        seen.append(context["photo"])
        address = context["next"]
    assert seen == [poor, fair, unscaled, poor]
    accept_all(cast.survey)
    assert queue.waiting_photos(cast.survey.pk) == []


def test_the_accuracy_page_counts_decisions_and_gauge_errors(cast, photo, crack, edit, inspector):
    edit("split", crack, points=across(0.3))
    edit("reading", crack, reading_mm=0.5)
    edit("change_kind", crack.pk + 1, kind="efflorescence")
    edit("draw", photo=photo.pk, kind="spalling", points=SQUARE)
    context = inspector.get(f"/portfolios/{cast.portfolio.pk}/accuracy/").context
    (row,) = context["models"]
    assert (row["kind"], str(row["right"]), context["drawn"]) == (
        "Crack",
        "50% (12 to 88)",
        [("Spalling", 1)],
    )
    assert context["gauge"]["bias_mm"] == pytest.approx(standing()[0].max_width_mm - 0.5)


@pytest.mark.parametrize("by_worker", [False, True])
def test_tiles_hold_the_photos_own_pixels(upload, inspector, work, monkeypatch, by_worker):
    pixels = surface(700, 3300).copy()
    pixels[600:, 3200:] = 20
    photo = upload(pixels)
    if by_worker:
        monkeypatch.setattr("inspection.tiles.AHEAD_FROM_PX", 10**6)
        work()
        photo.file.delete(save=False)

    def tile(path):
        response = inspector.get(f"/photos/{photo.pk}/tiles/{path}.jpg")
        return np.asarray(Image.open(io.BytesIO(response.content))) if response.content else None

    corner = tile("0/6/1")
    assert corner.shape == (188, 228, 3)
    assert corner[90:, 130:].max() < 40 < corner[:80].mean()
    assert (tile("1/3/0").shape, tile("2/0/0"), tile("0/7/0")) == ((350, 114, 3), None, None)


@pytest.mark.parametrize("reach_px", [30, 600, 1500])
def test_an_excerpt_shows_the_finding_with_its_outline_on_it(upload, edit, inspector, reach_px):
    pixels = np.full((1700, 3300, 3), 200, np.uint8)
    left, top = 3290 - reach_px, 1690 - reach_px
    pixels[top:1690, left:3290] = 0
    corners = [[left, top], [3290, top], [3290, 1690], [left, 1690]]
    made = edit("draw", photo=upload(pixels).pk, kind="spalling", points=corners)["findings"][0]["id"]
    shown = np.asarray(Image.open(io.BytesIO(inspector.get(f"/findings/{made}/picture.jpg").content)), int)
    dark, outlined = np.argwhere(shown.max(axis=2) < 60), np.argwhere(np.ptp(shown, axis=2) > 60)
    assert (
        np.abs([dark.min(axis=0) - outlined.min(axis=0), dark.max(axis=0) - outlined.max(axis=0)]).max() <= 5
    )


def test_the_width_profile_is_in_millimetres(crack, inspector):
    (line,) = inspector.get(f"/findings/{crack.pk}/profile.json").json()["lines"]
    assert line[-1][2] == pytest.approx(crack.length_mm, rel=0.01)
    assert np.nanmean(np.array(line, float)[:, 3]) == pytest.approx(crack.mean_width_mm, abs=0.01)


class TestNotes:
    @pytest.fixture
    def note(self, cast, inspector):
        def send(client=inspector, **fields):
            return client.post(
                "/api/v1/observations/",
                {"survey": cast.survey.pk, "subject": "scour", "text": "Pier 2 <b>undermined</b>"} | fields,
            )

        return send

    def test_a_critical_one_alerts_engineers_until_one_acknowledges_it(
        self, cast, note, as_user, settings, mailoutbox, django_capture_on_commit_callbacks
    ):
        settings.SENDS_EMAIL = True
        engineer = as_user(cast.engineer)
        engineer.post("/email/", {"email": "engineer@example.org"})
        with django_capture_on_commit_callbacks(execute=True):
            made, twice = note(is_critical=True).data, note(is_critical=True).data
        assert (made, [mail.to for mail in mailoutbox]) == (twice, [["engineer@example.org"]])
        assert "&lt;b&gt;undermined" in engineer.get("/alerts/").text
        assert all(
            "undermined" not in as_user(who).get("/alerts/").text for who in (cast.viewer, cast.outsider)
        )
        assert (Action.objects.get().priority, Structure.objects.get().summary.suggested) == (
            "urgent",
            "poor",
        )
        url = f"/api/v1/observations/{made['id']}/"
        assert (
            as_user(cast.inspector).delete(url).status_code
            == as_user(cast.inspector).patch(url, {"is_critical": False}).status_code
            == 403
        )
        engineer.post(f"/notes/{made['id']}/acknowledge/")
        assert "undermined" not in engineer.get("/alerts/").text

    def test_a_survey_with_notes_never_reads_as_clear(self, cast, note, upload, work, inspector):
        upload(surface())
        work()
        statuses = [Structure.objects.get().summary.status]
        for fields in ({"subject": "not_reached"}, {"state": 2}):
            assert note(**fields).status_code == 201
            statuses.append(Structure.objects.get().summary.status)
        assert (statuses, Structure.objects.get().summary.suggested) == (
            ["clear", "incomplete", "defects"],
            "fair",
        )

    def test_what_is_refused(self, cast, note, inspector):
        assert (note(state=4).status_code, note(subject="not_reached", state=1).status_code) == (403, 400)
        url = f"/api/v1/observations/{note().data['id']}/"
        assert [inspector.patch(url, {"text": text, "version": 0}).status_code for text in "ab"] == [200, 409]
        Survey.objects.update(stage="signed")
        assert note(text="Later").status_code == 400


def test_a_merge_never_improves_the_state_and_keeps_comments_and_actions(cast, crack, edit, inspector):
    edit("split", crack, points=across(0.3))
    other = standing()[1]
    edit("reading", crack, reading_mm="0.1")
    edit("reading", other, reading_mm="1.500")
    edit("judge", crack, state=1)
    edit("comment", other, text="Leaking")
    action = Action.objects.create(structure=cast.structure, defect=other.defect, title="Seal")
    merged = edit("merge", crack, other)
    assert [
        (each.rated.state, each.comments.count(), each.defect.actions.count()) for each in standing()
    ] == [(3, 1, 1)]
    assert "Widest crack: 1.50 mm" in Structure.objects.get().summary.description
    undo(inspector, merged)
    assert (other.comments.count(), other.defect.actions.get()) == (1, action)


def test_an_inspector_cannot_undo_an_engineers_state(cast, photo, crack, edit, as_user, inspector):
    engineer = as_user(cast.engineer)
    engineer.post(f"/api/v1/findings/{crack.pk}/override/", {"state": 4, "reason": "Moving"})
    edit("decide", crack, verdict="rejected", status=403)
    edit("split", crack, points=across(0.3), status=403)
    edit("change_kind", crack, kind="exposed_rebar", client=engineer, status=400)
    assert inspector.delete(f"/api/v1/photos/{photo.pk}/").status_code == 403
    edit("decide", crack, verdict="accepted")
    assert standing()[0].rated.state == 4


def test_a_rejected_neighbour_does_not_take_an_unreviewed_finding_with_it(
    cast, photo, crack, edit, inspector, work
):
    twin = edit("draw", photo=photo.pk, kind="crack", points=PATH[::80].tolist())["findings"][0]["id"]
    edit("decide", twin, verdict="rejected")
    inspector.post(f"/api/v1/surveys/{cast.survey.pk}/analyse/")
    work()
    assert standing() == [crack]


@pytest.mark.parametrize(("width_px", "aside_px"), [(0, 0), (1.5, 2), (16, 6), (36, 5)])
def test_a_drawn_crack_has_the_width_of_its_dark_line_or_none(upload, edit, width_px, aside_px):
    path = crack_path((60, 200), (600, 260), 2, width_px=12)
    photo = upload(cracked(width_px, path) if width_px else surface())
    made = edit(
        "draw", photo=photo.pk, kind="crack", points=np.add(path[::40], [0, aside_px]).tolist(), brush_px=4
    )
    measured = Finding.objects.get(pk=made["findings"][0]["id"]).mean_width_px
    assert measured == (pytest.approx(width_px, rel=0.12, abs=0.4) if width_px else None)


def test_the_last_person_to_vouch_for_a_finding_is_named(cast, crack, edit, as_user, inspector):
    edit("decide", crack, verdict="accepted", client=as_user(cast.engineer))
    cut = edit("cut", crack, points=[[0, 0], [200, 0], [200, 300], [0, 300]])
    for name in ("inspector", "engineer"):
        assert f"Accepted by {name}" in inspector.get(f"/surveys/{cast.survey.pk}/history/?of=findings").text
        undo(inspector, cut)


def test_a_note_marks_its_photo_and_element_and_alerts_again_when_rewritten(
    cast, upload, work, inspector, as_user
):
    photo, deck = upload(surface()), Element.objects.create(structure=cast.structure, name="Deck")
    work()
    inspector.patch(f"/api/v1/photos/{photo.pk}/", {"element": deck.pk})
    fields = {
        "survey": cast.survey.pk,
        "photo": photo.pk,
        "subject": "delamination",
        "text": "Hollow",
        "is_critical": True,
    }
    note, engineer = inspector.post("/api/v1/observations/", fields).data["id"], as_user(cast.engineer)
    assert inspector.get(f"/api/v1/photos/{photo.pk}/").data["outcome"]["text"] == "1 defect noted on site"
    assert "in Deck" in inspector.get(f"/api/v1/structures/{cast.structure.pk}/suggestion/").data["reason"]
    engineer.post(f"/notes/{note}/acknowledge/")
    inspector.patch(f"/api/v1/observations/{note}/", {"text": "Fractured"}, format="json")
    assert "Fractured" in engineer.get("/alerts/").text
