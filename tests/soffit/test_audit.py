"""What the audit trail records, who reads it, and that nothing alters it."""

import pytest
from click.testing import CliRunner
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from assets import audit
from assets.models import AuditEntry, Element, Membership
from inspection.models import Event
from soffit.accounts.models import Token, User
from soffit.cli import main
from tests.pictures import cracked


@pytest.fixture
def news(cast):
    """The lines since it was last called, without sign-ins."""
    seen = [AuditEntry.objects.first().pk]

    def read(*fields):
        entries = AuditEntry.objects.filter(pk__gt=seen[-1]).exclude(kind="sign_in").order_by("pk")
        seen.append(AuditEntry.objects.first().pk)
        return list(entries.values_list(*fields or ["text"], flat=len(fields) < 2))

    return read


def check_is_append_only():
    before = list(AuditEntry.objects.values())
    truncate = ["TRUNCATE assets_auditentry"] if connection.vendor == "postgresql" else []
    for sql in ["UPDATE assets_auditentry SET who = 'eve'", "DELETE FROM assets_auditentry", *truncate]:
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            connection.cursor().execute(sql)
    assert list(AuditEntry.objects.values()) == before != []


@pytest.mark.django_db(transaction=True)
def test_the_database_refuses_to_alter_a_line_but_can_be_emptied_as_a_whole(cast):
    check_is_append_only()
    call_command("flush", interactive=False)
    assert not AuditEntry.objects.exists()
    audit.record(audit.Kind.CHANGE, "After\0wards \ud800")
    check_is_append_only()


def test_a_change_is_recorded_with_who_how_and_the_values_before_and_after(cast, as_user, news):
    key = Token.issue(cast.engineer, name="GIS")
    assert news("kind", "subject", "text") == [("token", "GIS", "Added the token: user engineer.")]
    program, url = as_user(None), f"/api/v1/structures/{cast.structure.pk}/"
    program.credentials(HTTP_AUTHORIZATION=f"Token {key}", REMOTE_ADDR="192.0.2.7")
    program.patch(url, {"name": "Kiln Road", "posting": "closed"})
    said = "Changed name from Mill Lane to Kiln Road; posting from none to Closed."
    assert news("portfolio", "who", "via", "address", "subject", "text") == [
        (cast.portfolio.pk, "engineer", "Token: GIS", "192.0.2.7", "B-1 Kiln Road", said)
    ]
    assert program.patch(url, {"latitude": 100}).status_code == 400 and news() == []


def test_pages_record_what_is_added_changed_and_removed(cast, as_user, news):
    admin, pier = as_user(cast.admin), Element.objects.create(structure=cast.structure, name="Pier")
    news()
    admin.post(f"/elements/{pier.pk}/edit/", {"remove": ""})
    admin.post(f"/members/{Membership.objects.get(user=cast.viewer).pk}/", {"role": 3})
    admin.post(f"/structures/{cast.structure.pk}/columns/", {"new_name": "Ward", "new_value": "North"})
    admin.post(f"/structures/{cast.structure.pk}/archive/")
    lines = news("who", "via", "portfolio", "subject", "text")
    assert {line[:3] for line in lines} == {("admin", "Browser", cast.portfolio.pk)}
    assert [(subject, text[:33]) for *_, subject, text in lines] == [
        ("B-1 Mill Lane / Pier", "Removed the element: name Pier; m"),
        ("viewer in County", "Changed role from Viewer to Engin"),
        ("B-1 Mill Lane", "Changed Ward from none to North."),
        ("B-1 Mill Lane", "Changed archived at from none to "),
    ]


def test_a_surveys_history_is_in_the_trail_once(cast, upload, inspector, news):
    upload(cracked())
    inspector.post(f"/surveys/{cast.survey.pk}/archive/")
    history = list(Event.objects.order_by("pk").values_list("made_by__username", "text"))
    assert news("who", "text") == history and len(history) == 2
    assert AuditEntry.objects.first().subject == "B-1 Mill Lane / Survey, 4 May 2026"


def test_a_change_that_nothing_words_is_still_recorded(cast, inspector, news, monkeypatch):
    monkeypatch.setattr("inspection.changes.log", lambda *_: None)
    inspector.post(url := f"/surveys/{cast.survey.pk}/archive/")
    assert news("portfolio", "who", "text") == [(cast.portfolio.pk, "inspector", f"Sent POST {url}")]


def test_a_change_that_is_rolled_back_leaves_no_line(cast, news):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        Element.objects.create(structure=cast.structure, name="Pier")
        raise ZeroDivisionError
    assert news() == []


def test_downloads_are_recorded_for_each_portfolio_that_they_may_cover(cast, as_user, upload, work, news):
    photo, viewer, ours = upload(cracked()), as_user(cast.viewer), cast.portfolio.pk
    work()
    Membership.objects.create(portfolio=cast.other_portfolio, user=cast.viewer, role=1)
    news()
    viewer.get(f"/api/v1/photos/{photo.pk}/original/")
    viewer.get(f"/api/v1/surveys/{cast.survey.pk}/findings.csv")
    viewer.get(f"/surveys/{cast.survey.pk}/report/", follow=True)
    viewer.get(f"/worklist/export/?portfolio={ours}")
    viewer.get(f"/photos/{photo.pk}/thumbnail.jpg")
    as_user(cast.outsider).get(f"/api/v1/photos/{photo.pk}/original/")
    lines = news("kind", "portfolio", "who", "text")
    assert {line[:3] for line in lines} == {("download", ours, "viewer")}
    for (*_, text), name in zip(lines, ["pier.jpg", ".csv", ".pdf", "worklist"], strict=True):
        assert name in text
    viewer.get("/structures/export/?q=Mill")
    lines = news("portfolio", "text")
    assert [pk for pk, _ in lines] == [ours, cast.other_portfolio.pk] and "Mill" not in str(lines)


def test_commands_are_recorded(cast, news, monkeypatch, tmp_path):
    for module in ("serve", "register"):
        monkeypatch.setattr(f"soffit.cli.{module}.start_django", lambda **_: None)
    for command in ("token viewer", "token viewer --revoke", "export-structures --portfolio County"):
        assert CliRunner().invoke(main, command).exit_code == 0
    assert news("kind", "via", "text") == [
        ("token", "soffit token", "Added the token: user viewer."),
        ("token", "soffit token", "Removed the token: user viewer."),
        ("download", "soffit export-structures", "Exported the register as geojson."),
    ]


def test_a_new_password_is_recorded_but_never_shown(cast, news):
    cast.viewer.set_password("bearing-shelf-7")
    cast.viewer.save()
    assert news("kind", "subject", "text") == [("account", "viewer", "Set a new password.")]


def test_admins_read_their_own_portfolios_lines_through_filters(cast, as_user):
    admin, root = as_user(cast.admin), as_user(User.objects.create_superuser("root"))
    admin.patch(f"/api/v1/structures/{cast.structure.pk}/", {"name": "<b>Kiln"})

    def found(client, **query):
        return client.get("/api/v1/audit/", query).data["results"]

    assert {each["portfolio"] for each in found(admin)} == {cast.portfolio.pk}
    assert {each["portfolio"] for each in found(root)} == {cast.portfolio.pk, cast.other_portfolio.pk, None}
    assert found(admin, portfolio=cast.other_portfolio.pk) == found(admin, kind="sign_in") == []
    today = timezone.localdate()
    for query in ({"q": "kiln"}, {"who": "Admin", "kind": "change", "since": today, "until": today}):
        assert [each["text"] for each in found(root, **query)] == ["Changed name from Mill Lane to <b>Kiln."]
        assert "to &lt;b&gt;Kiln." in admin.get("/audit/", query).text
    assert found(root, until="2020-01-01") == found(root, since="9999-12-31") == []
    assert admin.get("/audit/?since=soon").status_code == 400
