"""Data stored before there were condition states."""

import pytest
from django.core.management import call_command

from assets.models import ConditionSummary, FindingCount
from inspection.models import Finding, Survey
from tests.inspection.rating import crack, element, labels, photograph


@pytest.mark.django_db(transaction=True)
def test_migrating_rates_what_is_already_there(cast):
    photo = photograph(cast.survey, crack(2), crack(0.2), element=element(cast))
    before = list(Finding.objects.values())
    try:
        call_command("migrate", "inspection", "0001", verbosity=0)
        FindingCount.objects.all().delete()
        ConditionSummary.objects.update(suggested="", inspected_on=None)
    finally:
        call_command("migrate", verbosity=0)
    summary = ConditionSummary.objects.get()
    assert (list(Finding.objects.values()), Survey.objects.get().is_inspection) == (before, True)
    assert (labels(photo), FindingCount.objects.count()) == (["State 3", "State 1"], 2)
    assert (summary.suggested, summary.inspected_on) == ("poor", cast.survey.date)
