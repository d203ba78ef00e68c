from assets.models.conditions import ConditionSummary, DefectKind, FindingCount, Rating, Status
from assets.models.elements import Element
from assets.models.portfolios import Membership, Portfolio, Units
from assets.models.structures import Condition, Material, Posting, Scour, Structure, StructureKind

__all__ = [
    "Condition",
    "ConditionSummary",
    "DefectKind",
    "Element",
    "FindingCount",
    "Material",
    "Membership",
    "Portfolio",
    "Posting",
    "Rating",
    "Scour",
    "Status",
    "Structure",
    "StructureKind",
    "Units",
]
