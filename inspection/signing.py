"""A survey's way from draft, through review, to an engineer's signature, and on to a new revision."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize
from django.utils import timezone

from assets.access import Role
from inspection.history import log, require_open
from inspection.models import Observation, Pair, Photo, Quantities, Signature, State, Survey
from inspection.rating.kept import kept_in
from inspection.rating.photos import expire
from inspection.rating.rules import rules_of
from inspection.reports.content import digest, report_content, signed
from inspection.reports.records import present_records
from inspection.reports.survey_report import held, queue
from inspection.summary import locked, summary_of
from inspection.tracking.examining import due
from ml.errors import InputError


class Outdated(InputError):
    """The survey is no longer what the engineer was shown."""


@dataclass(frozen=True)
class Proof:
    """What an engineer is asked to sign."""

    content: dict[str, Any]
    obstacles: list[str]

    @property
    def content_sha256(self) -> str:
        return digest(self.content)


@contextmanager
def _moving(survey: Survey) -> Iterator[Survey]:
    """Between draft and review, which changes nothing that the survey shows."""
    with locked(survey.structure_id):
        require_open(survey)
        yield Survey.objects.get(pk=survey.pk)


def submit(survey: Survey, user: Any) -> None:
    survey.require(user, Role.INSPECTOR)
    with _moving(survey) as survey:
        if survey.stage == Survey.Stage.DRAFT:
            _move(survey, Survey.Stage.IN_REVIEW, submitted_by=user)
            log(survey, user, "Sent the survey for review.")


def send_back(survey: Survey, user: Any, reason: str = "") -> None:
    survey.require(user, Role.INSPECTOR)
    with _moving(survey) as survey:
        if survey.stage == Survey.Stage.IN_REVIEW:
            _move(survey, Survey.Stage.DRAFT, submitted_by=None)
            log(survey, user, "Returned the survey to draft" + (f": {reason}" if reason else "."))


def obstacles(survey: Survey) -> list[str]:
    """What stands in the way of signing. Failed and unusable photos do not: the report lists them."""
    summary, observations = summary_of(survey), Observation.objects.live().filter(survey=survey)
    alerts = observations.filter(is_critical=True, acknowledged_by=None).count()
    counts = (
        (summary.photos_waiting, "photo", "waiting for analysis"),
        (len(_being_compared(survey)), "photo", "still being compared with others"),
        (summary.videos_waiting, "video", "waiting to be read"),
        (summary.unreviewed, "finding", "not reviewed"),
        (alerts, "critical note", "not acknowledged by an engineer"),
    )
    remaining = [
        f"{count} {noun}{pluralize(count, ' is,s are')} {what}." for count, noun, what in counts if count
    ]
    if not (summary.photos or observations.exists() or survey.quantities.filter(Quantities.ANY).exists()):
        remaining.append("It has no photos, notes or quantities.")
    if survey.date > timezone.localdate():
        remaining.append("Its date has not come yet.")
    if survey.stage == Survey.Stage.DRAFT:
        remaining.append("It has not been sent for review.")
    return remaining


def _being_compared(survey: Survey) -> set[int]:
    photos = Photo.objects.live().filter(survey=survey, analysis__state=State.DONE)
    unmatched = set(photos.exclude(matching=Photo.Matching.DONE).values_list("pk", flat=True))
    pairs = Pair.objects.only("first", "second").in_bulk(due(survey.structure_id)).values()
    paired = {pk for pair in pairs for pk in (pair.first_id, pair.second_id)}
    return unmatched | paired & {*survey.photos.values_list("pk", flat=True)}


def proof_of(survey: Survey) -> Proof:
    """Read with no lock held, since that takes seconds. If a change tears it, `sign` finds it outdated."""
    with held(survey) as survey:
        require_open(survey)
    with suppress(KeyError):  # A row came or went between two queries.
        return _proof(survey)
    with held(survey) as survey:
        return _proof(survey)


def _proof(survey: Survey) -> Proof:
    return Proof(report_content(survey), obstacles(survey))


def sign(
    survey: Survey, user: Any, content_sha256: str, name: str, qualification: str = "", remarks: str = ""
) -> Signature:
    """`content_sha256` is that of the `Proof` that the engineer was shown."""
    survey.require(user, Role.ENGINEER)
    with held(survey) as survey:
        require_open(survey)
        proof = _proof(survey)
        if proof.obstacles:
            raise InputError(f"This survey cannot be signed yet. {' '.join(proof.obstacles)}")
        if proof.content_sha256 != content_sha256:
            raise Outdated("The report has changed since you opened it. Read it again before you sign.")
        _move(survey, Survey.Stage.SIGNED)
        stored_rules = rules_of(survey.structure.portfolio_id).stored
        signature = Signature(
            survey=survey,
            revision=survey.revision,
            reason=survey.revision_reason,
            content_sha256=content_sha256,
            signed_by=user,
            signed_at=timezone.now(),
            name=name,
            qualification=qualification,
            remarks=remarks,
            rule_edits=stored_rules.edits if stored_rules else {},
            element_fields=list(survey.structure.elements.values(*Signature.ELEMENT_FIELDS)),
            kept=[vars(each) for each in kept_in([survey])],
            records=present_records(survey),
        )
        signature.report = queue(survey, proof.content | {"signature": signed(signature)})
        signature.save()
        log(survey, user, f"Signed revision {survey.revision} as {name}.")
    return signature


def revise(survey: Survey, user: Any, reason: str) -> None:
    """Open a signed survey again. It is then rated by today's rules and elements."""
    survey.require(user, Role.ENGINEER)
    with held(survey) as survey:
        if not (signature := Signature.in_force(survey)):
            raise InputError("This survey is not signed, so it can be corrected as it is.")
        if signature.report.is_waiting:  # The worker reads the outlines, which must stay as they were signed.
            raise InputError("The signed report is still being built. Try again when it is ready.")
        _move(
            survey,
            Survey.Stage.DRAFT,
            revision=survey.revision + 1,
            revision_reason=reason,
            submitted_by=None,
        )
        expire(photo__survey=survey)
        log(survey, user, f"Started revision {survey.revision}: {reason}")


def _move(survey: Survey, stage: str, **fields: Any) -> None:
    for name, value in (fields | {"stage": stage}).items():
        setattr(survey, name, value)
    survey.save(update_fields=["stage", *fields])
