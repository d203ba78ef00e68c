"""The database, the file store, the queue, e-mail and the log."""

from soffit.settings.installation import DATA_FOLDER, PUBLIC_HOST, env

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

MEDIA_ROOT = DATA_FOLDER / "files"
STORAGES = {
    "default": {"BACKEND": "soffit.storage.AtomicFileStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

if SENDS_EMAIL := bool(env.str("SOFFIT_EMAIL_URL", "")):
    vars().update(env.email_url("SOFFIT_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("SOFFIT_EMAIL_FROM", "") or f"soffit@{PUBLIC_HOST or 'localhost'}"
EMAIL_TIMEOUT = 10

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
