"""The audit trail. `soffit.audit` fills most of it by watching models and requests, and shows it."""

from assets.audit.recording import Kind, Visit, record, visiting
from assets.audit.triggers import lifted
from assets.audit.wording import change_of, shown

__all__ = ["Kind", "Visit", "change_of", "lifted", "record", "shown", "visiting"]
