"""The e-mail about growth, for the portfolios that ask for it."""

from collections import defaultdict
from functools import partial

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from inspection.mailing import mail_engineers
from inspection.models import Change, Matching, Survey
from inspection.tracking.wording import describe

LISTED = 20


def announce(structure_id: int, defect_ids: set[int] | None = None) -> None:
    """Each defect's growth on a survey is told once, and what came before the asking is not told."""
    job = Matching.objects.select_related("structure__portfolio").get(structure=structure_id)
    told, portfolio = {tuple(each) for each in job.announced}, job.structure.portfolio
    among = {"survey__structure": structure_id} if defect_ids is None else {"defect__in": defect_ids}
    growth = Change.objects.filter(Change.GROWTH, **among)
    fresh = [pk for pk, *key in growth.values_list("pk", "survey", "defect") if tuple(key) not in told]
    if not fresh:
        return
    news: dict[Survey, list[Change]] = defaultdict(list)
    for _, change in sorted(Change.objects.select_related("defect", "survey").in_bulk(fresh).items()):
        news[change.survey].append(change)
        job.announced.append([change.survey_id, change.defect_id])
    job.save(update_fields=["announced"])
    for survey, changes in news.items() if portfolio.mails_growth else ():
        lines = [
            f"{each.defect}: {each.get_status_display()}. {describe(each, portfolio.units)}"
            for each in changes
        ]
        more = [f"And {len(lines) - LISTED} more."] if len(lines) > LISTED else []
        link = settings.PUBLIC_URL + reverse("survey-changes", args=[survey.pk])
        body = "\n".join([f"{survey}:", "", *lines[:LISTED], *more, "", link, ""])
        subject = f"Defects have grown at {job.structure}"
        transaction.on_commit(partial(mail_engineers, survey, subject, body, about="growth"), robust=True)
