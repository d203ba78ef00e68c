"""What is refused before any view: too many requests, and what no field can hold."""

import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.core.cache import cache

from ml.errors import InputError
from soffit.accounts.models import Token
from soffit.cli import client as cli_client
from soffit.guards import rate


@pytest.fixture
def clock(settings, monkeypatch):
    """Three requests a minute for a user, and two for a stranger. It is 15 s into a minute."""
    settings.USER_REQUESTS_PER_MINUTE, settings.STRANGER_REQUESTS_PER_MINUTE = 3, 2
    now = SimpleNamespace(seconds=615, time=lambda: now.seconds)
    monkeypatch.setattr(rate, "time", now)
    yield now
    cache.clear()


def test_a_users_pages_and_tokens_share_one_count(cast, as_user, clock):
    browser, script = as_user(cast.viewer), as_user(None)
    script.credentials(HTTP_AUTHORIZATION=f"Token {Token.issue(cast.viewer)}")
    assert [browser.get("/portfolios/").status_code for _ in range(2)] == [200, 200]
    assert script.get("/api/v1/surveys/").status_code == 200
    page, answer = browser.get("/portfolios/"), script.get("/api/v1/surveys/")
    assert page.status_code == answer.status_code == 429
    assert page["Retry-After"] == answer["Retry-After"] == "45"
    assert answer.json()["detail"] in page.text
    assert as_user(cast.admin).get("/portfolios/").status_code == 200
    clock.seconds += 45
    assert browser.get("/portfolios/").status_code == 200


def test_a_stranger_is_known_by_address_whatever_else_they_send(cast, client, as_user, clock):
    def status(number, address):
        made_up = {"Authorization": f"Token {number}", "X-Forwarded-For": f"192.0.2.{number}"}
        return client.get("/api/v1/surveys/", headers=made_up, REMOTE_ADDR=address).status_code

    assert [status(number, "127.0.0.1") for number in range(3)] == [401, 401, 429]
    assert [status(number, f"2001:db8::{number}") for number in range(3)] == [401, 401, 429]
    assert status(0, "2001:db8:1::1") == 401
    assert client.get("/healthz").status_code == as_user(cast.viewer).get("/portfolios/").status_code == 200


def test_the_site_outlives_its_cache(cast, inspector, clock, monkeypatch):
    monkeypatch.setattr(cache, "add", Mock(side_effect=ConnectionError))
    assert [inspector.get("/portfolios/").status_code for _ in range(4)] == [200] * 4


def test_the_command_waits_as_it_is_told_and_sends_the_whole_file_again(monkeypatch):
    bodies, pauses, waits = [], [], ["7", "Wed, 21 Oct 2026 07:28:00 GMT", None]

    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            wait = waits.pop(0) if waits else "1"
            self.send_response(429 if wait else 201)
            self.send_header(*("Retry-After", wait) if wait else ("Content-Type", "application/json"))
            self.end_headers()
            self.wfile.write(b'{"id": 1}')

    monkeypatch.setattr(cli_client, "time", SimpleNamespace(sleep=pauses.append))
    with HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        client = cli_client.Client(f"127.0.0.1:{server.server_port}", "token")
        assert client.post("photos/", files={"file": ("a.jpg", io.BytesIO(b"pixels"))}) == {"id": 1}
        assert pauses == [0, 7, 5] and [b"pixels" in body for body in bodies] == [True] * 3
        with pytest.raises(InputError, match="too many requests"):
            client.post("photos/")
        server.shutdown()


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ('"a\\u0000"', "U+0000"),
        ('[{"\\ud800": 1}]', "U+D800"),
        ("[1e999]", "too large"),
        (f"[{'9' * 400}]", "too large"),
        ("[" * 40 + "]" * 40, "nested up to 32"),
        ("[" * 50_000, "nested up to 32"),
    ],
    ids=range(6),
)
def test_json_that_no_field_can_hold(cast, inspector, value, words):
    route = f"/api/v1/structures/{cast.structure.pk}/"
    answers = [inspector.patch(route, f'{{"line": {value}}}', content_type="application/json")]
    if value.startswith("["):  # As a form's field.
        answers += [inspector.patch(route, {"line": value}, format="multipart")]
        answers += [inspector.post(f"/structures/{cast.structure.pk}/edit/", {"line": value})]
    assert all(answer.status_code == 400 and words in answer.text for answer in answers)


def test_nul_in_a_query_and_an_odd_charset(inspector):
    assert "U+0000" in inspector.get("/?q=%00").text
    answer = inspector.generic(
        "POST", "/api/v1/surveys/?a=b", b"a=b", content_type="text/plain; charset=utf-7"
    )
    assert (answer.status_code, answer.json()) == (400, {"detail": "Send the request in UTF-8."})


def test_text_that_only_looks_like_json_is_taken(cast, inspector):
    answer = inspector.patch(
        f"/api/v1/structures/{cast.structure.pk}/", {"name": "[old] {😀"}, format="multipart"
    )
    assert answer.data["name"] == "[old] {😀"
