"""Adding and changing structures. A structure's own page belongs to `inspection`."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import ProtectedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from assets import ratings
from assets.access import Role
from assets.forms import ElementForm, RatingForm, StructureForm
from assets.models import Element, Portfolio, Rating, Structure
from assets.models.conditions import COMPONENTS
from assets.models.elements import IN_USE
from assets.portfolios import open_for_structures
from assets.usual_elements import usual_elements


def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    if pk is None:
        structure, portfolios = None, open_for_structures(request.user)
    else:
        structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
        portfolios = Portfolio.objects.filter(pk=structure.portfolio_id)
    form = StructureForm(request.POST or None, portfolios, structure)
    if form.is_valid():
        try:
            return redirect(form.save())
        except ValidationError as error:
            form.add_error(None, error)
    can_archive = structure and structure.allows(request.user, Role.ENGINEER)
    context = {"form": form, "structure": structure, "can_archive": can_archive}
    return render(request, "assets/structure_form.html", context)


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.ENGINEER, archived_too=True)
    restore = "restore" in request.POST
    structure.archived_at = None if restore else timezone.now()
    structure.save(update_fields=["archived_at"])
    messages.success(request, f"{'Restored' if restore else 'Archived'} {structure}.")
    return redirect(structure if restore else structure.portfolio)


def rate(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.ENGINEER)
    rating = Rating(structure=structure, made_by_id=request.user.pk)
    in_force = ratings.previous(rating)
    form = RatingForm(
        request.POST or None,
        instance=rating,
        initial=in_force and dict(zip(COMPONENTS, in_force.components, strict=True)),
    )
    if form.is_valid():
        try:
            ratings.record(rating, [name for name in COMPONENTS if name not in request.POST])
        except ValidationError as error:
            form.add_error(None, error)
        else:
            return redirect(structure)
    return render(
        request, "assets/rating_form.html", {"form": form, "title": "Record a rating", "parent": structure}
    )


def add_usual_elements(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
    rows = [
        ElementForm(request.POST or None, each, prefix=slugify(each.name))
        for each in usual_elements(structure)
    ]
    wanted = [form for form in rows if form.prefix in request.POST.getlist("add")]
    if request.method == "POST" and all(form.is_valid() for form in wanted):
        with transaction.atomic():
            for form in wanted:
                form.save()
        return redirect(structure)
    context = {"rows": [(form, form in wanted or not form.is_bound) for form in rows], "structure": structure}
    return render(request, "assets/usual_elements.html", context)


def add_element(request: HttpRequest, pk: int) -> HttpResponse:
    return _element_page(
        request, Element(structure=Structure.objects.get_for(request.user, pk, Role.INSPECTOR))
    )


def edit_element(request: HttpRequest, pk: int) -> HttpResponse:
    return _element_page(request, Element.objects.get_for(request.user, pk, Role.INSPECTOR))


def _element_page(request: HttpRequest, element: Element) -> HttpResponse:
    form = ElementForm(request.POST or None, element)
    if "remove" in request.POST and element.pk:
        try:
            element.delete()
            return redirect(element.structure)
        except ProtectedError:
            messages.error(request, f"{element} cannot be removed: {IN_USE}")
            return redirect(request.path)
    if form.is_valid():
        return redirect(form.save().structure)
    title = "Edit element" if element.pk else "Add an element"
    return render(request, "removable_form.html", {"form": form, "title": title, "parent": element.structure})
