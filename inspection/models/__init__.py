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
from inspection.models.surveys import RejectedFile, Survey

__all__ = [
    "Action",
    "Analysis",
    "Calibration",
    "ConditionState",
    "Decision",
    "Defect",
    "Doubt",
    "Finding",
    "FindingState",
    "Job",
    "Override",
    "Photo",
    "PhotoState",
    "Priorities",
    "Quantities",
    "RejectedFile",
    "Report",
    "RuleSet",
    "State",
    "Survey",
    "Verdict",
]
