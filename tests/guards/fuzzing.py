"""Sending junk to an installation that has a row of every kind, each with the id 1."""

import io
import json
import re
import traceback
from collections import Counter
from html.parser import HTMLParser
from unittest import mock
from urllib.parse import urlencode

from django.db import transaction
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import get_resolver
from django.utils.datastructures import MultiValueDict
from PIL import Image
from PIL.ExifTags import IFD, Base

from assets import index
from tests.pictures import encode, surface

EXTREMES = [0, -1, 2**31, 2**63, 1e308, 5e-324, "9e99", "1e-99", "NaN", "0001-01-01", "9999-12-31"]
TEXTS = ["", "\0", "²", "9" * 5000, "{0}%s{\r\n😀", "[[1]]"]
JSON_ONLY = [None, True, [], [[]], {"a": {}}, "\ud800"]
FILES = [
    ("a.jpg", b""),
    ("x" * 300 + ".jpg", None),
    ("..", None),
    ("a.mp4", None),
    ('"\t<a>.srt', b"\xff" * 9),
]


def tagged(time, zone, length):
    exif = Image.Exif()
    lens = dict.fromkeys((Base.FocalLength, Base.FocalPlaneXResolution, Base.SubjectDistance), length)
    exif.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: time, Base.OffsetTimeOriginal: zone} | lens)
    return "a.jpg", encode(surface(64, 64), exif=exif)


FILES += [tagged("0001:01:01 00:00:00", "+23:00", 1e-9), tagged("9999:12:31 23:59:59", "-23:00", 4e9)]

_IN_PATHS = {"size": "preview", "zoom": "whole", "side": "before", "ending": "csv", "table": "units"}
_IN_PATHS |= {"tool": "coco", "view": "whole", "level": 0, "column": 0, "row": 0}
# Where a number that was stored may do harm later.
_SHOWING = {
    "rebar|specimen": ["/specimens/1/", "/specimens/pictures/1/", "/api/v1/rebar-sections/"],
    "road|drive|chainage": ["/drives/1/", "/drives/1/strip.json", "/api/v1/road-runs/1/units/"],
    "photo|finding|edit|survey|rules|element": ["/surveys/1/", "/photos/1/", "/api/v1/findings/"],
    "structure|portfolio|action|rating": ["/worklist/", "/dashboard/", "/actions/", "/api/v1/structures/"],
    "": ["/structures/1/"],
}


def filled(template):
    """A path whose parameters are written as {name} or %(name)s."""
    return re.sub(r"\{(\w+)\}|%\((\w+)\)s", lambda m: str(_IN_PATHS.get(m[1] or m[2], 1)), template)


def routes():
    """Every route's path, with %(name)s for each parameter."""
    found = get_resolver().reverse_dict
    return sorted({"/" + found[name][0][0][0] for name in found if isinstance(name, str)})


def variations(value, junk):
    """With junk in place of all of it, of its first item, of that item's first, and so on."""
    yield junk
    if isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in variations(value[0], junk))
    elif isinstance(value, dict):
        yield from (value | {key: each} for key in value for each in variations(value[key], junk))


class Fuzzer:
    """Each request is rolled back, so that all meet the same rows."""

    def __init__(self, client, picture):
        self.client, self.picture = client, picture
        self.statuses, self.failures = Counter(), {}
        client.raise_request_exception = False

    def send(self, method, path, body=b"", content_type="application/json", *, then_look=False):
        session = self.client.cookies.copy()
        with transaction.atomic():
            response = self._one(method, path, body, content_type, f"{method} {path[:200]} {body[:300]}")
            self.statuses[response.status_code] += 1
            if then_look and (
                response.status_code == 302 or (path[:5] == "/api/" and response.status_code < 300)
            ):
                for page in [p for words, pages in _SHOWING.items() if re.search(words, path) for p in pages]:
                    self._one("GET", page, b"", "", f"{page} after {method} {path} {body[:300]}")
            transaction.set_rollback(True)
        if method != "GET":
            index.forget()
            self.client.cookies.update(session)
        return response

    def post(self, method, path, fields, **options):
        """As JSON to the API, and as a form to a page. A pair of a name and bytes is a file."""
        if any(isinstance(value, tuple) for value in fields.values()):
            parts = {name: self._part(value) for name, value in fields.items() if value is not None}
            return self.send(method, path, encode_multipart(BOUNDARY, parts), MULTIPART_CONTENT, **options)
        if path.startswith("/api/"):
            return self.send(method, path, json.dumps(fields).encode(), **options)
        return self.send(
            method, path, urlencode(fields).encode(), "application/x-www-form-urlencoded", **options
        )

    def look(self, path):
        """The page, and the names that its view looks for in the query."""
        names = set()

        def noting(real):
            def read(query, name, *arguments, **options):
                if "probe" in query:
                    names.add(name)
                return real(query, name, *arguments, **options)

            return mock.patch.object(MultiValueDict, real.__name__, read)

        with noting(MultiValueDict.__getitem__), noting(MultiValueDict.getlist):
            return self.send("GET", f"{path}?probe=1"), sorted(names - {"probe"})

    def report(self):
        return "\n\n".join(f"{request}\n{where}" for where, request in self.failures.items())

    def _part(self, value):
        if isinstance(value, tuple):
            return _named(value[0], self.picture if value[1] is None else value[1])
        return json.dumps(value) if isinstance(value, list | dict) else str(value).replace("\ud800", "")

    def _one(self, method, path, body, content_type, label):
        with transaction.atomic():
            response = self.client.generic(method, path, body, content_type)
            if response.streaming:
                response.getvalue()
            if response.status_code >= 500:
                transaction.set_rollback(True)
                self.failures.setdefault(_cause(response), label)
        return response


def _named(name, content):
    file = io.BytesIO(content)
    file.name = name
    return file


def _cause(response):
    if not response.exc_info:
        return f"Status {response.status_code}"
    _, error, trace = response.exc_info
    ours = [frame for frame in traceback.extract_tb(trace) if "site-packages" not in frame.filename]
    return f"{type(error).__name__} at " + " < ".join(f"{f.filename}:{f.lineno}" for f in ours[:-3:-1])


class Forms(HTMLParser):
    """The forms of a page that post, as their action and the values that they would send."""

    def __init__(self, path, html):
        super().__init__()
        self._path, self._fields, self._select, self.found = path, {}, None, []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "form":
            self._fields = {}
            if given.get("method") == "post":
                self.found.append((given.get("action") or self._path, self._fields))
        elif tag == "option" and ("selected" in given or not self._fields.get(self._select)):
            self._fields[self._select] = given.get("value") or ""
        elif name and name != "csrfmiddlewaretoken" and name not in ("cancel", "remove"):
            self._select = name
            needed = {"date": "2026-05-04", "file": ("a.jpg", None)}.get(kind, "1" * ("required" in given))
            self._fields.setdefault(name, given.get("value") or ("" if tag == "select" else needed))
