import hashlib
import io
import json

import pytest
import typst
from pypdf import PdfReader

from assets.models import Structure
from inspection import changes
from inspection.models import Finding, RejectedFile, Report
from inspection.rating.changes import override, save_quantities, save_rules
from inspection.reports import marker_sheet, survey_report
from ml.scale.marker import find_marker
from ml.scale.sources import given
from tests.inspection.rating import element
from tests.pictures import blurred, cracked, decode, surface


@pytest.fixture
def report(cast, inspector, work):
    def download():
        response = inspector.get(
            f"/api/v1/surveys/{cast.survey.pk}/report.pdf", HTTP_ACCEPT="application/pdf"
        )
        assert response["Content-Type"] == "application/pdf"
        return response.getvalue()

    return download


def text_of(pdf):
    pages = PdfReader(io.BytesIO(pdf)).pages
    return " ".join(" ".join(page.extract_text() for page in pages).replace("\u200b", "").split())


def test_it_holds_the_structure_the_findings_and_the_photos(upload, work, report):
    upload(scale=given(0.2)), upload(cracked(seed=1), "unscaled.jpg"), upload(surface(), "sound.jpg")
    work()
    pdf = report()
    scaled, unscaled = Finding.objects.order_by("photo__name")
    for words in ("Mill Lane", "4 May 2026", "DRAFT", "C-001", "sound.jpg", "efflorescence",
                  f"{scaled.max_width_mm:.2f} ±", f"{unscaled.mean_width_px:.1f} px"):  # fmt: skip
        assert words in text_of(pdf)
    assert sum(len(page.images) for page in PdfReader(io.BytesIO(pdf)).pages) == 2
    assert Report.objects.get().sha256 == hashlib.sha256(pdf).hexdigest()


def test_it_lists_what_was_not_assessed(cast, upload, work, report):
    upload(blurred(), "soft.jpg")
    work()
    upload(surface(), "late.jpg")
    RejectedFile.objects.create(survey=cast.survey, name="cut.jpg", reason="Truncated.")
    text = text_of(report())
    for words in ("soft.jpg Not usable", "late.jpg Waiting for analysis", "cut.jpg Could not be read"):
        assert words in text
    assert "nothing found" not in text.lower() and "nothing was found" not in text


def test_an_empty_survey_claims_nothing(report):
    assert "No photos yet" in text_of(report())


def test_markup_in_names_stays_text(report):
    name = '#panic("x") *b* $5 Łódź Мост'
    Structure.objects.update(name=name)
    assert name in text_of(report())


def test_it_is_rebuilt_only_when_something_changed(cast, upload, work, report):
    upload()
    work()
    first = report()
    assert report() == first
    changes.decide(Finding.objects.get(), "rejected", cast.inspector)
    assert "C-001" not in text_of(report())
    assert Report.objects.order_by("pk").first().file.read() == first


def test_states_quantities_and_rules_reach_it(cast, upload, work, report):
    deck = element(cast, quantity=2257)
    changes.set_element(upload(scale=given(0.2)), deck)
    work()
    first = text_of(report())
    assert all(words in first for words in ("State 2", "defect 1130", "No health index", "Fair."))
    save_quantities(cast.survey, deck, [675, 1579, 3, 0], 0, cast.inspector)
    override(Finding.objects.get(), 4, "#panic() *deep*", cast.engineer)
    save_rules(cast.portfolio, {"spall": {"across_3": 177}}, 0, cast.engineer)
    second = text_of(report())
    assert all(
        words in second for words in ("Health index 76.59", "1,579", "#panic() *deep*", "177 mm", "Poor.")
    )


def test_a_slow_report_says_where_to_ask_again(cast, inspector, work, monkeypatch):
    monkeypatch.setattr(survey_report, "wait_for", lambda report, seconds: None)
    answer = inspector.get(f"/api/v1/surveys/{cast.survey.pk}/report.pdf")
    page = inspector.get(f"/surveys/{cast.survey.pk}/report/", follow=True)
    assert (answer.status_code, page["Refresh"]) == (202, "1")
    work()
    assert inspector.get(answer["Location"]).getvalue().startswith(b"%PDF")


@pytest.mark.parametrize("paper", ["a4", "us-letter"])
def test_the_printed_marker_sheet_gives_its_true_scale(paper, settings, monkeypatch):
    def scan(template, data, folder):
        source = str(settings.TEMPLATE_FOLDER / "reports" / template)
        return typst.compile(source, format="png", ppi=127, sys_inputs={"data": json.dumps(data)})

    monkeypatch.setattr(marker_sheet, "typeset", scan)
    pixels = decode(marker_sheet.marker_sheet_pdf.__wrapped__(paper)).pixels
    assert find_marker(pixels).mm_per_px == pytest.approx(0.2, rel=0.002)
