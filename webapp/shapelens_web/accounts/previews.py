"""Telling a visit to a link from the fetches that browsers, chat programs and mail scanners make unasked."""

import re

from django.http import HttpRequest

PURPOSE_HEADERS = ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz")
BROWSER_OR_ROBOT = re.compile(
    "mozilla|bot|crawl|spider|scan|preview|externalhit|whatsapp|slack|teams|office|outlook|synapse", re.IGNORECASE
)


def is_prefetch(request: HttpRequest) -> bool:
    return any(name in request.headers for name in PURPOSE_HEADERS)


def is_visit(request: HttpRequest) -> bool:
    """A browser opening the link in a tab, or a script. Scanners copy a browser's name, seldom its headers."""
    if request.method != "GET":
        return False
    in_a_tab = request.headers.get("Sec-Fetch-Dest") == "document"
    return in_a_tab or not BROWSER_OR_ROBOT.search(request.headers.get("User-Agent", ""))
