"""How much a request may hold, and how many may come. docs/limits.md states these."""

from soffit.settings.installation import env

DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # Room for a line with the most points allowed.

USER_REQUESTS_PER_MINUTE = int(env.str("SOFFIT_USER_RATE", "") or 6000)
STRANGER_REQUESTS_PER_MINUTE = int(env.str("SOFFIT_STRANGER_RATE", "") or 1200)
