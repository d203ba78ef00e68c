"""The database, the file store, the queue, e-mail and the log."""

from soffit import addresses
from soffit.operations.logs import without_secrets
from soffit.settings.installation import DATA_FOLDER, PUBLIC_HOST, choice, env

_broker_url, _storage_url = env.str("SOFFIT_BROKER_URL", ""), env.str("SOFFIT_STORAGE_URL", "")
DATABASES = {"default": addresses.database(env.str("DATABASE_URL", ""), DATA_FOLDER)}
if _broker_url:
    addresses.require_shared(
        {
            "DATABASE_URL": DATABASES["default"]["ENGINE"].endswith("postgresql"),
            "SOFFIT_STORAGE_URL": bool(_storage_url),
            "SOFFIT_SECRET_KEY": bool(env.str("SOFFIT_SECRET_KEY", "")),
        }
    )

MEDIA_ROOT = DATA_FOLDER / "files"
STORAGES = {
    "default": addresses.storage(_storage_url),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

if _broker_url.startswith(addresses.REDIS_SCHEMES):
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": _broker_url,
            "KEY_PREFIX": "soffit",
            "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
        }
    }

if SENDS_EMAIL := bool(env.str("SOFFIT_EMAIL_URL", "")):
    vars().update(env.email_url("SOFFIT_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("SOFFIT_EMAIL_FROM", "") or f"soffit@{PUBLIC_HOST or 'localhost'}"
EMAIL_TIMEOUT = 10

QUEUE_FILE = None if _broker_url else DATA_FOLDER / "queue.sqlite3"
CELERY_BROKER_URL = _broker_url or f"sqla+sqlite:///{QUEUE_FILE}"
CELERY_BROKER_TRANSPORT_OPTIONS = addresses.broker_options(_broker_url)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # A worker outlasts any outage.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # It has none, and warns without this.
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False  # The embedded transport cannot broadcast.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
ANALYSIS_DEVICE: str | None = None  # `soffit worker --device` sets it.

METRICS_TOKEN = env.str("SOFFIT_METRICS_TOKEN", "")

_log_format = choice("SOFFIT_LOG_FORMAT", ("text", "json"), "text")
_log_level = choice(
    "SOFFIT_LOG_LEVEL", ("info", "warning", "error"), "info" if _log_format == "json" else "warning"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        },
    },
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": _log_format,
            "filters": [without_secrets],
            "level": _log_level.upper(),
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        **{name: {"level": _log_level.upper()} for name in ("assets", "inspection", "soffit")},
    },
}
