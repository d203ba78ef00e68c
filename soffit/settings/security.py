"""Who may connect, what a page may load, and how much a request may hold."""

from urllib.parse import urlsplit

from csp.constants import NONCE, NONE, SELF

from assets.mapping import tiles
from soffit.settings.installation import IS_BEHIND_TLS, PUBLIC_HOST, PUBLIC_URL
from soffit.settings.pages import MAP_TILES

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([PUBLIC_HOST] if PUBLIC_HOST else [])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = IS_BEHIND_TLS
if IS_BEHIND_TLS:
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]  # Probes come past the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Cookies are shared between ports, so Django's usual names would clash with other local sites.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "soffit_session", "soffit_csrf"

MAX_UPLOAD_BYTES = 2**30
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # The quantities form has eight for each element.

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
