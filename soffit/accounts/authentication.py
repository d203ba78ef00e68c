from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from soffit.accounts.models import Token, User


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = User.objects.filter(token__digest=Token.digest_of(key), is_active=True).first()
        if user is None:
            raise AuthenticationFailed("The token is not valid.")
        return user, None
