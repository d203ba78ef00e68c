from inspection.models.actions import Action, Priorities
from inspection.models.findings import Decision, Defect, Finding, Verdict
from inspection.models.jobs import Analysis, Job, Report, State
from inspection.models.photos import Calibration, Photo
from inspection.models.ratings import (
    ConditionState,
    Doubt,
    FindingState,
    Override,
    PhotoState,
    Quantities,
    RuleSet,
)
from inspection.models.reviews import Comment, Edit, Event, Observation
from inspection.models.signatures import Signature
from inspection.models.surveys import RejectedFile, Survey
from inspection.models.totals import Totals
from inspection.models.tracking import Change, ChangeStatus, Kinship, Matching, Pair, Ruling
from inspection.models.videos import Track, Video

__all__ = [
    "Action",
    "Analysis",
    "Calibration",
    "Change",
    "ChangeStatus",
    "Comment",
    "ConditionState",
    "Decision",
    "Defect",
    "Doubt",
    "Edit",
    "Event",
    "Finding",
    "FindingState",
    "Job",
    "Kinship",
    "Matching",
    "Observation",
    "Override",
    "Pair",
    "Photo",
    "PhotoState",
    "Priorities",
    "Quantities",
    "RejectedFile",
    "Report",
    "RuleSet",
    "Ruling",
    "Signature",
    "State",
    "Survey",
    "Totals",
    "Track",
    "Verdict",
    "Video",
]
