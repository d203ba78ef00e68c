"""Notes of what was seen on site, and the alerts that critical ones raise."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from inspection.history import Conflict
from inspection.models import ConditionState, Observation, Photo, Survey
from inspection.review import observations
from ml.errors import InputError


class ObservationForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Observation
        fields = [*observations.FIELDS, "version"]
        labels = {"text": "What you found, and where", "is_critical": "Critical"}
        widgets = {"text": forms.Textarea({"rows": 3}), "version": forms.HiddenInput}

    def __init__(self, data: Any, instance: Observation, **options: Any) -> None:
        super().__init__(data, instance=instance, **options)
        fields: Any = self.fields
        fields["element"].queryset = instance.survey.structure.elements.all()
        fields["photo"].queryset = Photo.objects.filter(survey=instance.survey, archived_at=None)
        fields["state"].choices = [
            ("", "No state"),
            *((state, f"State {state}, {name.lower()}") for state, name in ConditionState.choices),
        ]


def add(request: HttpRequest, pk: int) -> HttpResponse:
    return _form_page(request, Observation(survey=Survey.objects.get_for(request.user, pk, Role.INSPECTOR)))


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    return _form_page(request, Observation.objects.get_for(request.user, pk, Role.INSPECTOR))


def _form_page(request: HttpRequest, observation: Observation) -> HttpResponse:
    initial = {"photo": request.GET["photo"]} if request.GET.get("photo", "").isdecimal() else {}
    form, back = (
        ObservationForm(request.POST.copy() or None, observation, initial=initial),
        observation.survey,
    )
    if form.is_valid():
        try:
            if "remove" in request.POST and observation.pk:
                observations.remove(observation, request.user)
            else:
                observations.save(observation, request.user)
            return redirect(f"{back.get_absolute_url()}#notes")
        except Conflict as conflict:
            form.data["version"] = conflict.version  # type: ignore[index]
            form.add_error(None, f"{conflict} Save again to replace it.")
        except ValidationError as error:
            form.add_error(None, error)
        except (InputError, PermissionDenied) as error:
            form.add_error(None, str(error))
    return render(
        request,
        "removable_form.html",
        {"form": form, "title": "Note from the site", "parent": back},
    )


def alerts(request: HttpRequest) -> HttpResponse:
    """Every page asks for this, again and again."""
    unseen = observations.alerts_for(request.user)
    return render(request, "inspection/_alerts.html", {"alerts": unseen[:3], "count": unseen.count()})


@require_POST
def acknowledge(request: HttpRequest, pk: int) -> HttpResponse:
    observation = Observation.objects.get_for(request.user, pk, Role.ENGINEER, archived_too=True)
    observations.acknowledge(observation, request.user)
    return redirect(f"{observation.survey.structure.get_absolute_url()}#actions")
