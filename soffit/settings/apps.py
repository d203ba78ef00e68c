"""The apps, and the layers that each request passes through."""

from soffit.settings.sign_in import OIDC_ISSUER

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "leaflet",
    "rest_framework",
    "soffit.accounts",
    "soffit.audit",
    "assets",
    "inspection",
    "inspection.rebar",
    "inspection.roads",
    "inspection.learning",
    "soffit.operations",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "soffit.operations.middleware.Observing",
    "soffit.middleware.no_store_by_default",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "soffit.guards.rate.limit_rate",
    "soffit.guards.content.refuse_unusable",
    "soffit.audit.middleware.audit_requests",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
if OIDC_ISSUER:
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
ROOT_URLCONF = "soffit.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
