import hashlib
import io
import json

import numpy as np
import pytest
import typst
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse
from PIL import Image
from pypdf import PdfReader

from assets.models import Portfolio, Structure
from inspection import changes
from inspection.models import Finding, Observation, RejectedFile, Report
from inspection.pictures import read_original
from inspection.rating.changes import override, save_quantities, save_rules
from inspection.reports import (
    close_ups,
    fonts,
    marker_sheet,
    plates,
    portfolio_report,
    schedule,
    survey_report,
)
from inspection.reports.content import report_content
from inspection.reports.house_style import scale_bar
from ml.scale.marker import find_marker
from ml.scale.sources import given
from tests.inspection.rating import element
from tests.inspection.signing import pages_of, text_of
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


def test_it_holds_the_structure_the_findings_and_the_photos(upload, work, report):
    upload(scale=given(0.2)), upload(cracked(seed=1), "unscaled.jpg"), upload(surface(), "sound.jpg")
    work()
    pdf = report()
    scaled, unscaled = Finding.objects.order_by("photo__name")
    for words in ("Mill Lane", "4 May 2026", "DRAFT", "C-001", "sound.jpg", "efflorescence",
                  f"{scaled.max_width_mm:.2f} ±", f"{unscaled.mean_width_px:.1f} px"):  # fmt: skip
        assert words in text_of(pdf)
    assert all(words in text_of(pdf) for words in ("1 finding not reviewed", "px, no scale", "Page 3 of"))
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


def test_names_print_as_typed_and_a_missing_glyph_is_declared(cast, report):
    name = '#panic("x") *b* $5 Łódź Мост 长江大桥'
    Structure.objects.update(name=name, reference="جسر")
    cast.structure.actions.create(title="Seal \U0010fffd")  # For private use: no font has it.
    text = text_of(report())
    assert name.replace(" ", "") in text.replace(" ", "") and set("جسر") <= set(text)
    assert text.count("[U+") == 1 and "Seal [U+10FFFD]" in text and "have no font" in text


def test_the_scripts_that_are_promised_need_no_font_on_the_machine():
    assert not fonts.lacking(
        fonts.characters_in("Łódź Đà Nẵng Мост Ελλάδα 长江 橋 다리 جسر پل"), fonts.bundled()
    )


def test_a_close_up_has_the_originals_pixels_and_is_cut_at_analysis(upload, work, report, monkeypatch):
    photo = upload(scale=given(0.2))
    work()
    left, top, width, height = close_ups.window_of(Finding.objects.get(), photo)
    original = read_original(photo).pixels[top : top + height, left : left + width]
    monkeypatch.delattr(close_ups, "read_original")
    pictures = [each.image for page in PdfReader(io.BytesIO(report())).pages for each in page.images]
    [printed] = [each for each in pictures if each.size == (width, height)]
    assert np.abs(np.asarray(printed, int) - original).mean() < 4


def test_a_long_schedule_is_typeset_in_parts_and_loses_no_row(upload, work, report, monkeypatch):
    upload(), upload(cracked(seed=1), "other.jpg")
    work()
    monkeypatch.setattr(schedule, "MAX_INLINE", 1)
    monkeypatch.setattr(schedule, "ROWS_IN_PART", 1)
    first, second = [page for page in pages_of(report()) if "Accepted by" in page]
    assert "Defect schedule" in first and "DRAFT" in second
    assert {"C-001" in first, "C-001" in second} == {"C-002" in first, "C-002" in second} == {True, False}


def test_pictures_are_compressed_to_fit_the_budget(cast, upload, work, tmp_path, monkeypatch):
    upload()
    work()

    def weight():
        plates.make_plates(report_content(cast.survey)["photos"], "metric", tmp_path)
        return sum(file.stat().st_size for file in tmp_path.glob("*.pdf"))

    monkeypatch.setattr(plates, "BUDGET_BYTES", weight() / 2)
    assert weight() <= plates.BUDGET_BYTES


@pytest.mark.parametrize(
    ("across", "stored", "units", "label", "share"),
    [
        (400, "mm", "metric", "100 mm", 0.25),
        (254, "mm", "us", "2 in", 0.2),
        (4000, "px", "us", "1,000 px", 0.25),
    ],
)
def test_a_scale_bar_is_as_long_as_it_says(across, stored, units, label, share):
    assert scale_bar(across, stored, units) == {"label": label, "share": pytest.approx(share)}


def test_what_people_added_is_labelled_and_the_summary_stays_one_page(cast, upload, work, report):
    photo = upload()
    work()
    Finding.objects.update(gauge_mm=1.5, judged_state=2)
    note = {"survey": cast.survey, "made_by": cast.inspector}
    for _ in range(4):
        Observation.objects.create(subject="scour", text="Deep " * 900, is_critical=True, photo=photo, **note)
    Observation.objects.create(subject="not_reached", text="Under water", **note)
    pages = pages_of(report())
    assert "4 critical notes" in pages[2] and "2 Location" in pages[3]
    for words in (
        "Gauge reading: 1.5 mm",
        "Inspector's judgement: state 2",
        "Area not reached. Under water",
    ):
        assert words in " ".join(pages)


def test_the_settings_choose_the_paper_and_the_logo(cast, as_user, report):
    def save(logo):
        fields = {"name": "County", "units": "metric", "interval_months": 24, "paper": "letter"}
        url = reverse("edit-portfolio", args=[cast.portfolio.pk])
        return as_user(cast.admin).post(url, fields | {"logo": ContentFile(logo, "logo.png")})

    Image.new("RGB", (90, 30), "teal").save(png := io.BytesIO(), "PNG")
    for wrong in (b"<svg/>", png.getvalue()[:60]):
        assert "must be a whole PNG" in save(wrong).text
    assert save(png.getvalue() + b"trailing").status_code == 302
    assert b"trailing" not in default_storage.open(Portfolio.objects.get(name="County").logo).read()
    cover = PdfReader(io.BytesIO(report())).pages[0]
    assert cover.mediabox.width == 612 and (90, 30) in [each.image.size for each in cover.images]
    as_user(cast.admin).patch(f"/api/v1/portfolios/{cast.portfolio.pk}/", {"logo": None}, format="json")
    assert not Portfolio.objects.get(name="County").logo


def test_the_portfolio_report_follows_the_filters_and_lists_the_worst(cast, inspector, monkeypatch):
    monkeypatch.setattr(portfolio_report, "MAX_LISTED", 1)
    for portfolio, name, condition, longitude in (
        (cast.portfolio, "Sound", "good", 179.9),
        (cast.portfolio, "Failing", "poor", -179.9),
        (cast.other_portfolio, "Theirs", "poor", 0),
    ):
        details = {"name": name, "condition": condition, "latitude": -16.8, "longitude": longitude}
        Structure.objects.create(portfolio=portfolio, reference=name, kind="tunnel", **details)
    text = text_of(inspector.get("/portfolio-report.pdf?kind=tunnel").getvalue())
    assert all(
        words in text for words in ("Kind Tunnel", "The worst 1 of 2", "Failing", "Poor 1 50%", "20 km")
    )
    assert not any(name in text for name in ("Sound", "Theirs", "Railway", "Mill Lane"))
    assert "No structure passes" in text_of(inspector.get("/api/v1/portfolio-report.pdf?q=none").getvalue())
    assert inspector.get("/api/v1/portfolio-report.pdf?kind=moat").status_code == 400


def test_it_is_rebuilt_only_when_something_changed(inspector, upload, work, report):
    upload()
    work()
    first = report()
    assert report() == first
    inspector.post(f"/api/v1/findings/{Finding.objects.get().pk}/decision/", {"verdict": "rejected"})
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
