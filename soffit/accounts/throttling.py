"""Who counts as the same guesser, for django-axes."""

from ipaddress import IPv6Address, IPv6Network, ip_address

from django.http import HttpRequest


def username(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """One for every spelling that signs in to the same account."""
    return ((credentials or {}).get("username") or "").upper().casefold()


def address(request: HttpRequest) -> str | None:
    """The web server has already put a trusted proxy's client here. One IPv6 client has a whole /64."""
    try:
        client = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return None
    if isinstance(client, IPv6Address):
        return str(client.ipv4_mapped or IPv6Network((int(client), 64), strict=False).network_address)
    return str(client)
