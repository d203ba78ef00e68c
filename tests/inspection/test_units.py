"""A portfolio in US units."""

import json
import re

import pytest

from assets.models import ConditionSummary
from assets.units import describe
from inspection.models import Survey
from inspection.rating.changes import save_quantities
from inspection.reports.content import report_content
from ml.kinds import Kind
from tests.inspection.rating import crack, element, patch, photograph, use_us_units

METRIC = re.compile(r"\d (mm|cm|m)\b|m²|in mm|metres")


def test_pages_and_the_report_show_no_metric_size_but_the_api_does(cast, inspector):
    deck = element(cast)
    photo = photograph(cast.survey, crack(0.508, 0.0508), patch(Kind.SPALLING, 609.6, 304.8), element=deck)
    save_quantities(cast.survey, deck, [50, 0, 0, 0], 0, cast.inspector)
    use_us_units()
    survey = cast.survey.get_absolute_url()
    urls = [
        survey,
        photo.get_absolute_url(),
        f"{survey}quantities/",
        f"/portfolios/{cast.portfolio.pk}/rules/",
    ]
    texts = [json.dumps(report_content(Survey.objects.get()), ensure_ascii=False)]
    texts += [inspector.get(url).text for url in urls]
    assert [METRIC.findall(text) for text in texts] == [[]] * 5
    for text in texts[:3]:
        assert all(
            words in text for words in ("0.020 ± 0.002 in", "from 0.012 in", "2.00 ft²", "0.00394 in per")
        )
    assert "Widest crack: 0.020 in." in describe(ConditionSummary.objects.get(), "us")
    assert "Widest crack: 0.51 mm." in describe(ConditionSummary.objects.get(), "metric")
    assert "0.51 ± 0.05 mm" in inspector.get("/api/v1/findings/").data["results"][0]["condition"]["reason"]


@pytest.mark.parametrize(("typed", "mm"), [("10 in", 254), ('1.250"', 31.75), ("100 mm", 100), ("100", 100)])
def test_a_typed_length_may_name_its_unit(cast, inspector, typed, mm):
    use_us_units()
    fields = {"source": "two_points", "points": [0, 0, 100, 0], "length_mm": typed}
    answer = inspector.post(f"/api/v1/photos/{photograph(cast.survey).pk}/scale/", fields, format="json")
    assert answer.data["scale"]["mm_per_px"] == pytest.approx(mm / 100)
