"""A portfolio's models, and a fine-tuning's progress and result."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from django import forms
from django.contrib import messages
from django.core.files.storage import default_storage
from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.models import Portfolio, Structure
from inspection.learning import choosing, planning, reanalysing, registering, wording
from inspection.learning.models import PHOTO_TASKS, Choice, FineTuning, Reanalysis, Task, TrainedModel
from inspection.models import Photo
from ml.errors import InputError

LISTED = 10  # Of a portfolio's latest choices and fine-tunings.


class RegisterForm(forms.Form):
    name = forms.CharField(
        max_length=100, required=False, help_text="Optional, such as U-Net for the viaducts."
    )


class ChoiceForm(forms.Form):
    task = forms.ChoiceField(choices=Task.choices)
    model = forms.ModelChoiceField(TrainedModel.objects.live(), required=False)


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk)
    models = list(TrainedModel.objects.live().filter(portfolio=portfolio).select_related("made_by"))
    reanalysis = Reanalysis.objects.filter(portfolio=portfolio).first()
    context = {
        "portfolio": portfolio,
        "tasks": [_section(portfolio, task, models) for task in Task],
        "outdated": reanalysing.outdated(portfolio).aggregate(
            photos=Count("pk"), surveys=Count("survey", distinct=True)
        ),
        "reanalysis": reanalysis,
        "is_busy": any(job and job.is_waiting for job in (*models, reanalysis)),
        "choices": Choice.objects.filter(portfolio=portfolio).select_related("model", "made_by")[:LISTED],
        "runs": FineTuning.objects.filter(portfolio=portfolio)
        .select_related("made_by")
        .defer("losses")[:LISTED],
        "has_torch": bool(find_spec("torch")),
        "can_choose": portfolio.allows(request.user, Role.ENGINEER),
        "can_register": portfolio.allows(request.user, Role.ADMIN),
    }
    return render(request, "learning/models.html", context)


def _section(portfolio: Portfolio, task: Task, models: list[TrainedModel]) -> dict[str, Any]:
    line = choosing.succession(portfolio, task)
    rows = [
        {
            "model": model,
            "version": choosing.version_of(model, task),
            "is_in_use": model == line[-1],
            "was_in_use": model in line,
        }
        for model in (*(each for each in models if each.finds == task), None)
    ]
    section: dict[str, Any] = {"task": task, "rows": rows}
    if task in PHOTO_TASKS:
        section["running"] = FineTuning.objects.filter(
            planning.WAITING, portfolio=portfolio, finds=task
        ).first()
        try:
            section["plan"] = planning.plan(portfolio, task)
        except InputError as lack:
            section["lack"] = str(lack)
    return section


def register(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk, Role.ADMIN)
    form = RegisterForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            files = request.FILES.getlist("files")
            model, added = registering.register(portfolio, files, request.user, form.cleaned_data["name"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Registered {model}." if added else f"{model} was registered already.")
            return redirect("models", pk)
    return render(request, "learning/register.html", {"portfolio": portfolio, "form": form})


@require_POST
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk, Role.ENGINEER)
    form = ChoiceForm(request.POST)
    with _reporting(request):
        if not form.is_valid() or ((model := form.cleaned_data["model"]) and model.portfolio_id != pk):
            raise InputError("That model is not in the list.")
        choice = choosing.choose(portfolio, form.cleaned_data["task"], model, request.user)
        messages.success(request, f"{choice}." if choice else "That model was in use already.")
    return redirect("models", pk)


@require_POST
def fine_tune(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk, Role.ENGINEER)
    with _reporting(request):
        return redirect(planning.ask(portfolio, request.POST.get("task", ""), request.user))
    return redirect("models", pk)


@require_POST
def reanalyse(request: HttpRequest, pk: int) -> HttpResponse:
    reanalysing.ask(Portfolio.objects.get_for(request.user, pk, Role.ENGINEER), request.user)
    return redirect("models", pk)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    registering.try_again(model := TrainedModel.objects.get_for(request.user, pk, Role.ADMIN))
    return redirect("models", model.portfolio_id)


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    model = TrainedModel.objects.get_for(request.user, pk, Role.ADMIN)
    with _reporting(request):
        choosing.archive(model)
        messages.success(request, f"Removed {model} from the list.")
    return redirect("models", model.portfolio_id)


def fine_tuning(request: HttpRequest, pk: int) -> HttpResponse:
    run = FineTuning.objects.select_related("portfolio", "made_by", "new").get_for(request.user, pk)
    kept_out = run.examples.filter(is_kept_out=True).values("photo__survey__structure")
    in_use = choosing.in_use(run.portfolio_id, run.finds)
    context = {
        "run": run,
        "stage": wording.stage_of(run),
        "curve": wording.loss_curve(run),
        "photos": run.examples.aggregate(
            taught=Count("pk", filter=Q(is_kept_out=False)), kept_out=Count("pk", filter=Q(is_kept_out=True))
        ),
        "structures": Structure.objects.filter(pk__in=kept_out),
        "in_use": in_use,
        "in_use_version": choosing.version_of(in_use, run.finds),
        "can_choose": run.allows(request.user, Role.ENGINEER),
    }
    if run.figures:
        context["tone"], context["verdict"] = wording.verdict_of(run.figures)
        context |= {"table": wording.table_of(run.figures), "examples": wording.telling_examples(run)}
    return render(request, "learning/fine_tuning.html", context)


@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    planning.stop(run := FineTuning.objects.get_for(request.user, pk, Role.ENGINEER))
    return redirect(run)


def overlay(request: HttpRequest, pk: int, photo: int) -> FileResponse:
    examples = FineTuning.objects.get_for(request.user, pk).examples.exclude(overlay="").defer("marks")
    name = str(get_object_or_404(examples, photo=Photo.objects.get_for(request.user, photo)).overlay)
    if not default_storage.exists(name):
        raise Http404
    return FileResponse(default_storage.open(name), content_type="image/jpeg")


@contextmanager
def _reporting(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
