import logging


def without_secrets(record: logging.LogRecord) -> bool:
    """Django logs a failed request with its path, which may hold the key of an invitation or a reset."""
    request = vars(record).pop("request", None)
    if (path := getattr(request, "path", None)) and isinstance(record.args, tuple):
        match = request.resolver_match
        if not match or any(not str(value).isdigit() for value in match.kwargs.values()):
            shown = f"/{match.route}" if match else "/".join(path.split("/")[:2])
            record.args = tuple(shown if each == path else each for each in record.args)
    return True
