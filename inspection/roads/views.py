"""The pages of a road's drives."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.models import Structure
from assets.units import unit_for
from inspection.models import Action
from inspection.roads import rating, runs, viewing, wording
from inspection.roads.forms import AreaForm, RoadForm, RunForm, SettingsForm
from inspection.roads.models import LEFT_OUT, Frame, Road, RoadRun
from inspection.roads.results import Results, Row
from ml.pavement.kinds import COLOURS, CRACKED, NORMAL
from ml.video.containers import VIDEO_SUFFIXES

SHEET_SIZE, MAX_FILES_LISTED, MAX_STRETCHES, MAX_KILOMETRES = 24, 40, 30, 60


def _of_kinds(*kinds: str) -> Q:
    return Q(corrected__in=kinds) | Q(corrected="", found__in=kinds)


SHEETS = {
    "all": ("All frames", Q()),
    "unchecked": ("Not checked", Q(is_checked=False)),
    "cracked": ("Cracked", _of_kinds(*CRACKED)),
    **{kind: (kind.capitalize(), _of_kinds(kind)) for kind in (*CRACKED, NORMAL)},
    "marked": ("Pothole, patch or rutting", Q(pothole_m2__gt=0) | Q(patch_m2__gt=0) | Q(rutting=True)),
    "unassessed": ("Not assessed", _of_kinds("") & Q(corrected="") | Q(corrected=LEFT_OUT)),
}


def _run(request: HttpRequest, pk: int, role: Role = Role.VIEWER) -> RoadRun:
    rows = RoadRun.objects.defer("plan", "bookmark", "structure__line").select_related("structure__portfolio")
    return rows.get_for(request.user, pk, role)


def _context(request: HttpRequest, run: RoadRun) -> dict[str, Any]:
    return {
        "run": run,
        "structure": run.structure,
        "units": run.structure.portfolio.units,
        "can_edit": run.allows(request.user, Role.INSPECTOR),
    }


def add(request: HttpRequest, pk: int) -> HttpResponse:
    run = RoadRun(structure=Structure.objects.get_for(request.user, pk, Role.INSPECTOR))

    def create(run: RoadRun, changes: dict[str, Any]) -> None:
        vars(run).update(changes)
        run.clean()
        runs.create(run, request.user)

    return _settings_page(request, run, RunForm, create, "roads/run_form.html")


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    return _settings_page(
        request, _run(request, pk, Role.INSPECTOR), RunForm, runs.change, "roads/run_form.html"
    )


def area(request: HttpRequest, pk: int) -> HttpResponse:
    run = _run(request, pk, Role.INSPECTOR)
    frames = Frame.objects.filter(run=run, file__archived_at=None)
    ids = list(frames.values_list("pk", flat=True))
    first = frames.first()
    state = {"frames": ids[:: max(1, len(ids) // 100)], "corners": run.corners or (first and first.corners)}
    return _settings_page(request, run, AreaForm, runs.change, "roads/area.html", state=state)


def _settings_page(
    request: HttpRequest,
    run: RoadRun,
    form_class: type[SettingsForm],
    save: Callable[[RoadRun, dict[str, Any]], None],
    template: str,
    **context: Any,
) -> HttpResponse:
    form = form_class(request.POST or None, run)
    if form.is_valid():
        try:
            save(run, form.changes)
            return redirect(run)
        except ValidationError as error:
            form.add_error(None, error)
    cameras = (
        RoadRun.objects.live().filter(structure__portfolio=run.structure.portfolio_id).exclude(camera="")
    )
    context |= {
        "form": form,
        "run": run,
        "structure": run.structure,
        "parent": run if run.pk else run.structure,
    }
    return render(
        request,
        template,
        context | {"cameras": cameras.order_by("camera").values_list("camera", flat=True).distinct()},
    )


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    run = RoadRun.objects.get_for(request.user, pk, Role.INSPECTOR, archived_too=True)
    runs.archive(run, restore="restore" in request.POST)
    return redirect(run.structure)


def chainage(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
    road = Road.objects.filter(pk=pk).first() or Road(structure=structure)
    form = RoadForm(request.POST or None, road.start_m, structure.portfolio.units)
    if form.is_valid():
        runs.set_start(pk, form.cleaned_data["start_m"] if form.has_changed() else road.start_m)
        return redirect(structure)
    return render(
        request, "form.html", {"form": form, "title": f"Chainage of {structure.name}", "parent": structure}
    )


def show(request: HttpRequest, pk: int) -> HttpResponse:
    run = _run(request, pk)
    context, results = _context(request, run) | _files(run), Results(run)
    units, totals = context["units"], results.totals
    road = Road.objects.defer("drawn").filter(pk=run.structure_id).first()
    page = Paginator(results.units, 50).get_page(request.GET.get("page"))
    context |= {
        "video_suffixes": sorted(VIDEO_SUFFIXES),
        "has_frames": Frame.objects.filter(run=run, file__archived_at=None).exists(),
        "road": road,
        "is_line_stale": road and (registered := rating.registered_line(road)) and registered != road.line,
        "totals": totals and totals | {"words": wording.described(totals | {"change": None}, units)},
        "cautions": wording.cautions(run, totals) if run.is_read else [],
        "rule": wording.level_rule(bool(run.width_m)),
        "heavy": _with_repairs(run, results.heavy[:MAX_STRETCHES], units),
        "heavy_count": len(results.heavy),
        "kilometres": [wording.described(row, units) for row in results.kilometres[:MAX_KILOMETRES]],
        "kilometre_count": len(results.kilometres),
        "page": page,
        "unit_rows": [wording.described(row, units) for row in page],
        "metre": unit_for("m", units),
    }
    return render(request, "roads/run.html", context)


def _with_repairs(run: RoadRun, stretches: list[Row], units: str) -> list[Row]:
    """Each with the action that would order its repair, or that has."""
    planned = {each.title: each for each in Action.objects.unfinished().filter(structure=run.structure_id)}
    rows = []
    for stretch in stretches:
        row = wording.described(stretch, units)
        title = f"Repair {row['where']}, lane {run.lane}, {row['heading'].lower()}"
        quantity = round(stretch["surveyed_m"] / unit_for("m", units).size)
        rows.append(row | {"title": title, "quantity": quantity, "action": planned.get(title)})
    return rows


def _files(run: RoadRun) -> dict[str, Any]:
    """Pictures are only counted, unless something is wrong with them."""
    files = run.files.filter(archived_at=None)
    is_whole = Q(received=F("size"))
    counts = files.aggregate(
        pictures=Count("pk", filter=Q(role="picture", problem="") & is_whole),
        unread=Count("pk", filter=Q(start_s=None, problem="") & is_whole),
        footage=Count("pk", filter=~Q(role="track") & is_whole),
    )
    listed = files.exclude(Q(role="picture", problem="") & is_whole).order_by("-problem", "name")
    return {
        "files": listed[:MAX_FILES_LISTED],
        "more_files": max(0, listed.count() - MAX_FILES_LISTED),
        "counts": counts,
    }


@gzip_page
def strip(request: HttpRequest, pk: int) -> JsonResponse:
    return JsonResponse(viewing.of_run(_run(request, pk)), json_dumps_params={"separators": (",", ":")})


@gzip_page
def track(request: HttpRequest, pk: int) -> JsonResponse:
    return JsonResponse({"rows": _run(request, pk).plan.get("rows", [])})


def sheet(request: HttpRequest, pk: int) -> HttpResponse:
    """Pages are cut by time, so that correcting frames out of a filter does not skip others."""
    run = _run(request, pk)
    name = request.GET.get("show", "all")
    frames = Frame.objects.filter(SHEETS.get(name, SHEETS["all"])[1], run=run, file__archived_at=None)
    start = request.GET.get("from", "")
    first = Frame.objects.filter(run=run, pk=start).first() if start.isdecimal() and len(start) < 18 else None
    is_before = Q(time_s__lt=first.time_s) | Q(time_s=first.time_s, pk__lt=first.pk) if first else Q(pk=None)
    shown, before = list(frames.exclude(is_before)[: SHEET_SIZE + 1]), frames.filter(is_before)
    earlier = list(before.reverse().values_list("pk", flat=True)[:SHEET_SIZE])
    context = _context(request, run)
    context |= {
        "frames": shown[:SHEET_SIZE],
        "state": {
            "frames": [viewing.of_frame(frame) for frame in shown[:SHEET_SIZE]],
            "problems": wording.PROBLEMS,
            "area": vars(unit_for("m2", context["units"])),
            "colours": COLOURS,
        },
        "next": shown[SHEET_SIZE].pk if len(shown) > SHEET_SIZE else None,
        "previous": earlier[-1] if earlier else None,
        "before": before.count(),
        "count": frames.count(),
        "show": name,
        "sheets": [(key, label) for key, (label, _) in SHEETS.items()],
    }
    return render(request, "roads/sheet.html", context)
