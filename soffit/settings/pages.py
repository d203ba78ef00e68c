"""Templates, static files and maps."""

from assets.mapping import tiles
from soffit.settings.installation import PACKAGE, TEMPLATE_FOLDER, env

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

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # Served from the installed packages: there is no collectstatic step.

TIME_ZONE = "UTC"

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
