"""The worklist and the actions as spreadsheets."""

from collections.abc import Iterator
from decimal import Decimal

from django.db.models import QuerySet
from django.http import FileResponse

from assets import spreadsheets
from assets.spreadsheets import Cell
from inspection.models import Action
from inspection.worklist.ranking import Worklist

BATCH = 2000


def worklist_sheet(worklist: Worklist, format: str) -> FileResponse:
    def rows() -> Iterator[list[Cell]]:
        for start in range(0, len(worklist), BATCH):
            for item in worklist[start : start + BATCH]:
                structure = item.structure
                yield [
                    *(item.rank, structure.reference, structure.name, structure.condition, item.points),
                    "; ".join(f"{reason.text} +{reason.points}" for reason in item.reasons),
                    "; ".join(action.title for action in item.actions),
                    *(
                        _number(item.cost),
                        item.cost_basis,
                        _number(item.running_cost),
                        worklist.priorities.currency,
                    ),
                    {None: "", True: "yes", False: "no"}[item.within_budget],
                ]

    header = "rank reference name condition points reasons actions"
    header += " cost cost_basis running_cost currency within_budget"
    return spreadsheets.download("worklist", format, header.split(), rows())


def actions_sheet(actions: QuerySet[Action], format: str) -> FileResponse:
    """`actions` come from `with_currency`."""
    rows = (
        [
            *(each.structure.reference, each.structure.name, each.defect.label if each.defect else ""),
            *(
                each.title,
                each.owner,
                each.priority,
                each.due_on,
                each.status,
                _number(each.quantity),
                each.unit,
            ),
            *(_number(each.rate), _number(each.cost), each.currency, each.notes),
        ]
        for each in actions.select_related("defect").iterator(BATCH)
    )
    header = (
        "reference name defect action owner priority due_on status quantity unit rate cost currency notes"
    )
    return spreadsheets.download("actions", format, header.split(), rows)


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)
