"""Whole sign-ins, between a real web process and a provider."""

import sys

import httpx
import pytest
from django.apps import apps

from tests.live import until
from tests.provider import provider_for

PASSWORDS = dict.fromkeys(("password1", "password2"), "bearing-shelf-7")


class Browser(httpx.Client):
    def __init__(self, site):
        super().__init__(
            base_url=site.url, follow_redirects=True, timeout=60, verify=False
        )  # No TLS, so no roots to load.

    def submit(self, url, **fields):
        self.get("/password/forgot/")
        return self.post(url, data=fields | {"csrfmiddlewaretoken": self.cookies["soffit_csrf"]})

    def leave(self, **fields):
        """The provider's address. It is no redirect, which the policy's form-action would block."""
        return self.submit("/sso/", **fields).headers["Refresh"].removeprefix("0; url=")

    def sso(self, **fields):
        return self.get(self.leave(**fields))

    @property
    def is_signed_in(self):
        return self.get("/api/v1/portfolios/").status_code == 200


@pytest.fixture
def provider(site):
    with provider_for(site) as running:
        site.environment["SOFFIT_TRUSTED_PROXY"] = "127.0.0.1"
        server = site.spawn("web", "--port", str(site.port))
        until(lambda: "/setup/" in site.log or server.poll() is not None)
        yield running


def test_signing_in_through_a_provider(site, provider, subtests):
    ana = Browser(site)
    ana.submit(site.setup_link, username="ana", **PASSWORDS)
    ana.submit("/email/", email="ana@example.org", password=PASSWORDS["password1"])
    ana.submit("/portfolios/", name="County")
    ana.headers["X-CSRFToken"] = ana.cookies["soffit_csrf"]

    def accounts():
        return {each["username"]: each for each in ana.get("/api/v1/accounts/").json()["results"]}

    with subtests.test("Neither an address nor a name opens an account, and no stranger gets one"):
        for verified in (False, True):
            provider.claims = {"sub": "1", "email": "ana@example.org", "preferred_username": "ana"}
            provider.claims["email_verified"] = verified
            eve = Browser(site)
            assert (eve.sso().status_code, eve.is_signed_in, list(accounts())) == (403, False, ["ana"])

    with subtests.test("An invitation makes an account of its own, once"):
        provider.claims["email_verified"] = False
        link = ana.post("/api/v1/invitations/", json={"portfolio": 1, "invitee": "N", "role": 1}).json()[
            "link"
        ]
        noor, late = Browser(site), Browser(site)
        assert "Join with County ID" in noor.get(link).text
        waiting = late.leave(invitation=link.split("/")[-2])
        noor.sso(invitation=link.split("/")[-2])
        assert noor.get("/api/v1/portfolios/").json()["count"] == 1
        provider.claims = {"sub": "2"}
        assert late.get(waiting).status_code == 403
        assert {name: each["email"] for name, each in accounts().items()} == {
            "ana": "ana@example.org",
            "ana-2": "",
        }

    with subtests.test("It signs in again, from behind a proxy, and goes on only within the site"):
        provider.claims = {"sub": "1"}
        again = Browser(site)
        again.headers["X-Forwarded-For"] = "203.0.113.9, 192.0.2.7"
        assert again.sso(next="/tokens/").url.path == "/tokens/"
        line = ana.get("/api/v1/audit/").json()["results"][0]
        assert (line["who"], line["address"], line["text"]) == (
            "ana-2",
            "192.0.2.7",
            "Signed in with single sign-on.",
        )
        assert Browser(site).sso(next=f"{provider.url}/elsewhere").url == f"{site.url}/"

    with subtests.test("A signed-in user connects an identity, but not another account's"):
        assert ana.sso().status_code == 403
        provider.claims = {"sub": "3"}
        assert "You can now sign in with County ID" in ana.sso().text
        again = Browser(site)
        assert again.sso().status_code == again.get("/people/").status_code == 200

    with subtests.test("A faulty token, or an answer meant for another browser, is refused"):
        eve = Browser(site)
        for provider.faults in ({"aud": "other"}, {"iss": "other"}, {"exp": 1}, {"sub": "1"}):
            assert "Single sign-on failed" in eve.sso().text
        provider.faults = {}
        assert (eve.get(Browser(site).leave()).status_code, eve.is_signed_in) == (401, False)

    with subtests.test("A deactivated or disconnected account stays out"):
        provider.claims = {"sub": "1"}
        ana.patch(f"/api/v1/accounts/{accounts()['ana-2']['id']}/", json={"is_active": False})
        assert "deactivated" in Browser(site).sso().text
        ana.submit(f"/people/{accounts()['ana-2']['id']}/", do="disconnect")
        assert "No account has that identity" in Browser(site).sso().text


def test_without_a_provider_single_sign_on_is_not_loaded(db, as_user):
    assert "/sso/" not in as_user(None).get("/sign-in/").text
    assert not apps.is_installed("allauth") and "soffit.accounts.oidc" not in sys.modules
