"""Who may call the API. Roles are checked by the service functions."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from shapelens_web.accounts.credentials import use_token
from shapelens_web.accounts.models import Token, User


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = use_token(secret.strip())
        if token is None:
            raise AuthenticationFailed("The token is wrong, revoked or expired; create one in the team's settings.")
        return token.membership.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}


class SignedIn(BasePermission):
    message = "This token is read-only."

    def has_permission(self, request: Request, view: object) -> bool:
        read_only = isinstance(request.auth, Token) and request.auth.read_only
        return request.user.is_authenticated and (request.method in SAFE_METHODS or not read_only)
