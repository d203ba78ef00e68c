from assets.models.audit import AuditEntry
from assets.models.conditions import ConditionSummary, DefectKind, FindingCount, Rating, Status
from assets.models.elements import Element
from assets.models.extras import ColumnSet, ExtraColumns
from assets.models.portfolios import Membership, Portfolio, Units
from assets.models.structures import Condition, Material, Posting, Scour, Structure, StructureKind
from assets.models.uploads import RegisterUpload

__all__ = [
    "AuditEntry",
    "ColumnSet",
    "Condition",
    "ConditionSummary",
    "DefectKind",
    "Element",
    "ExtraColumns",
    "FindingCount",
    "Material",
    "Membership",
    "Portfolio",
    "Posting",
    "Rating",
    "RegisterUpload",
    "Scour",
    "Status",
    "Structure",
    "StructureKind",
    "Units",
]
