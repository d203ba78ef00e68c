from contextlib import suppress

from django.db import OperationalError
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from soffit.accounts.models import Token, User, digest_of


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        tokens = Token.objects.filter(digest=digest_of(key))
        token = tokens.filter(user__is_active=True).select_related("user").first()
        if token is None:
            raise AuthenticationFailed("The token is not valid.")
        if token.last_used_on != (today := timezone.localdate()):
            with suppress(OperationalError):  # A full disk must not stop reading.
                tokens.update(last_used_on=today)
        return token.user, token
