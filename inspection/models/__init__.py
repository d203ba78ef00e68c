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
    "Quantities",
    "RejectedFile",
    "Report",
    "RuleSet",
    "State",
    "Survey",
    "Verdict",
]
