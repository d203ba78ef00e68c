"""Adding, changing and listing actions."""

from decimal import Decimal

from django import forms
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from assets.access import Role
from assets.models import Membership, Structure, Units
from assets.units import unit_for
from assets.views.map import filtered
from inspection.models import Action, Defect
from inspection.tracking.history import defect_quantity
from inspection.worklist.forms import ActionForm
from inspection.worklist.listing import ActionFilter
from inspection.worklist.sheets import actions_sheet


@filtered
def index(request: HttpRequest) -> HttpResponseBase:
    filters = ActionFilter(
        {"status": "unfinished"} | request.GET.dict(), Action.objects.visible_to(request.user)
    )
    if not filters.is_valid():
        raise ValidationError(filters.errors.as_data())
    actions = filters.qs.with_currency().select_related("structure").defer("structure__line")
    if format := request.GET.get("format"):
        return actions_sheet(actions, format)
    context = {"filters": filters, "page": Paginator(actions, 50).get_page(request.GET.get("page"))}
    return render(request, "inspection/actions.html", context)


@filtered
def add(request: HttpRequest, pk: int) -> HttpResponse:
    """For a `defect`, it starts with that defect's measured quantity."""
    structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
    action = Action(structure=structure)
    if defect := forms.IntegerField(required=False).clean(request.GET.get("defect")):
        action.defect = get_object_or_404(Defect, structure=structure, pk=defect)
        action.title = f"Repair {action.defect.get_kind_display().lower()} {action.defect}"
        if measured := defect_quantity(action.defect):
            quantity, stored = measured
            size = unit_for(stored, structure.portfolio.units).size
            action.quantity = Decimal(f"{quantity / size:.4f}").normalize()
            action.unit = stored.replace("m", "ft") if structure.portfolio.units == Units.US else stored
    return _form_page(request, action)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    role = Role.INSPECTOR if request.method == "POST" else Role.VIEWER
    return _form_page(request, Action.objects.get_for(request.user, pk, role))


def _form_page(request: HttpRequest, action: Action) -> HttpResponse:
    structure = action.structure
    back = {
        "worklist": f"{reverse('worklist')}?portfolio={structure.portfolio_id}",
        "actions": reverse("actions"),
    }.get(request.GET.get("back", ""), f"{structure.get_absolute_url()}#actions")
    form = ActionForm(request.POST or None, instance=action)
    if form.is_valid():
        form.save()
        return redirect(back)
    members = Membership.objects.filter(portfolio=structure.portfolio_id).values_list(
        "user__username", flat=True
    )
    context = {
        "form": form,
        "action": action,
        "back": back,
        "owners": sorted(members),
        "can_edit": structure.allows(request.user, Role.INSPECTOR),
    }
    return render(request, "inspection/action_form.html", context)
