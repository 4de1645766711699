"""What a caller sees when no view answers: the API's error format, or a page."""

import sys

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from shapelens_web.api.errors import NOT_FOUND, error_response
from shapelens_web.errors import DiskFull, is_disk_full

WRONG_HOST = "The server does not know this address. If it is right, set SHAPELENS_PUBLIC_URL to it."
BAD_REQUEST = "The request is malformed, or its form has too many or too long fields."
SERVER_ERROR = "The server failed; its log has the details."


def _failure(request: HttpRequest, status: int, code: str, title: str, text: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return error_response(status, code, text)
    return HttpResponse(render_to_string("notice.html", {"title": title, "text": text}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = WRONG_HOST if isinstance(exception, DisallowedHost) else BAD_REQUEST
    return _failure(request, 400, "invalid", "Bad request", text)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _failure(request, 404, "not_found", "Not found", NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_disk_full(sys.exception()):
        return _failure(request, DiskFull.status, DiskFull.code, "The disk is full", str(DiskFull()))
    return _failure(request, 500, "server_error", "Something went wrong", SERVER_ERROR)
