"""What people do to a drive: set it up, have it read, correct its frames, archive it."""

from typing import Any

from django.db.models import F
from django.utils import timezone

from assets import audit
from inspection import jobs
from inspection.models import State
from inspection.roads import rating
from inspection.roads.models import NOT_READ, Frame, FrameDecision, Road, RoadFile, RoadRun, Unit
from ml.errors import InputError
from ml.pavement.units import UNIT_M


def create(run: RoadRun, user: Any) -> RoadRun:
    """A camera that has been used before brings its road area and calibration."""
    run.created_by, run.state, run.reason = user, State.FAILED, NOT_READ
    if run.corners is None:
        _take_camera(run)
    run.save()
    return run


def change(run: RoadRun, values: dict[str, Any]) -> None:
    """Whatever chooses its frames has it read again. The rest only has it rated again."""
    with rating.changing(run.structure_id) as road:
        run.refresh_from_db()
        before = {name: getattr(run, name) for name in RoadRun.SETTINGS}
        for name, value in values.items():
            setattr(run, name, value)
        if run.camera != before["camera"] and "corners" not in values:
            _take_camera(run)
        run.clean()
        run.save(update_fields=RoadRun.SETTINGS)
        if run.reading and any(getattr(run, name) != before[name] for name in RoadRun.PLACING):
            _queue(run)
        elif (run.width_m, run.length_m) != (before["width_m"], before["length_m"]):
            rating.place_all(road, run)


def read(run: RoadRun) -> None:
    """From the start, with the files that have arrived. What people said of its frames stays."""
    files = RoadFile.objects.filter(run=run, archived_at=None, received=F("size")).exclude(role="track")
    if not files.exists():
        raise InputError("Upload the drive's video or pictures first.")
    with rating.locked(run.structure_id):
        _queue(run)
        audit.record(audit.Kind.CHANGE, "Asked for the drive to be read.", run)


def remove_file(file: RoadFile) -> None:
    with rating.locked(file.run.structure_id):
        RoadFile.objects.filter(pk=file.pk).update(archived_at=timezone.now())
        audit.record(audit.Kind.CHANGE, f"Removed {file}.", file.run)
        if file.run.is_waiting or file.start_s is not None:
            _queue(file.run)


def archive(run: RoadRun, *, restore: bool = False) -> None:
    with rating.changing(run.structure_id) as road:
        row = RoadRun.objects.filter(pk=run.pk)
        row.update(archived_at=None if restore else timezone.now())
        row.filter(state__in=[State.QUEUED, State.RUNNING]).update(state=State.FAILED, reason=NOT_READ)
        Unit.objects.filter(run=run).exclude(run__state=State.DONE).delete()
        rating.place_all(road, run)
        audit.record(audit.Kind.CHANGE, "Restored the drive." if restore else "Archived the drive.", run)


def set_start(structure_id: int, start_m: float) -> Road:
    """Also takes up a line that has changed in the register."""
    with rating.changing(structure_id) as road:
        said = audit.change_of("the starting chainage in m", road.start_m, start_m)
        road.start_m = start_m
        rating.place_all(road)
        audit.record(audit.Kind.CHANGE, f"Changed {said}.", road.structure)
    return road


def decide(run: RoadRun, changes: list[dict[str, Any]], user: Any) -> list[Frame]:
    """Each change names a `frame`, and sets only the fields that it has. Harmless to repeat."""
    with rating.changing(run.structure_id) as road:
        frames = Frame.objects.filter(run=run, file__archived_at=None).in_bulk(
            [each["frame"] for each in changes]
        )
        if any(each["frame"] not in frames for each in changes):
            raise InputError(
                "A frame is not one of this drive's. If it has been analysed again, reload the page."
            )
        decisions = []
        for each in changes:
            frame, values = (
                frames[each["frame"]],
                {name: each[name] for name in Frame.DECIDED if name in each},
            )
            if values.get("is_checked") and not values.get("corrected", frame.corrected):
                values["corrected"] = frame.found  # The model's kind is now the inspector's too.
            if values := {name: value for name, value in values.items() if getattr(frame, name) != value}:
                vars(frame).update(values, is_decided=True)
                frame.save(update_fields=[*values, "is_decided"])
                decisions.append(FrameDecision(frame=frame, values=values, made_by=user))
        FrameDecision.objects.bulk_create(decisions)
        if decisions:
            audit.record(audit.Kind.CHANGE, f"Reviewed {len(decisions)} of the drive's frames.", run, user)
        run.refresh_from_db(fields=["state", "outcome", "corners", "width_m", "length_m"])
        chainages = [each.frame.chainage_m for each in decisions if each.frame.chainage_m is not None]
        if run.is_read and chainages:  # A frame that is left out can open a gap in the next unit.
            rating.rate(road, run, {int(at_m // UNIT_M) + step for at_m in chainages for step in (-1, 1)})
    return list(frames.values())


def _queue(run: RoadRun) -> None:
    fresh = {"plan": {}, "bookmark": {}, "read_share": 0, "reading": F("reading") + 1}
    RoadRun.objects.filter(pk=run.pk).update(
        state=State.QUEUED, reason="", attempts=0, nudged_at=timezone.now(), **fresh
    )
    run.refresh_from_db()
    jobs.nudge(run)


def _take_camera(run: RoadRun) -> None:
    marked = RoadRun.objects.live().filter(
        structure__portfolio=run.structure.portfolio_id, corners__isnull=False
    )
    same = marked.filter(camera__iexact=run.camera).exclude(pk=run.pk).exclude(camera="")
    if found := same.values_list("corners", "width_m", "length_m").first():
        run.corners, run.width_m, run.length_m = found
