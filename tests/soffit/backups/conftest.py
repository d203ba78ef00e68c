import io
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.core.files.base import ContentFile
from django.db.models import JSONField, Value
from PIL import Image

from assets.importing.uploads import keep
from assets.logos import store_logo
from assets.models import Portfolio, Structure
from inspection import jobs
from inspection.models import Action, Analysis, Photo, Survey, Video
from inspection.rebar.changes import add_picture
from inspection.rebar.models import Specimen
from inspection.reports import survey_report
from inspection.roads import files, pictures
from inspection.roads.models import Frame, RoadRun
from inspection.uploads import store
from inspection.videos import parts, receiving
from ml.pavement.area import RoadArea
from soffit.accounts.models import Token
from tests.drives import CORNERS
from tests.inspection.rating import crack, element, photograph
from tests.inspection.signing import sign
from tests.pictures import encode, surface

MOMENT = datetime(2026, 5, 4, 10, 0, 0, 123456, UTC)


@pytest.fixture
def stocked(transactional_db, cast, monkeypatch):
    """An installation with every kind of stored file, and the values that a backup could get wrong."""
    monkeypatch.setattr(jobs, "nudge", lambda job: None)
    monkeypatch.setattr(parts, "PART_BYTES", 64)
    pixels, deck = surface(96, 128), element(cast, "Deck \N{BRIDGE AT NIGHT} '; -- %s")
    cast.photo = photograph(cast.survey, crack(0.1 + 0.2), element=deck)
    stored = store(ContentFile(encode(pixels), "synthetic.jpg"))
    Photo.objects.update(file=stored["file"], sha256=stored["sha256"])
    Analysis.objects.update(created_at=MOMENT, found_scale=Value(None, JSONField()), looked_for=["ü", 1.0])
    Action.objects.create(
        structure=cast.structure, title="Seal", quantity=Decimal("0.10"), rate=Decimal("19.99")
    )
    Image.new("RGB", (8, 8)).save(logo := io.BytesIO(), "PNG")
    Portfolio.objects.filter(pk=cast.portfolio.pk).update(logo=store_logo(ContentFile(logo.getvalue())))
    with monkeypatch.context() as quick:
        quick.setattr(survey_report, "typeset", lambda *_, **__: b"%PDF-1.7 synthetic")
        quick.setattr(survey_report, "schedule_pages", lambda *_: 0)
        quick.setattr(survey_report, "_pictures", lambda *_: {})
        cast.report = sign(cast).report
        jobs.run(type(cast.report), cast.report.pk, survey_report.build)

    specimen = Specimen.objects.create(element=deck, name="S1", size="16")
    add_picture(specimen, ContentFile(encode(pixels[::-1]), "end.jpg"), cast.inspector, None, None)
    later = Survey.objects.create(structure=cast.structure, date="2026-06-04")
    film = b"\0\0\0\x18ftypisom" + bytes(range(100))
    cast.video = Video.objects.get(pk=receiving.add_video(later, ContentFile(film, "a.mp4"), None)[0].pk)
    run = RoadRun.objects.create(structure=cast.structure, date="2026-05-04", corners=CORNERS)
    file = files.add_file(run, ContentFile(film[::-1], "a.gpx"))
    frame = Frame.objects.create(run=run, file=file, file_time_s=0.5, time_s=0.5, reading=1, corners=CORNERS)
    pictures.store(frame, pixels, RoadArea(CORNERS))
    keep(ContentFile(b"reference\nB-2\n", "register.csv"), cast.portfolio, cast.admin)
    cast.token = Token.issue(cast.engineer)
    cast.deleted_id = Structure.objects.create(portfolio=cast.portfolio, reference="B-9", name="Gone").pk
    Structure.objects.filter(pk=cast.deleted_id).delete()
    cast.photo.refresh_from_db()
    cast.report.refresh_from_db()
    return cast
