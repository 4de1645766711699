"""The one error format: {"error": {"code", "message", "fields"}}."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django_exceptions
from django.db import IntegrityError, InterfaceError, OperationalError
from django.http import Http404, JsonResponse
from rest_framework import exceptions, serializers

from shapelens.errors import ShapelensError
from shapelens_web.errors import Conflict, DiskFull, NotFound, Refused, Unavailable, is_disk_full

logger = logging.getLogger(__name__)

NOT_FOUND = "There is no such thing, or it is not your team's."
RETRY_AFTER = {429: "30", 503: "2"}


class ErrorDetailSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"fields": serializers.DictField(child=serializers.CharField(), required=False)}


class ErrorSerializer(serializers.Serializer[Any]):
    error = ErrorDetailSerializer()


def error_response(status: int, code: str, message: str, **more: object) -> JsonResponse:
    response = JsonResponse({"error": {"code": code, "message": message, **more}}, status=status)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if status in RETRY_AFTER:
        response["Retry-After"] = RETRY_AFTER[status]
    return response


def handle(error: Exception, context: object) -> JsonResponse | None:
    if isinstance(error, exceptions.ValidationError):
        fields = dict(_by_field(error.detail))
        message = " ".join(f"{name}: {text}" if name else text for name, text in fields.items())
        return error_response(400, Refused.code, message, fields=fields)
    if isinstance(error, exceptions.NotAuthenticated):
        return error_response(401, "not_authenticated", "Send a token as `Authorization: Bearer TOKEN`, or sign in.")
    if isinstance(error, exceptions.APIException):
        code = "forbidden" if error.status_code == 403 else error.default_code
        return error_response(error.status_code, code, str(error.detail))
    refusal = _refusal(error)
    if refusal is None:
        return None
    if refusal.status >= 500:
        logger.error("%s", refusal.code, exc_info=error)
    return error_response(refusal.status, refusal.code, str(refusal))


def _refusal(error: Exception) -> Refused | None:
    if isinstance(error, Refused):
        return error
    if isinstance(error, ShapelensError):
        return Refused(str(error))
    if isinstance(error, Http404 | django_exceptions.ObjectDoesNotExist):
        return NotFound(NOT_FOUND)
    if isinstance(error, django_exceptions.ValidationError):
        return Refused(" ".join(error.messages))
    if is_disk_full(error):
        return DiskFull()
    if isinstance(error, IntegrityError):
        return Conflict("Someone changed this at the same moment; try again.")
    if isinstance(error, OperationalError | InterfaceError):
        return Unavailable("The server cannot reach its database; try again shortly.")
    return None


def _by_field(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _by_field(inner, path if name == "non_field_errors" else f"{path}.{name}".lstrip("."))
    else:
        yield path, " ".join(map(str, detail)) if isinstance(detail, list) else str(detail)
