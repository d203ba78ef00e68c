"""Django's settings. Operators change them only through the variables in docs/configuration.md."""

from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONCE, NONE, SELF

from assets.mapping import tiles
from soffit.data_folder import prepare_data_folder, read_secret

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside this package; a checkout keeps them beside it.
TEMPLATE_FOLDER = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"

DATA_FOLDER = prepare_data_folder(env.str("SOFFIT_DATA", "") or "~/.soffit")
SECRET_KEY = env.str("SOFFIT_SECRET_KEY", "") or read_secret(DATA_FOLDER)
DEBUG = False

PUBLIC_URL = env.str("SOFFIT_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([_public.hostname] if _public.hostname else [])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Cookies are shared between ports, so Django's usual names would clash with other local sites.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "soffit_session", "soffit_csrf"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "leaflet",
    "rest_framework",
    "soffit.accounts",
    "assets",
    "inspection",
    "inspection.rebar",
    "inspection.roads",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "soffit.middleware.no_store_by_default",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "soffit.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_FOLDER],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

if env.str("DATABASE_URL", ""):
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "soffit.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a transaction that reads and then writes fails at once if another is writing.
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }
DATABASES = {"default": {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True, **_database}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_FOLDER / "files"
STORAGES = {
    "default": {"BACKEND": "soffit.storage.AtomicFileStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MAX_UPLOAD_BYTES = 2**30
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # The quantities form has eight for each element.
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # Served from the installed packages: there is no collectstatic step.

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "map"
TIME_ZONE = "UTC"

if SENDS_EMAIL := bool(env.str("SOFFIT_EMAIL_URL", "")):
    vars().update(env.email_url("SOFFIT_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("SOFFIT_EMAIL_FROM", "") or f"soffit@{_public.hostname or 'localhost'}"
EMAIL_TIMEOUT = 10

MAP_TILES = tiles.layers(
    *(env.str(f"SOFFIT_{layer}_{part}", "") for layer in ("TILE", "SATELLITE") for part in ("URL", "CREDIT"))
)
LEAFLET_CONFIG = {
    "TILES": [],
    "DEFAULT_CENTER": (25, 0),
    "DEFAULT_ZOOM": 2,
    "MIN_ZOOM": 1,
    "MAX_ZOOM": 18,
    "RESET_VIEW": False,
    "ATTRIBUTION_PREFIX": "Leaflet",
}
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "script-src": [SELF, NONCE],
        "img-src": [SELF, "data:", *tiles.origins(MAP_TILES)],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "soffit.accounts.authentication.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "soffit.rest.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "soffit.rest.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Soffit",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "StructureKind": "assets.models.StructureKind",
        "Condition": "assets.models.Condition",
        "ActionStatus": "inspection.models.Action.Progress",
        "SurveyOutcome": "assets.models.Status",
        "DefectKind": "inspection.models.findings.KINDS",
        "JobState": "inspection.models.State",
        "ChangeStatus": "inspection.models.ChangeStatus",
        "PairStage": "inspection.models.Pair.Stage",
        "Stage": "inspection.models.Survey.Stage",
    },
}

QUEUE_FILE = DATA_FOLDER / "queue.sqlite3"
CELERY_BROKER_URL = f"sqla+sqlite:///{QUEUE_FILE}"
CELERY_BROKER_TRANSPORT_OPTIONS = {"connect_args": {"timeout": 20}}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False  # The embedded transport cannot broadcast.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
ANALYSIS_DEVICE: str | None = None  # `soffit worker --device` sets it.

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
