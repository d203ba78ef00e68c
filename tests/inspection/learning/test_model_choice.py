"""Registering a model, choosing it, and analysing again with it."""

import json
import pickle
import shutil

import pytest
from click.testing import CliRunner
from django.core.files import File
from django.core.files.storage import default_storage

from assets.models import AuditEntry, Structure
from inspection.learning import choosing, loading, reanalysing
from inspection.learning.models import ModelFile, Task, TrainedModel
from inspection.learning.registering import tensors_in
from inspection.models import Finding, Photo, Survey
from ml.card import SHIPPED, Card
from soffit.cli import learning, main
from tests.inspection.signing import sign
from tests.pictures import cracked

BLIND = {"crack": {"threshold": 0.5, "weights": [-9, 0, 0], "min_confidence": 0.9}}
SHIPPED_VERSION = Card.read(SHIPPED / "cracks").version


def model_of(photo):
    return Photo.objects.get(pk=photo.pk).analysis.model.split()[0]


def test_a_chosen_model_analyses_its_own_portfolio_until_it_is_rolled_back(
    cast, as_user, variant, send, choose, upload, work, settings
):
    folder = variant("blind", rules=BLIND)
    (folder / "checkpoint.pt").write_bytes(pickle.dumps({}))
    sent = send(folder)
    assert (sent.status_code, sent.data["task"], sent.data["state"]) == (201, "cracks", "queued")
    assert "yet to try" in choose(sent.data["id"]).data["detail"]
    assert not ModelFile.objects.filter(name="checkpoint.pt").exists()
    work()
    again = send(folder)
    assert (again.status_code, again.data["id"], again.data["state"]) == (200, sent.data["id"], "done")
    assert "missed a plain synthetic crack" in again.data["note"]
    assert [choose(sent.data["id"]).status_code for _ in range(2)] == [201, 204]

    shutil.rmtree(settings.DATA_FOLDER)  # As on a worker that shares no disk.
    elsewhere = Structure.objects.create(portfolio=cast.other_portfolio, reference="R-1", name="Viaduct")
    ours, theirs = upload(), upload(survey=Survey.objects.create(structure=elsewhere))
    work()
    assert (settings.DATA_FOLDER / "cache" / "models" / sent.data["sha256"] / "model.onnx").exists()
    assert [(model_of(each), each.findings.count()) for each in (ours, theirs)] == [
        ("blind", 0),
        (SHIPPED_VERSION, 1),
    ]

    assert as_user(cast.admin).delete(f"/api/v1/models/{sent.data['id']}/").status_code == 400
    assert choose(None).data["is_rollback"]
    later = upload(cracked(seed=1), "later.jpg")
    work()
    assert model_of(later) == SHIPPED_VERSION
    page = as_user(cast.viewer).get(f"/portfolios/{cast.portfolio.pk}/models/").text
    assert "Promoted blind for cracks" in page and "Rolled back to the shipped model for cracks" in page
    assert AuditEntry.objects.get(text="Promoted blind for cracks.").who == "engineer"
    assert "1 photo in 1 survey has not been analysed" in page


def test_rolling_back_twice_goes_back_twice(cast, variant, send, choose):
    first, second = (send(variant(name)).data["id"] for name in "ab")
    TrainedModel.objects.update(state="done")
    rollbacks = [choose(model).data["is_rollback"] for model in (first, second, first, None, second)]
    assert rollbacks == [False, False, True, True, False]
    assert [each and each.pk for each in choosing.succession(cast.portfolio, "cracks")] == [None, second]
    assert "not a model of corrosion" in choose(second, "areas").data["detail"]


@pytest.mark.parametrize("task", [Task.AREAS, Task.REBAR, Task.PAVEMENT])
def test_each_task_gets_its_own_chosen_model(cast, variant, send, choose, work, task):
    model = send(variant("own", task.value)).data["id"]
    work()
    assert choose(model, task.value).status_code == 201
    load = {
        "areas": loading.load_analyser,
        "rebar": loading.load_finder,
        "pavement": loading.load_classifier,
    }[task]
    assert load(*loading.chosen_folders(cast.portfolio.pk, [task])).version.split()[-1] == "own"
    assert loading.chosen_folders(cast.portfolio.pk, [Task.CRACKS]) == []


def test_files_that_are_no_model_are_refused_with_the_cause(variant, send):
    weights = (SHIPPED / "cracks" / "model.safetensors").read_bytes()
    for name, content, words in [
        ("model.safetensors", pickle.dumps({"weights": [1]}), "never loads a pickle"),
        ("model.safetensors", b"", "not a safetensors file"),
        ("model.safetensors", weights[:-100], "should have"),
        ("model.safetensors", None, "no model.safetensors"),
        ("model.json", None, "no model.json"),
        ("model.json", b"[]", "model.json cannot be used"),
        ("model.json", b"\xff\x00", "model.json cannot be used"),
    ]:
        file = variant() / name
        file.unlink() if content is None else file.write_bytes(content)
        assert words in send(file.parent).data["detail"]
    for changes, words in [
        ({"network": "yolo"}, "no network 'yolo'"),
        ({"version": "my model"}, "letters, digits"),
        ({"version": SHIPPED_VERSION, "rules": BLIND}, "already has the version"),
        ({"rules": {}}, "would find nothing"),
        ({"like": "areas", "network": "ssd", "task": "areas"}, "only boxes"),
    ]:
        assert words in send(variant(**changes)).data["detail"]
    assert not TrainedModel.objects.exists()


def test_a_model_that_does_not_run_cannot_be_chosen(variant, send, choose, work, settings):
    broken, diverged, lost = variant("broken"), variant("diverged", "areas"), variant("lost")
    (broken / "model.int8.onnx").write_bytes(b"not a graph")
    with (diverged / "model.safetensors").open("r+b") as file:
        file.seek(next(start for kind, start, _ in tensors_in(File(file)) if kind == "F16"))
        file.write(b"\xff\xff")
    ids = [send(folder).data["id"] for folder in (broken, diverged, lost)]
    default_storage.delete(ModelFile.objects.get(model=ids[2], name="model.json").file.name)
    work()
    reasons = [
        choose(pk, task).data["detail"] for pk, task in zip(ids, ("cracks", "areas", "cracks"), strict=True)
    ]
    for reason, words in zip(reasons, ("cannot be loaded", "not numbers", "missing or damaged"), strict=True):
        assert words in reason and str(settings.DATA_FOLDER) not in reason
    send(lost)
    work()
    assert choose(ids[2]).status_code == 201


def test_a_new_analysis_keeps_decisions_and_leaves_signed_surveys_alone(
    cast, as_user, variant, send, choose, upload, work
):
    engineer, draft = (
        as_user(cast.engineer),
        Survey.objects.create(structure=cast.structure, date="2026-06-01"),
    )
    signed_photo = upload()
    photos = [upload(cracked(seed=seed), f"{seed}.jpg", survey=draft) for seed in (1, 2, 3)]
    work()
    sign(cast)
    work()
    for photo, verdict in zip(photos, ("accepted", "rejected"), strict=False):
        edit = {"action": "decide", "findings": [{"id": photo.findings.get().pk}], "verdict": verdict}
        assert engineer.post("/api/v1/edits/", edit, format="json").status_code == 201

    def signed_state():
        report = engineer.get(f"/api/v1/surveys/{cast.survey.pk}/report.pdf").getvalue()
        return report, engineer.get("/api/v1/findings/", {"survey": cast.survey.pk}).json()

    before = signed_state()
    model = send(variant("blind", rules=BLIND)).data["id"]
    work()
    choose(model)
    job = engineer.post("/api/v1/reanalyses/", {"portfolio": cast.portfolio.pk}).data["id"]
    work()
    assert engineer.get(f"/api/v1/reanalyses/{job}/").data["queued"] == 3
    assert [model_of(each) for each in (signed_photo, *photos)] == [SHIPPED_VERSION, *["blind"] * 3]
    left = Finding.objects.live().filter(photo__survey=draft).order_by("photo")
    assert [(each.photo, each.verdict) for each in left] == [(photos[0], "accepted"), (photos[1], "rejected")]
    assert before[0].startswith(b"%PDF") and signed_state() == before
    assert not reanalysing.outdated(cast.portfolio).exists()


def test_the_command_registers_and_promotes(cast, variant, monkeypatch):
    monkeypatch.setattr(learning, "start_django", lambda migrate: None)
    result = CliRunner().invoke(main, ["register-model", str(variant()), "--portfolio=County", "--promote"])
    assert json.loads(result.stdout)["in_use"] and result.exit_code == 0
    assert choosing.in_use(cast.portfolio.pk, "cracks").version == "cracks-own"
