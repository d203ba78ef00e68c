"""Asking for a fine-tuning: which reviewed photos teach the model, and which are kept out to judge it."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.template.defaultfilters import pluralize

from assets import audit
from assets.models import Portfolio
from inspection import jobs
from inspection.labelling.reviewed import reviewed_photos
from inspection.learning.choosing import holding, in_use, version_of
from inspection.learning.marks import marks_of
from inspection.learning.models import PHOTO_TASKS, Example, FineTuning, Task, TrainedModel
from inspection.models import Finding, State, Verdict
from ml.errors import InputError
from ml.kinds import NETWORK_KINDS, Kind

MIN_STRUCTURES, MIN_TAUGHT, MIN_KEPT_OUT = 3, 10, 5
MIN_SHOWING = 3  # On each side, the photos with a confirmed finding of each kind.
KEPT_OUT_SHARE = 0.2
MAX_TAUGHT, MAX_KEPT_OUT, MAX_CONSIDERED = 200, 50, 5000
STEPS_PER_PHOTO, MIN_STEPS, MAX_STEPS = 40, 1000, 4000
STOPPED = "It was stopped."
WAITING = Q(state__in=[State.QUEUED, State.RUNNING])


@dataclass(frozen=True)
class Candidate:
    photo_id: int
    structure_id: int
    shows: frozenset[Kind]


@dataclass(frozen=True)
class Plan:
    start: TrainedModel | None
    old: TrainedModel | None
    taught: list[Candidate]
    kept_out: list[Candidate]

    @property
    def structures_kept_out(self) -> int:
        return len({each.structure_id for each in self.kept_out})


def plan(portfolio: Portfolio, task: str) -> Plan:
    """Raises `InputError` with what is lacking."""
    if task not in PHOTO_TASKS:
        raise InputError("Only the models of cracks, and of corrosion and spalling, learn from reviews.")
    old, kinds = in_use(portfolio.pk, task), NETWORK_KINDS[task]
    start = old if old and old.network == task else None  # Only the shipped networks are fine-tuned.
    by_structure = _candidates(portfolio, kinds)
    taught = [each for photos in by_structure.values() for each in photos]
    _check_enough(taught, len(by_structure), kinds)
    wanted = min(MAX_KEPT_OUT, max(MIN_KEPT_OUT, round(KEPT_OUT_SHARE * len(taught))))
    seen, kept_out = _structures_seen(old), list[Candidate]()
    # In an order that does not change, so that later fine-tunings keep the same ones out.
    for structure in sorted(by_structure.keys() - seen, key=lambda pk: hashlib.sha256(b"%d" % pk).digest()):
        photos, lacking = by_structure[structure], _lacking(kept_out, kinds)
        if not (any(each.shows & lacking for each in photos) if lacking else len(kept_out) < wanted):
            continue
        rest = [each for each in taught if each.structure_id != structure]
        if len(rest) >= max(MIN_TAUGHT, len(kept_out) + len(photos)) and not _lacking(rest, kinds):
            taught, kept_out = rest, kept_out + photos
    if len(kept_out) < MIN_KEPT_OUT or _lacking(kept_out, kinds):
        raise InputError(
            "Too few structures can be kept out of training to judge the result. Those must have "
            f"{MIN_KEPT_OUT} reviewed photos, with {_words(kinds)} in {MIN_SHOWING}, and leave at least "
            "as many to learn from"
            + (f"; and {old} must not have learnt from them" if seen else "")
            + ". Review photos of another structure."
        )
    return Plan(start, old, _spread(taught, MAX_TAUGHT, kinds), _spread(kept_out, MAX_KEPT_OUT, kinds))


def ask(portfolio: Portfolio, task: str, user: Any, steps: int | None = None) -> FineTuning:
    """It pins what reviewers have said so far."""
    planned = plan(portfolio, task)
    sides = {each.photo_id: each in planned.kept_out for each in planned.taught + planned.kept_out}
    marks = {photo_id: marks_of(photo_id) for photo_id in sides}
    with holding(portfolio):
        if FineTuning.objects.filter(WAITING, portfolio=portfolio, finds=task).exists():
            raise InputError(f"A model of {Task(task).label.lower()} is being fine-tuned already.")
        run = FineTuning.objects.create(
            portfolio=portfolio,
            finds=task,
            made_by=user,
            start=planned.start,
            old=planned.old,
            start_version=version_of(planned.start, task),
            old_version=version_of(planned.old, task),
            steps=steps or min(max(MIN_STEPS, STEPS_PER_PHOTO * len(planned.taught)), MAX_STEPS),
        )
        Example.objects.bulk_create(
            (Example(run=run, photo_id=pk, is_kept_out=sides[pk], marks=marks[pk]) for pk in sides),
            batch_size=50,
        )
        jobs.nudge(run)
        audit.record(audit.Kind.CHANGE, f"Started {str(run).lower()}.", portfolio, user)
    return run


def stop(run: FineTuning) -> None:
    """A worker that has it in hand notices within seconds."""
    waiting = FineTuning.objects.filter(WAITING, pk=run.pk)
    waiting.update(state=State.FAILED, reason=STOPPED)
    run.refresh_from_db()


def _candidates(portfolio: Portfolio, kinds: tuple[Kind, ...]) -> dict[int, list[Candidate]]:
    """The latest first. Bytes that are in two surveys count once, or they could be on both sides."""
    confirmed = Finding.objects.filter(photo=OuterRef("pk"), archived_at=None, verdict=Verdict.ACCEPTED)
    photos = reviewed_photos(portfolio)
    if Kind.CRACK in kinds:  # A box does not say which of its pixels are crack.
        photos = photos.exclude(Exists(confirmed.filter(kind=Kind.CRACK.slug, length_px=None)))
    showing = (Exists(confirmed.filter(kind__in=_counted_as(kind))) for kind in kinds)
    rows = photos.order_by("-pk").values_list("pk", "sha256", "survey__structure", *showing)[:MAX_CONSIDERED]
    by_structure, hashes = defaultdict(list), set()
    for pk, sha256, structure, *shown in rows:
        if sha256 not in hashes:
            hashes.add(sha256)
            shows = frozenset(kind for kind, is_shown in zip(kinds, shown, strict=True) if is_shown)
            by_structure[structure].append(Candidate(pk, structure, shows))
    return dict(by_structure)


def _counted_as(kind: Kind) -> list[str]:
    return [kind.slug] if kind == Kind.CRACK else [kind.slug, Kind.EXPOSED_REBAR.slug]


def _check_enough(photos: list[Candidate], structures: int, kinds: tuple[Kind, ...]) -> None:
    if len(photos) < MIN_TAUGHT + MIN_KEPT_OUT or structures < MIN_STRUCTURES:
        raise InputError(
            f"Fine-tuning needs {MIN_TAUGHT + MIN_KEPT_OUT} reviewed photos of at least {MIN_STRUCTURES} "
            "structures, so that some can be kept out to judge the result. "
            f"There {pluralize(len(photos), 'is,are')} {len(photos)}, "
            f"of {structures} structure{pluralize(structures)}."
        )
    for kind in kinds:
        if (count := sum(kind in each.shows for each in photos)) < 2 * MIN_SHOWING:
            raise InputError(
                f"Fine-tuning needs {_words([kind])} in {2 * MIN_SHOWING} reviewed photos, or the model "
                f"could forget that kind unnoticed. It is in {count}."
            )


def _lacking(photos: list[Candidate], kinds: tuple[Kind, ...]) -> set[Kind]:
    return {kind for kind in kinds if sum(kind in each.shows for each in photos) < MIN_SHOWING}


def _words(kinds: Any) -> str:
    return " and ".join(
        "a confirmed crack" if kind == Kind.CRACK else f"confirmed {kind.slug}" for kind in kinds
    )


def _structures_seen(model: TrainedModel | None) -> set[int]:
    """Those that it learnt from, or that any model did that it started from."""
    seen: set[int] = set()
    while model and (run := model.fine_tunings.select_related("start").order_by("pk").first()):
        seen.update(run.examples.filter(is_kept_out=False).values_list("photo__survey__structure", flat=True))
        model = run.start
    return seen


def _spread(photos: list[Candidate], most: int, kinds: tuple[Kind, ...]) -> list[Candidate]:
    """By turns from each structure, and from its photos with and without each kind."""
    turns, taken = {}, defaultdict[Any, int](int)
    for each in photos:
        taken[each.structure_id, each.shows] += 1
        turns[each] = taken[each.structure_id, each.shows]
    needed = [[each for each in photos if kind in each.shows][:MIN_SHOWING] for kind in kinds]
    return [
        *dict.fromkeys([*(each for some in needed for each in some), *sorted(photos, key=turns.__getitem__)])
    ][:most]
