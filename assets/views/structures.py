"""Adding and changing structures. A structure's own page belongs to `inspection`."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.forms import ElementForm, StructureForm
from assets.models import Element, Portfolio, Structure
from assets.portfolios import open_for_structures


def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    if pk is None:
        structure, portfolios = None, open_for_structures(request.user)
    else:
        structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
        portfolios = Portfolio.objects.filter(pk=structure.portfolio_id)
    form = StructureForm(request.POST or None, portfolios, structure)
    if form.is_valid():
        return redirect(form.save())
    can_archive = structure and structure.allows(request.user, Role.ENGINEER)
    context = {"form": form, "structure": structure, "can_archive": can_archive}
    return render(request, "assets/structure_form.html", context)


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.ENGINEER, archived_too=True)
    restore = "restore" in request.POST
    Structure.objects.filter(pk=pk).change(archived_at=None if restore else timezone.now())
    messages.success(request, f"{'Restored' if restore else 'Archived'} {structure}.")
    return redirect(structure if restore else structure.portfolio)


def add_element(request: HttpRequest, pk: int) -> HttpResponse:
    return _element_page(
        request, Element(structure=Structure.objects.get_for(request.user, pk, Role.INSPECTOR))
    )


def edit_element(request: HttpRequest, pk: int) -> HttpResponse:
    return _element_page(request, Element.objects.get_for(request.user, pk, Role.INSPECTOR))


def _element_page(request: HttpRequest, element: Element) -> HttpResponse:
    form = ElementForm(request.POST or None, instance=element)
    if form.is_valid():
        return redirect(form.save().structure)
    title = "Edit element" if element.pk else "Add an element"
    return render(request, "form.html", {"form": form, "title": title, "parent": element.structure})
