from inspection.models.findings import Decision, Defect, Finding, Verdict
from inspection.models.jobs import Analysis, Job, Report, State
from inspection.models.photos import Calibration, Photo
from inspection.models.surveys import RejectedFile, Survey

__all__ = [
    "Analysis",
    "Calibration",
    "Decision",
    "Defect",
    "Finding",
    "Job",
    "Photo",
    "RejectedFile",
    "Report",
    "State",
    "Survey",
    "Verdict",
]
