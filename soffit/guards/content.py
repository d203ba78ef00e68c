"""Refusing what no field can hold, so that no single form, filter or serializer has to."""

import codecs
import json
import re
import sys
from contextlib import suppress
from typing import IO, Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase, QueryDict
from rest_framework import parsers

from soffit.guards.refusals import UNREADABLE, explained, is_for_api, refuse
from soffit.middleware import Handler

MAX_DEPTH = 32
MAX_VALUES = 1_000_000  # Room for a line with the most points allowed.
CHARSETS = ("utf-8", "utf-8-sig", "utf-16", "ascii", "iso8859-1", "cp1252")

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no lone surrogate.
_TOO_DEEP = f"JSON may be nested up to {MAX_DEPTH} deep."


def refuse_unusable(get_response: Handler) -> Handler:
    """The API's bodies are left to the parsers below, which run only once the caller is known."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        try:
            if request.encoding and codecs.lookup(request.encoding).name not in CHARSETS:
                raise BadRequest("Send the request in UTF-8.")
            _check_text(request.path)
            _check_fields(request.GET)
            if not is_for_api(request):
                _check_fields(request.POST)
        except UNREADABLE as error:
            return refuse(request, *explained(error))
        return get_response(request)

    return handle


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], *args: Any, **options: Any) -> Any:
        _check_count(stream.read().decode("latin-1"))  # The framework has it in memory, within the limit.
        stream.seek(0)
        try:
            return _checked(super().parse(stream, *args, **options))
        except RecursionError as error:
            raise BadRequest(_TOO_DEEP) from error


class FormParser(parsers.FormParser):
    def parse(self, *args: Any, **options: Any) -> Any:
        _check_fields(fields := super().parse(*args, **options))
        return fields


class MultiPartParser(parsers.MultiPartParser):
    def parse(self, *args: Any, **options: Any) -> Any:
        _check_fields((parsed := super().parse(*args, **options)).data)
        return parsed


def _check_fields(fields: QueryDict) -> None:
    for name, texts in fields.lists():
        for text in (name, *texts):
            _check_text(text)
            if text.lstrip().startswith(("[", "{")):  # A form's field may hold JSON.
                _check_count(text)
                try:
                    with suppress(ValueError):
                        _checked(json.loads(text))
                except RecursionError as error:
                    raise BadRequest(_TOO_DEEP) from error


def _check_text(text: str) -> None:
    if found := _UNSTORABLE.search(text):
        raise BadRequest(f"The request holds U+{ord(found[0]):04X}, which cannot be part of a text.")


def _check_count(as_json: str) -> None:
    """Before parsing: three characters can make a list that takes twenty times the memory."""
    if sum(map(as_json.count, ",[{")) > MAX_VALUES:
        raise BadRequest(f"JSON may hold up to {MAX_VALUES:,} values.")


def _checked(value: Any, depth: int = 1) -> Any:
    if isinstance(value, str):
        _check_text(value)
    elif isinstance(value, list | dict):
        if depth > MAX_DEPTH:
            raise BadRequest(_TOO_DEEP)
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _checked(inner, depth + 1)
    elif value is not None and not abs(value) <= sys.float_info.max:  # 1e999 is valid JSON.
        raise BadRequest("The request holds a number that is too large, or is not a number.")
    return value
