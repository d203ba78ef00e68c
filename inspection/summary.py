"""What surveys showed, in counts and in words. Pages, the map and the report all say it from here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from django.db import transaction
from django.db.models import Case, Count, Exists, Max, Min, OuterRef, Q, Sum, When
from django.template.defaultfilters import pluralize
from django.utils import timezone

from assets.models import ConditionSummary, FindingCount, Portfolio, Status, Structure, Units
from assets.models.conditions import year_bit
from assets.units import show_width
from inspection.models import (
    Analysis,
    Change,
    FindingState,
    Matching,
    Observation,
    Photo,
    Quantities,
    RejectedFile,
    State,
    Survey,
    Totals,
    Video,
)
from inspection.models.jobs import LOST_AFTER
from inspection.nudging import ask_for_matching
from inspection.rating.kept import is_mended, kept_in
from inspection.rating.photos import assumed_material, expire, out_of_date, rate_photos
from inspection.rating.rules import rules_of_structure
from inspection.rating.structures import assess, current_surveys, inspected_on
from inspection.rebar.evidence import losses_now, worst_of

LARGE = 2000  # Photos and findings of one structure.
BUSY = 5  # Its photos that are queued.
_NOUNS = {
    "crack": "crack{s}",
    "corrosion": "patch{es} of corrosion",
    "spalling": "spall{s}",
    "exposed_rebar": "patch{es} of exposed rebar",
    "efflorescence": "patch{es} of efflorescence",
    "note": "defect{s} noted on site",
}


@dataclass
class Summary:
    photos: int = 0
    overviews: int = 0
    photos_waiting: int = 0
    photos_matching: int = 0  # Analysed, and still to be compared with the structure's others.
    videos_waiting: int = 0
    videos_unread: int = 0  # Failed, or not all uploaded.
    failed: int = 0
    unusable: int = 0
    rejected_files: int = 0
    without_scale: int = 0
    stalled: bool = False  # Work is waiting, and no worker is taking any.
    kinds: Counter[str] = field(default_factory=Counter)  # Defects, each once however many photos show it.
    findings: int = 0
    notes: int = 0  # Of defects seen on site.
    not_reached: int = 0
    entered: int = 0  # Elements with quantities.
    worst_entered: int = 0
    unreviewed: int = 0
    max_width_mm: float | None = None
    cracks_without_mm: int = 0

    @property
    def waiting(self) -> int:
        """Photos and videos that a worker has yet to finish."""
        return self.photos_waiting + self.photos_matching + self.videos_waiting

    @property
    def has_uploads(self) -> bool:
        return bool(self.photos or self.gaps)

    @property
    def analysed(self) -> int:
        return self.photos - self.photos_waiting - self.failed

    @property
    def finished(self) -> int:
        return self.photos - self.photos_waiting

    @property
    def gaps(self) -> list[str]:
        """Why the absence of a finding would prove nothing."""
        counts = (
            (self.photos_waiting, "photo{s} waiting for analysis"),
            (self.videos_waiting, "video{s} waiting to be read"),
            (self.videos_unread, "video{s} not read in full"),
            (self.failed, "photo{s} failed"),
            (self.unusable, "photo{s} not usable"),
            (self.not_reached, "area{s} not reached"),
            (self.rejected_files, "file{s} could not be read"),
        )
        return [_counted(count, noun) for count, noun in counts if count]

    @property
    def status(self) -> Status:
        if self.findings or self.notes or self.worst_entered > 1:
            return Status.DEFECTS
        if self.gaps:
            return Status.INCOMPLETE
        return Status.CLEAR if self.photos > self.overviews or self.entered else Status.NOT_SURVEYED

    @property
    def description(self) -> str:
        return self.describe(Units.METRIC)

    def describe(self, units: str) -> str:
        sentences = []
        if self.findings:
            sentences.append(describe_kinds(self.kinds))
        elif self.status == Status.CLEAR and self.photos > self.overviews:
            sentences.append(f"Nothing found in {_counted(self.photos - self.overviews, 'photo{s}')}")
        if self.entered:
            sentences.append(
                f"{_counted(self.entered, 'element{s}')} quantified, at worst state {self.worst_entered}"
            )
        if self.notes:
            sentences.append(_counted(self.notes, _NOUNS["note"]))
        if self.max_width_mm is not None:
            which = "Widest measured crack" if self.cracks_without_mm else "Widest crack"
            sentences.append(f"{which}: {show_width(self.max_width_mm, units)}")
        if self.gaps:
            sentences.append(", ".join(self.gaps))
        return ". ".join(sentences or ["Only overview photos" if self.photos else "No photos yet"]) + "."


def describe_kinds(kinds: Counter[str]) -> str:
    return ", ".join(_counted(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds[kind])


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun.format(s=pluralize(count), es=pluralize(count, 'es'))}"


def summarise(groups: dict[int, int]) -> dict[int, Summary]:
    """`groups` maps each survey's id to the key of the summary that it counts towards."""
    summaries = {key: Summary() for key in groups.values()}
    waiting = Q(analysis__state__in=[State.QUEUED, State.RUNNING])
    photos: Any = Photo.objects.live().filter(survey__in=groups).order_by().values("survey")
    for row in photos.annotate(
        photos=Count("pk"),
        overviews=Count("pk", filter=Q(is_overview=True)),
        photos_waiting=Count("pk", filter=waiting),
        photos_matching=Count("pk", filter=Q(analysis__state=State.DONE, matching__lt=Photo.Matching.DONE)),
        failed=Count("pk", filter=Q(analysis__state=State.FAILED)),
        unusable=Count("pk", filter=Q(analysis__usable=False)),
        without_scale=Count("pk", filter=Q(calibration=None, is_overview=False)),
        waiting_since=Min("analysis__created_at", filter=waiting),
    ):
        summary, since = summaries[groups[row.pop("survey")]], row.pop("waiting_since")
        for name, count in row.items():
            setattr(summary, name, getattr(summary, name) + count)
        summary.stalled |= _is_stalled(since)
    for video in Video.objects.unread().filter(survey__in=groups).only("survey", "state", "created_at"):
        summary = summaries[groups[video.survey_id]]
        summary.videos_waiting += video.is_waiting
        summary.videos_unread += not video.is_waiting
        summary.stalled |= video.is_waiting and _is_stalled(video.created_at)
    _add_findings(summaries, groups)
    for entered in Quantities.objects.filter(Quantities.ANY, survey__in=groups):
        summary = summaries[groups[entered.survey_id]]
        summary.entered, summary.worst_entered = (
            summary.entered + 1,
            max(summary.worst_entered, entered.worst),
        )
    notes = Observation.objects.filter(survey__in=groups, archived_at=None)
    for survey, defects, missed in (
        notes.order_by()
        .values_list("survey")
        .annotate(
            defects=Count("pk", filter=Observation.OF_DEFECT),
            missed=Count("pk", filter=Q(subject=Observation.Subject.NOT_REACHED)),
        )
    ):
        summaries[groups[survey]].notes += defects
        summaries[groups[survey]].not_reached += missed
    for survey in RejectedFile.objects.filter(survey__in=groups).values_list("survey", flat=True):
        summaries[groups[survey]].rejected_files += 1
    return summaries


def _add_findings(summaries: dict[int, Summary], groups: dict[int, int]) -> None:
    defects: dict[tuple[int, str], set[int]] = defaultdict(set)
    blocks = Totals.objects.filter(survey__in=Survey.objects.live().filter(pk__in=groups))
    for survey, kinds in blocks.values_list("survey", "kinds"):
        summary = summaries[groups[survey]]
        for row in kinds:
            defects[survey, row["kind"]].update(row["defects"])
            summary.findings += row["count"]
            summary.unreviewed += row["unreviewed"]
            summary.cracks_without_mm += row["without_mm"]
            if row["widest"] is not None:
                summary.max_width_mm = max(row["widest"], summary.max_width_mm or 0)
    for (survey, kind), ids in sorted(defects.items()):
        summaries[groups[survey]].kinds[kind] += len(ids)


def _is_stalled(waiting_since: datetime | None) -> bool:
    is_long = waiting_since is not None and waiting_since < timezone.now() - 2 * LOST_AFTER
    return is_long and not (Analysis.is_being_worked() or Video.is_being_worked())


def summarise_each(surveys: Iterable[Survey]) -> dict[int, Summary]:
    return summarise({survey.pk: survey.pk for survey in surveys})


def summary_of(survey: Survey) -> Summary:
    return summarise_each([survey])[survey.pk]


@contextmanager
def locked(structure_id: int) -> Iterator[None]:
    with transaction.atomic():
        Structure.objects.filter(pk=structure_id).change()  # It locks the portfolio until the end.
        yield


@contextmanager
def changing(structure_id: int, *, rematch: bool = True) -> Iterator[None]:
    """Wraps every change to what a structure's surveys show: one at a time, with states and totals kept true.

    So is the map. But for a large or busy structure that is left to a worker, once for many changes.
    """
    with locked(structure_id):
        yield
        rate_photos(structure_id)
        if rematch:
            ask_for_matching(structure_id)
        ahead = Case(When(date__gt=timezone.localdate(), then="date"))
        Survey.objects.filter(structure=structure_id).update(refresh_on=ahead)
        job = Matching.objects.filter(structure=structure_id)
        if not (_is_large_or_busy(structure_id) and job.update(is_summary_due=True)):
            _store(structure_id, *_condition(structure_id))


def _is_large_or_busy(structure_id: int) -> bool:
    blocks = Totals.objects.filter(survey__structure=structure_id)
    waiting = Analysis.objects.filter(state=State.QUEUED, photo__survey__structure=structure_id)
    return blocks.aggregate(size=Sum("size", default=0))["size"] > LARGE or waiting[BUSY:].exists()


def refresh(structure_id: int) -> None:
    """After a change that was made outside `changing`."""
    with changing(structure_id):
        expire(photo__in=out_of_date().filter(survey__structure=structure_id))
        assumed = Structure.objects.filter(pk=structure_id).values(assumed=assumed_material(""))
        Matching.objects.filter(structure=structure_id).update(material=assumed)


def write_due_summary(structure_id: int) -> None:
    """It is worked out with no lock held. If a change comes meanwhile, it stays due."""
    due = Matching.objects.filter(structure=structure_id, is_summary_due=True)
    if (revision := due.values_list("structure__revision", flat=True).first()) is None:
        return
    condition = _condition(structure_id)
    with transaction.atomic():
        structure = Structure.objects.filter(pk=structure_id)
        Portfolio.next_revision(structure.values_list("portfolio", flat=True).get())  # For its lock.
        is_latest = structure.filter(revision=revision).exists()
        Matching.objects.filter(structure=structure_id).update(is_summary_due=not is_latest)
        structure.change()
        _store(structure_id, *condition)


def latest_surveys(structure_id: int) -> list[Survey]:
    """Those of the last day with any upload, latest first. One dated ahead hides none of them."""
    photos = Photo.objects.filter(survey=OuterRef("pk"), archived_at=None)
    uploads = Exists(photos) | Exists(RejectedFile.objects.filter(survey=OuterRef("pk")))
    uploads |= Q(Exists(Video.objects.unread().filter(survey=OuterRef("pk"))))
    surveys = list(Survey.objects.filter(uploads, structure=structure_id, archived_at=None))
    last_day = max((each.date for each in surveys if each.date <= timezone.localdate()), default=date.min)
    return [survey for survey in surveys if survey.date >= last_day]


def _condition(structure_id: int) -> tuple[ConditionSummary | None, list[FindingCount]]:
    surveys, current = latest_surveys(structure_id), current_surveys(structure_id)
    counts, losses = _counts(structure_id, current), losses_now(structure_id)
    loss = worst_of(losses)
    seen_on = [survey.date for survey in surveys or current] + ([loss.day] if loss else [])
    if not seen_on:
        return None, counts
    summary = summarise({survey.pk: 0 for survey in surveys or current}).get(0, Summary())
    assessment = assess(structure_id, current, rules_of_structure(structure_id), carry=True, losses=losses)
    sentences = [summary.description] if surveys or current else []
    if loss:
        sentences.append(f"Worst loss of rebar section: {loss.worst_percent:.1f}%.")
    growth = Change.objects.live().filter(Change.GROWTH, survey__structure=structure_id).order_by()
    days = growth.values_list("survey__date", flat=True).distinct()
    return ConditionSummary(
        structure_id=structure_id,
        status=Status.DEFECTS if loss else summary.status,
        surveyed_on=seen_on[0],
        findings=summary.findings,
        max_width_mm=summary.max_width_mm,
        description=" ".join(sentences),
        suggested=assessment.condition,
        worst_state=assessment.worst_state,
        inspected_on=inspected_on(current),
        grown=growth.filter(survey__in=current).values("defect").distinct().count() if days else 0,
        growth_years=sum({year_bit(day.year) for day in days}),
    ), counts


def _counts(structure_id: int, surveys: list[Survey]) -> list[FindingCount]:
    states: Any = FindingState.objects.filter(photo__survey__in=surveys, photo__archived_at=None)
    states = states.exclude(is_mended(surveys)) if len(surveys) > 1 else states
    worst = states.values_list("kind", "finding__defect").annotate(Max("state"))
    counts = Counter((kind, state or 0) for kind, _, state in worst)
    unseen = sorted((each for each in kept_in(surveys) if each.is_whole), key=lambda each: each.state or 0)
    counts.update({each.defect_id: (each.kind, each.state or 0) for each in unseen}.values())
    return [
        FindingCount(structure_id=structure_id, kind=kind, state=state, count=count)
        for (kind, state), count in counts.items()
    ]


def _store(structure_id: int, summary: ConditionSummary | None, counts: list[FindingCount]) -> None:
    if summary:
        summary.save()
    else:
        ConditionSummary.objects.filter(structure=structure_id).delete()
    FindingCount.objects.filter(structure=structure_id).delete()
    FindingCount.objects.bulk_create(counts)
