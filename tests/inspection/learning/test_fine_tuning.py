"""Fine-tuning on a portfolio's reviews: what it learns from, how it shares a worker, and what it shows."""

import shutil
import sys

import cv2
import numpy as np
import pytest
from celery import current_app
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from inspection.learning import planning, tasks, training, wording
from inspection.learning.marks import marks_of
from inspection.learning.models import FineTuning
from inspection.models import Analysis, Finding, Verdict
from inspection.review import edits, recording
from inspection.uploads import add_photo
from ml.card import SHIPPED
from ml.errors import InputError
from ml.finding import Finding as Measured
from ml.kinds import Kind
from ml.shapes import filled
from tests.pictures import crack_path

AREAS = (Kind.CORROSION, Kind.SPALLING)


def structures_of(candidates):
    return {each.structure_id for each in candidates}


def ask(cast, as_user, task="cracks", steps=4):
    fields = {"portfolio": cast.portfolio.pk, "task": task, "steps": steps}
    return as_user(cast.engineer).post("/api/v1/fine-tunings/", fields).data


def test_it_says_what_is_lacking_and_keeps_whole_structures_out(cast, as_user, reviewed):
    first = reviewed(10)
    reviewed(2)
    assert "There are 12, of 2 structures" in ask(cast, as_user)["detail"]
    reviewed(2)
    twin = ContentFile(first[0].file.read(), "twin.jpg")
    survey = (last := reviewed(1)[0]).survey
    plan = planning.plan(cast.portfolio, "cracks")
    assert (len(plan.taught), len(plan.kept_out), plan.structures_kept_out) == (10, 5, 3)
    assert not structures_of(plan.taught) & structures_of(plan.kept_out)
    assert "confirmed corrosion in 6 reviewed photos" in ask(cast, as_user, "areas")["detail"]
    assert "Only the models of cracks" in ask(cast, as_user, "rebar")["detail"]

    copy = add_photo(survey, twin, cast.inspector)[0]
    Analysis.objects.filter(photo=copy).update(state="done", usable=True)
    last.findings.filter(verdict=Verdict.REJECTED).update(photo=copy)
    with pytest.raises(InputError, match="Too few structures can be kept out"):  # The same bytes count once.
        planning.plan(cast.portfolio, "cracks")
    for change in ({"length_px": None}, {"length_px": 200, "verdict": Verdict.UNREVIEWED}):
        last.findings.update(**change)
        assert "There are 14, of 4" in ask(cast, as_user)["detail"]


def test_a_drawn_crack_is_learnt_at_its_own_width_and_a_changed_kind_as_a_mistake(cast, upload, work):
    photo = upload()
    work()
    recording.apply(cast.survey, edits.change_kind(photo.findings.get(), "efflorescence"), cast.inspector)
    recording.apply(cast.survey, edits.draw(photo, "crack", crack_path()[::40], 10), cast.inspector)
    marks, drawn = marks_of(photo.pk), Finding.objects.get(kind="crack")
    assert [each["kind"] for each in marks["rejected"]] == ["crack"]
    assert [(each["kind"], each["is_own"]) for each in marks["confirmed"]] == [
        ("efflorescence", False),
        ("crack", True),
    ]
    assert filled(marks["confirmed"][1]["outline"]).area / drawn.length_px == pytest.approx(5, abs=1)


def test_a_large_photo_gives_a_few_tiles_and_one_around_each_rejected_finding(torch, tmp_path):
    from ml.training.finetuning import Review, cut_examples

    def square(x, y):
        return Measured(
            Kind.CRACK, None, [x, y, x + 9, y + 9], 0, [[[x, y], [x + 9, y], [x + 9, y + 9], [x, y + 9]]]
        )

    pixels = np.zeros((2000, 3000, 3), np.uint8)
    pixels[1980:1990, 700:710, 0] = 255
    cut_examples("cracks", pixels, Review([square(2700, 100)], [square(700, 1980)]), 100, tmp_path / "photo")
    masks = [
        cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in sorted(tmp_path.glob("photo/reviewed-*.mask"))
    ]
    assert [int(mask.sum()) for mask in masks] == [100, 0, 0, 0]
    (rejected,) = tmp_path.glob("photo/rejected-*.png")
    assert np.count_nonzero(cv2.imread(rejected)[..., 2]) == 100


def test_it_gives_way_resumes_elsewhere_and_compares(
    torch, cast, as_user, reviewed, choose, upload, work, monkeypatch, settings
):
    photos = [photo for _ in range(3) for photo in reviewed()]
    monkeypatch.setattr(current_app.amqp.queues, "_consume_from", {"analysis": None, "training": None})
    monkeypatch.setattr(training, "LOOK_UP_EVERY_S", 0)
    monkeypatch.setattr("ml.training.train.CALIBRATION_CROPS", 1)
    pk = ask(cast, as_user)["id"]
    assert "fine-tuned already" in ask(cast, as_user)["detail"]
    Finding.objects.filter(photo__in=photos).update(archived_at=timezone.now())  # Too late to count.
    steps, rests, on_step = [], [], training.Turn.on_step

    def upload_at_the_first(turn, step, loss):
        steps.append(step)
        if step == 1:
            upload()
        monkeypatch.setattr(training, "TURN_S", 0 if step == 2 else 1000)
        on_step(turn, step, loss)

    monkeypatch.setattr(training.Turn, "on_step", upload_at_the_first)
    monkeypatch.setattr(training, "sleep", rests.append)
    tasks.fine_tune(pk)
    run = FineTuning.objects.get()
    assert (run.state, steps, rests) == ("queued", [1, 2], [training.REST_S])
    monkeypatch.setattr(training, "TURN_S", 1000)
    assert "step 2 of 4. Waiting for a worker" in as_user(cast.viewer).get(run.get_absolute_url()).text

    shutil.rmtree(settings.DATA_FOLDER)
    work()
    run.refresh_from_db()
    assert (run.state, run.reason, steps, len(run.losses)) == ("done", "", [1, 2, 3, 4], 4)
    assert run.new.state == "done" and run.new.version.startswith("cracks-tuned-")
    for side in run.figures["kinds"]["crack"].values():
        assert side["overlap"] > 0.8 and (side["rejected"], side["rejected_again"]) == (5, 0)
    assert not list((settings.DATA_FOLDER / "cache" / "finetuning").iterdir())
    assert not any(name.endswith("checkpoint") for name in default_storage.listdir("finetuning")[1])
    page = as_user(cast.engineer).get(run.get_absolute_url()).text
    assert "Promote the new model" in page and "flatters" in page and page.count("<figure") == 4

    assert choose(run.new_id).status_code == 201
    Finding.objects.update(archived_at=None)
    reviewed()
    taught = {each.photo.survey.structure_id for each in run.examples.filter(is_kept_out=False)}
    plan = planning.plan(cast.portfolio, "cracks")
    assert plan.start == run.new and not taught & structures_of(plan.kept_out)


def test_the_area_network_is_fine_tuned_where_both_its_kinds_were_reviewed(
    torch, cast, as_user, reviewed, work, monkeypatch
):

    def copy_shipped(
        network, out
    ):  # Exporting is slow, and tests/ml/test_training.py does it for this network.
        shutil.copytree(SHIPPED / "areas", out, dirs_exist_ok=True)
        return "0"

    monkeypatch.setattr("ml.training.train.export", lambda network, out, graph: copy_shipped(network, out))
    for _ in range(3):
        reviewed(kinds=AREAS)
    ask(cast, as_user, "areas", steps=1)
    work()
    run = FineTuning.objects.get()
    assert (run.reason, run.new.finds, run.new.state) == ("", "areas", "done")
    assert sorted(run.figures["kinds"]) == ["corrosion", "spalling"] and run.figures["confirmed"] == 10
    assert "Spalling: overlap" in as_user(cast.viewer).get(run.get_absolute_url()).text


def test_without_pytorch_it_says_what_to_install_and_it_can_be_stopped(
    cast, as_user, reviewed, work, monkeypatch
):
    for _ in range(3):
        reviewed()
    engineer = as_user(cast.engineer)
    stopped = engineer.post(f"/api/v1/fine-tunings/{ask(cast, as_user)['id']}/stop/").data
    assert (stopped["state"], stopped["reason"]) == ("failed", "It was stopped.")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "Fine-tuning needs PyTorch" in engineer.get(f"/portfolios/{cast.portfolio.pk}/models/").text
    pk = ask(cast, as_user)["id"]
    work()
    assert "pip install" in engineer.get(f"/fine-tunings/{pk}/").text


@pytest.mark.parametrize(
    ("overlaps", "better", "tone"),
    [
        ([0.6], 3, "clear"),
        ([0.6], 1, "incomplete"),
        ([0.505], 3, "incomplete"),
        ([0.4], 0, "defects"),
        ([0.4], 3, "incomplete"),
        ([0.7, 0.4], 3, "incomplete"),
    ],
)
def test_a_new_model_is_called_better_only_when_it_clearly_is(overlaps, better, tone):
    kinds = {index: {"old": {"overlap": 0.5}, "new": {"overlap": new}} for index, new in enumerate(overlaps)}
    assert wording.verdict_of({"kinds": kinds, "photos_better": better, "photos_worse": 1})[0] == tone
