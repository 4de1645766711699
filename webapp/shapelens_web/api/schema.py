"""The OpenAPI description, read off the attributes of `Resource`."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from shapelens_web.api.errors import ErrorSerializer

READ_ERRORS = {
    400: "The request is not valid.",
    401: "No token, or not a live one.",
    404: "No such thing in the caller's teams.",
    503: "The database or the storage is away; try again.",
}
WRITE_ERRORS = {
    403: "The caller's role or token does not allow this.",
    409: "The present state does not allow this.",
    411: "Content-Length is missing.",
    413: "Too large.",
    415: "The body has another type.",
    429: "Too many requests; see Retry-After.",
    507: "The server's disk is full.",
}


class Schema(AutoSchema):
    def _for_action(self, table: str) -> Any:
        return getattr(self.view, table, {}).get(getattr(self.view, "action", None))

    def get_request_serializer(self) -> Any:
        return self._for_action("bodies")

    def get_override_parameters(self) -> Any:
        return [query] if (query := self._for_action("queries")) else []

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            for status, meaning in (READ_ERRORS if self.method == "GET" else READ_ERRORS | WRITE_ERRORS).items():
                operation["responses"][str(status)] = {"description": meaning, "content": content}
        return operation
