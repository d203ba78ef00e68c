"""Passwords, the limit on guessing them, and single sign-on."""

from datetime import timedelta
from urllib.parse import urlsplit

from ml.errors import InputError
from soffit.settings.installation import PUBLIC_URL, env

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "map"

# A name from one address. By name alone a stranger could lock anyone out; by address alone, an office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_USERNAME_CALLABLE = "soffit.accounts.throttling.username"
AXES_CLIENT_IP_CALLABLE = "soffit.accounts.throttling.address"
AXES_RESET_ON_SUCCESS, AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = True, False
AXES_LOCKOUT_TEMPLATE, AXES_ENABLE_RETRY_AFTER_HEADER = "accounts/locked_out.html", True
AXES_DISABLE_ACCESS_LOG = True  # The audit trail has it.

OIDC_ISSUER = env.str("SOFFIT_OIDC_ISSUER", "").rstrip("/")
OIDC_NAME = OIDC_ISSUER and (env.str("SOFFIT_OIDC_NAME", "") or "single sign-on")
if OIDC_ISSUER:
    _client = {
        "client_id": env.str("SOFFIT_OIDC_CLIENT_ID", ""),
        "secret": env.str("SOFFIT_OIDC_CLIENT_SECRET", ""),
    }
    if not (PUBLIC_URL and _client["client_id"]):
        raise InputError("SOFFIT_OIDC_ISSUER needs SOFFIT_OIDC_CLIENT_ID and SOFFIT_URL too.")
    if not OIDC_ISSUER.startswith("https://") and urlsplit(OIDC_ISSUER).hostname not in (
        "localhost",
        "127.0.0.1",
    ):
        raise InputError("SOFFIT_OIDC_ISSUER must start with https://, unless it is on this machine.")
    _provider = {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True}
    SOCIALACCOUNT_ADAPTER = "soffit.accounts.oidc.Adapter"
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "APPS": [{"provider_id": "sso", "name": OIDC_NAME, "settings": _provider, **_client}]
        }
    }
