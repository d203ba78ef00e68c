"""What makes an edit safe: it is done once, never over another person's, and can be undone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import F, Max
from django.utils import timezone

from assets.access import Role
from inspection.history import Conflict, editing, log, require_open
from inspection.models import Action, Comment, Decision, Defect, Edit, Finding, Photo, Survey, Verdict
from inspection.models.findings import GEOMETRY, MILLIMETRES
from inspection.rating.photos import expire
from inspection.rating.totals import add_up
from inspection.summary import locked
from ml import finding as measured
from ml.errors import InputError

# Millimetres are not among them: the scale may change before an edit is undone.
MEASURED = (*(each.name for each in fields(measured.Finding) if each.name != "confidence"), "branches")


@dataclass
class Change:
    """What an edit will do. It is worked out first, because measuring is too slow to do under a lock."""

    text: Callable[[], str]  # Asked for last, when new findings have their labels.
    # A finding as it was read, and the fields to set. `archived` stands for `archived_at`.
    updates: dict[Finding, dict[str, Any]] = field(default_factory=dict)
    added: list[Finding] = field(default_factory=list)
    comment: str = ""
    absorbed: list[Finding] = field(default_factory=list)  # Their comments and actions go to the first.

    @property
    def is_assent(self) -> bool:
        """Whether it only accepts or comments on findings that stand, which alters no state."""
        return not self.added and all(
            finding.verdict != Verdict.REJECTED and values in ({}, {"verdict": Verdict.ACCEPTED})
            for finding, values in self.updates.items()
        )


def repeated(user: Any, key: UUID | None) -> Edit | None:
    return (
        Edit.objects.visible_to(user, archived_too=True).filter(made_by=user, key=key).first()
        if key
        else None
    )


def check_version(finding: Finding, seen: int | None) -> None:
    if finding.archived_at or seen not in (None, finding.version):
        last = finding.edits.select_related("made_by").order_by("pk").last()
        if finding.archived_at and last is None:
            raise Conflict(
                f"{finding.defect} has meanwhile been replaced by a new analysis.", finding.version
            )
        if last is None:
            raise Conflict(f"An engineer has meanwhile ruled on {finding.defect}.", finding.version)
        done = "undone" if last.is_undone else "done"
        raise Conflict(f"{last.made_by} has meanwhile {done} this: {last}", finding.version)


def apply(survey: Survey, change: Change, user: Any, key: UUID | None = None) -> Edit:
    is_assent = change.is_assent
    with _assenting(survey, change) if is_assent else editing(survey):
        if done := repeated(user, key):
            return done
        now = Finding.objects.defer(*GEOMETRY).in_bulk([finding.pk for finding in change.updates])
        _require_engineer(survey, change.updates, user)
        before: dict[Any, dict[Any, Any]] = {}
        for finding, values in change.updates.items():
            check_version(now[finding.pk], finding.version)
            if values.get("kind", finding.kind) != finding.kind:
                values["defect_id"] = new_defects(survey.structure_id, [values["kind"]])[0].pk
            before[finding.pk] = {name: name != "archived" and getattr(finding, name) for name in values}
        defects = new_defects(survey.structure_id, [finding.kind for finding in change.added])
        for finding, defect in zip(change.added, defects, strict=True):
            finding.defect = defect
            finding.save()
            before[finding.pk] = {"archived": True}
        added = {finding: {"verdict": finding.verdict, "box": finding.box} for finding in change.added}
        findings = _write(change.updates | added, rate=not is_assent)
        if change.absorbed:
            before |= _hand_over(change.absorbed, findings[0])
        edit = Edit.objects.create(survey=survey, key=key, text=change.text(), before=before, made_by=user)
        edit.findings.set(findings)
        Decision.objects.bulk_create(
            Decision(finding=finding, verdict=values["verdict"], made_by=user, edit=edit)
            for finding, values in (change.updates | added).items()
            if "verdict" in values
        )
        if change.comment:
            Comment.objects.create(finding=findings[0], text=change.comment, edit=edit, made_by=user)
        log(survey, user, edit.text, _only_photo(findings))
    return edit


@contextmanager
def _assenting(survey: Survey, change: Change) -> Iterator[None]:
    """`editing`, for the commonest edit by far. The map and the defects stay as they are."""
    with locked(survey.structure_id):
        require_open(survey)
        yield
        add_up(Photo.objects.filter(pk__in={finding.photo_id for finding in change.updates}))


def undo(edit: Edit, user: Any) -> None:
    """Doing it again does nothing more."""
    with editing(edit.survey):
        edit.refresh_from_db()
        if edit.is_undone:
            return
        if edit.made_by != user:
            raise InputError(f"Only {edit.made_by} can undo this.")
        findings = list(edit.findings.select_related("photo").defer(*GEOMETRY))
        if later := Edit.objects.filter(findings__in=findings, pk__gt=edit.pk, is_undone=False).last():
            raise Conflict(f"This cannot be undone, because {later.made_by} has since done this: {later}", 0)
        updates = {finding: edit.before[str(finding.pk)] for finding in findings}
        _require_engineer(edit.survey, updates, user)
        _write(updates)
        for pk, finding_id in edit.before.get("comments", {}).items():
            Comment.objects.filter(pk=pk).update(finding=finding_id)
        for pk, defect_id in edit.before.get("actions", {}).items():
            Action.objects.filter(pk=pk).update(defect=defect_id)
        edit.is_undone = True
        edit.save(update_fields=["is_undone"])
        log(edit.survey, user, f"Undid: {edit}", _only_photo(findings))


def new_defects(structure_id: int, kinds: list[str]) -> list[Defect]:
    """Call inside `changing`."""
    own = Defect.objects.filter(structure=structure_id)
    numbers = {
        kind: own.filter(kind=kind).aggregate(last=Max("number", default=0))["last"] for kind in {*kinds}
    }
    defects = []
    for kind in kinds:
        numbers[kind] += 1
        defects.append(Defect(structure_id=structure_id, kind=kind, number=numbers[kind]))
    return Defect.objects.bulk_create(defects)


def _require_engineer(survey: Survey, updates: dict[Finding, dict[str, Any]], user: Any) -> None:
    """Anyone may accept or comment on a finding whose state an engineer set, and no more."""
    altered = [each for each, values in updates.items() if values not in ({}, {"verdict": Verdict.ACCEPTED})]
    overridden = Finding.objects.filter(
        pk__in=[each.pk for each in altered], rated__override__isnull=False
    ).first()
    if overridden and not survey.allows(user, Role.ENGINEER):
        raise PermissionDenied(
            f"An engineer set the state of {overridden.defect}, so only one can change it."
        )


def _hand_over(absorbed: list[Finding], heir: Finding) -> dict[str, dict[int, int]]:
    """Says whose they were."""
    comments = Comment.objects.filter(finding__in=absorbed)
    actions = Action.objects.filter(defect__in=[finding.defect_id for finding in absorbed])
    before = {
        "comments": dict(comments.values_list("pk", "finding")),
        "actions": dict(actions.values_list("pk", "defect")),
    }
    comments.update(finding=heir)
    actions.update(defect=heir.defect_id)
    return before


def _write(updates: dict[Finding, dict[str, Any]], *, rate: bool = True) -> list[Finding]:
    by_verdict: dict[str, list[int]] = {}
    for finding, values in updates.items():
        if "verdict" in values:
            by_verdict.setdefault(values["verdict"], []).append(finding.pk)
        if not (others := {name: value for name, value in values.items() if name != "verdict"}):
            continue
        if "archived" in others:
            others["archived_at"] = timezone.now() if others.pop("archived") else None
        for name, value in others.items():
            setattr(finding, name, value)
        finding.rescale(Photo.objects.select_related("calibration").get(pk=finding.photo_id).scale)
        finding.save(update_fields=[*others, *MILLIMETRES])
    for verdict, ids in by_verdict.items():
        Finding.objects.filter(pk__in=ids).update(verdict=verdict)
    Finding.objects.filter(pk__in=[finding.pk for finding in updates]).update(version=F("version") + 1)
    if rate:
        expire(photo__in={finding.photo_id for finding in updates})
    return list(updates)


def _only_photo(findings: list[Finding]) -> Photo | None:
    return findings[0].photo if len({finding.photo_id for finding in findings}) == 1 else None
