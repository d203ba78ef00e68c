"""Guessing, forgetting and losing the right to a password, and serving behind TLS."""

import re
import runpy
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F

from assets.models import AuditEntry
from soffit.accounts.models import Token, User
from soffit.settings import installation, security
from tests.live import Site, until

PASSWORD = "bearing-shelf-7"
NEW = dict.fromkeys(("new_password1", "new_password2"), "abutment-weep-9")


@pytest.fixture
def sign_in(cast, as_user):
    for user in (cast.viewer, cast.inspector):
        user.email = f"{user}@example.org"
        user.set_password(PASSWORD)
        user.save()

    def send(name="inspector", password=PASSWORD, address="192.0.2.1", **headers):
        fields = {"username": name, "password": password}
        return as_user(None).post("/sign-in/", fields, REMOTE_ADDR=address, **headers).status_code

    return send


@pytest.fixture
def root(cast, as_user):
    return as_user(User.objects.create_superuser("root"))


def choose_password(browser, link):
    form = browser.get(link)
    return form.status_code == 302 and browser.post(form.url, NEW).status_code == 302


def test_guessing_locks_out_one_name_from_one_address_for_a_while(sign_in):
    names = [
        "inspector",
        "INSPECTOR",
        " Inspector",
        "\N{FULLWIDTH LATIN SMALL LETTER I}nspector",
        "inspectoR",
    ]
    tries = [sign_in(name, "guess", HTTP_X_FORWARDED_FOR=f"198.51.100.{n}") for n, name in enumerate(names)]
    assert tries == [200, 200, 200, 200, 429]
    assert [sign_in(), sign_in(address="::ffff:192.0.2.1")] == [429, 429]
    assert [sign_in("viewer"), sign_in(address="192.0.2.2")] == [302, 302]
    assert AuditEntry.objects.filter(kind="failed_sign_in", subject="inspector").count() == 5
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
    assert sign_in() == 302


def test_an_unknown_name_is_locked_out_alike_from_a_whole_ipv6_network(sign_in):
    assert [sign_in("hunter2", "x", f"2001:db8::{n}") for n in range(5)] == [200, 200, 200, 200, 429]
    assert "hunter2" not in str(list(AuditEntry.objects.values()))


def test_a_forgotten_password_is_reset_by_one_mail_that_gives_no_account_away(
    sign_in, as_user, settings, mailoutbox
):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://soffit.example.org"
    User.objects.filter(username="viewer").update(is_active=False)
    signed_in = as_user(User.objects.get(username="inspector"))
    addresses = ["nobody@example.org", "viewer@example.org", "Inspector@example.org", "inspector@example.org"]
    answers = [
        as_user(None).post("/password/forgot/", {"email": each}, HTTP_HOST="localhost:666", follow=True)
        for each in addresses
    ]
    assert len({re.sub(r"\w{64}", "", answer.text) for answer in answers}) == 1
    assert AuditEntry.objects.filter(text__contains="password link").count() == 1
    (mail,) = until(lambda: mailoutbox)
    assert mail.to == ["inspector@example.org"]
    link = re.search(r"https://soffit\.example\.org(/\S+)", mail.body)[1]
    assert [choose_password(as_user(None), link) for _ in range(2)] == [True, False]
    assert [sign_in(), sign_in(password=NEW["new_password1"])] == [200, 302]
    assert signed_in.get("/").status_code == 302


def test_without_mail_an_administrator_makes_the_link_which_ends_a_lockout(cast, sign_in, as_user, root):
    assert "sends no e-mail" in as_user(None).post("/password/forgot/", {"email": "a@example.org"}).text
    assert [sign_in(password="guess", address="127.0.0.1") for _ in range(5)][-1] == 429
    link = root.post(f"/people/{cast.inspector.pk}/", {"do": "link"}, HTTP_HOST="localhost:666").context[
        "link"
    ]
    assert link.startswith("http://127.0.0.1:80/") and choose_password(as_user(None), link)
    assert sign_in(password=NEW["new_password1"], address="127.0.0.1") == 302


def test_changing_the_address_for_resets_needs_the_password(cast, sign_in, as_user):
    browser = as_user(cast.inspector)
    for password, then in (("guess", "inspector@example.org"), (PASSWORD, "new@example.org")):
        browser.post("/email/", {"email": "new@example.org", "password": password})
        assert User.objects.get(username="inspector").email == then
    assert sign_in() == 302


def test_deactivating_ends_every_way_in_and_activating_restores_only_the_password(
    cast, sign_in, as_user, root
):
    browser, page = as_user(cast.inspector), f"/people/{cast.inspector.pk}/"
    Token.issue(cast.inspector)
    link = root.post(page, {"do": "link"}).context["link"]
    root.post(page, {"do": "deactivate"})
    assert (sign_in(), choose_password(as_user(None), link), Token.objects.count()) == (200, False, 0)
    assert root.patch(f"/api/v1/accounts/{cast.inspector.pk}/", {"is_active": True}).data["is_active"]
    assert (browser.get("/").status_code, sign_in()) == (302, 302)


def test_an_administrator_gives_roles_but_cannot_lock_themselves_out(cast, as_user, root):
    page, own = f"/people/{cast.outsider.pk}/", User.objects.get(username="root").pk
    root.post(page, {"do": "add", "portfolio": cast.portfolio.pk, "role": 1})
    assert as_user(cast.outsider).get(cast.structure.get_absolute_url()).status_code == 200
    root.post(page, {"do": "promote"})
    root.post(f"/people/{own}/", {"do": "demote"})
    assert root.patch(f"/api/v1/accounts/{own}/", {"is_active": False}).status_code == 400
    assert User.objects.filter(is_superuser=True, is_active=True).count() == 2


def test_a_token_is_shown_once_and_works_until_it_is_revoked(as_user, inspector):
    key = inspector.post("/tokens/", {"name": "Field laptop"}).context["key"]
    program = as_user(None)
    program.credentials(HTTP_AUTHORIZATION=f"Token {key}")
    assert program.get("/api/v1/structures/").data["count"] == 1
    assert program.post("/tokens/", {"name": "Another"}).url.startswith("/sign-in/")
    page = inspector.get("/tokens/").text
    assert "Field laptop" in page and "last used" in page and key not in page
    inspector.post(f"/tokens/{Token.objects.get().pk}/revoke/")
    assert program.get("/api/v1/structures/").status_code == 401


def test_behind_tls_plain_requests_go_to_the_public_address_but_probes_are_answered(
    db, as_user, settings, monkeypatch
):
    for name, value in {"PUBLIC_URL": "https://soffit.example.org:8443", "IS_BEHIND_TLS": True}.items():
        monkeypatch.setattr(installation, name, value)
    for name, value in runpy.run_path(security.__file__).items():
        if name.startswith("SECURE_"):
            setattr(settings, name, value)
    assert as_user(None).get("/sign-in/").url == "https://soffit.example.org:8443/sign-in/"
    assert "max-age=31536000" in as_user(None).get("/sign-in/", secure=True)["Strict-Transport-Security"]
    assert as_user(None).get("/healthz", HTTP_HOST="127.0.0.1:8000").status_code == 200


def test_the_deployment_checks_are_clean_behind_tls(tmp_path):
    site = Site(tmp_path)
    site.environment |= {
        "SOFFIT_URL": "https://soffit.example.org",
        "SOFFIT_OIDC_ISSUER": "https://id.example.org",
        "SOFFIT_OIDC_CLIENT_ID": "soffit",
    }
    checked = site.run("check", "--deploy", "--fail-level=DEBUG")
    assert checked.stdout == "System check identified no issues (0 silenced).\n", checked.stderr
