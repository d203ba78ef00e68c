"""The one error that callers show to users."""


class InputError(Exception):
    """Something that a user supplied cannot be used. The message says why, in their terms."""
