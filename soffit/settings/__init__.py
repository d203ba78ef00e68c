"""Django's settings. Operators change them only through the variables in docs/configuration.md."""

from soffit.settings.api import *  # noqa: F403
from soffit.settings.apps import *  # noqa: F403
from soffit.settings.installation import *  # noqa: F403
from soffit.settings.limits import *  # noqa: F403
from soffit.settings.pages import *  # noqa: F403
from soffit.settings.security import *  # noqa: F403
from soffit.settings.services import *  # noqa: F403
from soffit.settings.sign_in import *  # noqa: F403
