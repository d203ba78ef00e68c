"""Where this installation lives. The other settings build on these."""

from pathlib import Path
from urllib.parse import urlsplit

import environ

from ml.errors import InputError
from soffit.data_folder import prepare_data_folder, read_secret

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the templates inside this package; a checkout keeps them beside it.
TEMPLATE_FOLDER = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"

DATA_FOLDER = prepare_data_folder(env.str("SOFFIT_DATA", "") or "~/.soffit")
SECRET_KEY = env.str("SOFFIT_SECRET_KEY", "") or read_secret(DATA_FOLDER)
DEBUG = False

PUBLIC_URL = env.str("SOFFIT_URL", "").rstrip("/")
PUBLIC_HOST = urlsplit(PUBLIC_URL).hostname
IS_BEHIND_TLS = urlsplit(PUBLIC_URL).scheme == "https"
# Whose X-Forwarded-For and X-Forwarded-Proto are believed: one address, or "*".
TRUSTED_PROXY = env.str("SOFFIT_TRUSTED_PROXY", "") or ("127.0.0.1" if IS_BEHIND_TLS else "")


def choice(variable: str, allowed: tuple[str, ...], default: str) -> str:
    value = env.str(variable, "").lower() or default
    if value not in allowed:
        raise InputError(f"{variable} is {value!r}. Set it to one of: {', '.join(allowed)}.")
    return value
