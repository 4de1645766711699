"""Refuses, before its body is read, a request that Django would store without limit or quietly misread."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import is_valid_path

from shapelens_web.api.errors import error_response
from shapelens_web.errors import LengthRequired, NotFound, Refused, TooLarge

MAX_SINGLE_BYTES = 100 << 20
MAX_FORM_BYTES = 1 << 20


def _refusal(request: HttpRequest) -> Refused | None:
    length, in_api = request.headers.get("Content-Length", ""), request.path.startswith("/api/")
    # Django takes such a body as empty, so a change would succeed and change nothing.
    if "Transfer-Encoding" in request.headers and not length:
        return LengthRequired("Send the body with a Content-Length.")
    # The CSRF check parses a form, and writes its files to disk, before anyone is signed in.
    if request.content_type == "multipart/form-data" and length.isdecimal():
        if in_api and int(length) > MAX_SINGLE_BYTES:
            return TooLarge("A single request takes 100 MiB at most; send larger files through /api/v1/uploads/.")
        if not in_api and int(length) > MAX_FORM_BYTES:
            return TooLarge("A page's form takes 1 MiB at most.")
    # curl takes a redirect for success, and other clients follow it with a GET.
    is_write = request.method not in ("GET", "HEAD")
    if in_api and is_write and not request.path.endswith("/") and is_valid_path(f"{request.path_info}/"):
        return NotFound(f"The path must end in a slash: {request.path}/")
    return None


def screen_requests(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if refusal := _refusal(request):
            return error_response(refusal.status, refusal.code, str(refusal))
        return respond(request)

    return middleware
