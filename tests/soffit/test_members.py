"""Invitations, and changing a portfolio's members."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from assets.access import Role
from assets.models import Membership
from soffit.accounts.models import Invitation, User

PASSWORDS = dict.fromkeys(("password1", "password2"), "bearing-shelf-7")


@pytest.fixture
def invite(cast, as_user):
    def send(invitee="Noor", role=Role.VIEWER, **headers):
        page = f"/portfolios/{cast.portfolio.pk}/members/"
        return as_user(cast.admin).post(page, {"invitee": invitee, "role": role}, **headers)

    return send


def role_of(cast, name):
    members = Membership.objects.filter(portfolio=cast.portfolio, user__username=name)
    return members.values_list("role", flat=True).first()


def test_a_new_member_joins_by_a_link_that_works_once(cast, as_user, invite):
    link, noor = invite().context["link"], as_user(None)
    assert link.split("/")[-2] not in str(Invitation.objects.values().get())
    assert "already exists" in noor.post(link, {"username": "Viewer", **PASSWORDS}).text
    noor.post(link, {"username": "noor", **PASSWORDS})
    assert noor.get(cast.structure.get_absolute_url()).status_code == 200
    assert as_user(None).post(link, {"username": "eve", **PASSWORDS}).status_code == 404
    assert (role_of(cast, "noor"), User.objects.filter(username="eve").exists()) == (Role.VIEWER, False)


def test_naming_an_existing_account_gives_nothing_away_and_its_owner_chooses_to_join(cast, as_user, invite):
    link, outsider = invite("outsider", Role.ENGINEER).context["link"], as_user(cast.outsider)
    assert outsider.get(link).status_code == 200 and role_of(cast, "outsider") is None
    outsider.post(link)
    assert role_of(cast, "outsider") == Role.ENGINEER


@pytest.mark.parametrize(("role", "then"), [(Role.VIEWER, Role.INSPECTOR), (Role.ADMIN, Role.ADMIN)])
def test_an_invitation_only_raises_a_members_role(cast, inspector, invite, role, then):
    inspector.post(invite(role=role).context["link"])
    assert role_of(cast, "inspector") == then


@pytest.mark.parametrize("end", ["expired", "revoked", "sender demoted", "sender deactivated"])
def test_an_invitation_that_has_lapsed_lets_nobody_in(cast, as_user, invite, end):
    link = invite().context["link"]
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        "revoked": lambda: as_user(cast.admin).post(f"/invitations/{Invitation.objects.get().pk}/revoke/"),
        "sender demoted": lambda: Membership.objects.filter(user=cast.admin).update(role=Role.ENGINEER),
        "sender deactivated": lambda: User.objects.filter(pk=cast.admin.pk).update(is_active=False),
    }[end]()
    assert as_user(cast.outsider).post(link).status_code == 404
    assert role_of(cast, "outsider") is None


def test_an_address_is_mailed_a_link_to_the_public_address(cast, as_user, invite, settings, mailoutbox):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://soffit.example.org"
    cast.portfolio.name = "County\nBcc: eve@example.org"
    cast.portfolio.save()
    assert invite("noor@example.org", HTTP_HOST="localhost:666").status_code == 302
    (mail,) = mailoutbox
    assert mail.recipients() == ["noor@example.org"]
    path = re.search(r"https://soffit\.example\.org(/\S+)", mail.body)[1]
    assert 'value="noor@example.org"' in as_user(None).get(path).text
    assert "valid email" in invite("noor@").text


def test_where_mail_fails_the_admin_gets_the_link(as_user, invite, settings, monkeypatch):
    def refuse(*_):
        raise ConnectionRefusedError

    settings.SENDS_EMAIL = True
    monkeypatch.setattr("inspection.mailing.send_mail", refuse)
    page = invite("noor@example.org")
    assert "could not be sent" in page.text
    # Nothing shows that the address is theirs, and its owner could reset their password.
    assert 'value="noor@example.org"' not in as_user(None).get(page.context["link"]).text


def test_a_member_is_given_another_role_and_once_removed_loses_access_at_once(cast, as_user, inspector):
    admin, url = as_user(cast.admin), f"/members/{Membership.objects.get(user=cast.inspector).pk}/"
    admin.post(url, {"role": Role.ENGINEER})
    admin.post(url, {"role": 9})
    assert role_of(cast, "inspector") == Role.ENGINEER
    admin.post(url, {"remove": "", "role": Role.ENGINEER})
    assert inspector.get(cast.structure.get_absolute_url()).status_code == 404


def test_the_api_invites_lists_and_changes_members(cast, as_user):
    admin, engineer = as_user(cast.admin), as_user(cast.engineer)
    url, fields = "/api/v1/invitations/", {"portfolio": cast.portfolio.pk, "invitee": "Noor", "role": 1}
    assert engineer.post(url, fields).status_code == 403
    assert "does not exist" in as_user(cast.outsider).post(url, fields).data["portfolio"][0]
    link = admin.post(url, fields).data["link"]
    assert [each["link"] for each in admin.get(url).data["results"]] == [None]
    assert engineer.get(url).data["count"] == 0
    as_user(cast.outsider).post(link)
    member = admin.get("/api/v1/members/").data["results"][-1]
    moved = {"role": 3, "portfolio": cast.other_portfolio.pk}
    assert admin.patch(f"/api/v1/members/{member['id']}/", moved).data == member | {"role": 3}
    assert role_of(cast, "outsider") == Role.ENGINEER
