import os

from django.core.management import call_command

from soffit.accounts.first_admin import setup_path
from soffit.accounts.models import Token, User
from soffit.data_folder import read_secret

PASSWORDS = dict.fromkeys(("password1", "password2"), "bearing-shelf-7")


def test_the_setup_link_works_once(db, as_user):
    link, browser = setup_path(), as_user(None)
    assert browser.post(link, {"username": "ana", **PASSWORDS}).url == "/"
    assert browser.get("/").status_code == 200
    assert as_user(None).post(link, {"username": "eve", **PASSWORDS}).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("ana", True)]
    assert setup_path() is None


def test_signing_out_ends_the_session(cast, as_user):
    browser = as_user(cast.viewer)
    assert browser.post("/sign-out/").url == "/sign-in/"
    assert browser.get("/").status_code == 302


def test_a_guessed_setup_link_does_nothing(db, as_user):
    assert as_user(None).post("/setup/admin.0.0/", {"username": "eve", **PASSWORDS}).status_code == 404
    assert not User.objects.exists()


def test_setup_gives_a_token_only_administrator_a_password(db, as_user):
    User.objects.create_superuser("admin")
    as_user(None).post(setup_path(), {"username": "admin", **PASSWORDS})
    assert User.objects.get().check_password("bearing-shelf-7")


def test_tokens_are_stored_hashed_and_die_with_the_account(cast, as_user):
    key = Token.issue(cast.viewer)

    def status(key):
        return as_user(None).get("/api/v1/structures/", HTTP_AUTHORIZATION=f"Token {key}").status_code

    assert status(key) == 200
    assert status(Token.objects.get().digest) == 401
    User.objects.update(is_active=False)
    assert status(key) == 401


def test_each_installation_keeps_a_secret_of_its_own(tmp_path):
    (other := tmp_path / "other").mkdir()
    assert read_secret(tmp_path) == read_secret(tmp_path) != read_secret(other)
    assert os.name == "nt" or (tmp_path / "secret_key").stat().st_mode & 0o077 == 0


def test_the_migrations_and_the_api_schema_match_the_code(db, tmp_path):
    call_command("makemigrations", check=True, dry_run=True)
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/surveys/{id}/report.pdf" in (tmp_path / "schema.yaml").read_text()
