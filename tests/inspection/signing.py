"""Taking a survey through review to a signature, and reading its report."""

import io

from pypdf import PdfReader

from inspection import signing
from inspection.models import Finding, Verdict
from inspection.rating.totals import add_up


def accept_all(survey):
    Finding.objects.filter(photo__survey=survey).update(verdict=Verdict.ACCEPTED)
    add_up(survey.photos.all())


def sign(cast, **fields):
    accept_all(cast.survey)
    signing.submit(cast.survey, cast.inspector)
    seen = signing.proof_of(cast.survey).content_sha256
    signature = signing.sign(cast.survey, cast.engineer, seen, **{"name": "Test Engineer"} | fields)
    cast.survey.refresh_from_db()
    return signature


def pages_of(pdf):
    texts = (page.extract_text().replace("\u200b", "") for page in PdfReader(io.BytesIO(pdf)).pages)
    return [" ".join(text.split()) for text in texts]


def text_of(pdf):
    return " ".join(pages_of(pdf))
