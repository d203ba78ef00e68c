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
from inspection.models.videos import Track, Video

__all__ = [
    "Action",
    "Analysis",
    "Calibration",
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
    "Observation",
    "Override",
    "Photo",
    "PhotoState",
    "Priorities",
    "Quantities",
    "RejectedFile",
    "Report",
    "RuleSet",
    "Signature",
    "State",
    "Survey",
    "Track",
    "Verdict",
    "Video",
]
