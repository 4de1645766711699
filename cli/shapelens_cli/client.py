"""The REST client. Every call that it makes is safe to repeat, so it outlasts a broken connection or a restart."""

from __future__ import annotations

import hashlib
import ssl
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import truststore

from shapelens.errors import ShapelensError

CHUNK_BYTES = 16 << 20
PATIENCE_SECONDS = 120
TRIES_AT_OFFSET = 20
WAIT_SECONDS = 25
PASSING = (429, 502, 503, 504)
UNFINISHED = ("pending", "queued", "running")


class ServerError(ShapelensError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        if not self.url.startswith(("http://", "https://")):
            raise ServerError(f"SHAPELENS_URL must start with http:// or https://, and is {url!r}.")
        if "@" in self.url:  # httpx would send these in place of the token.
            raise ServerError("SHAPELENS_URL must hold no user or password; the token goes in SHAPELENS_TOKEN.")
        if not (token.isascii() and token.strip().isprintable()):
            raise ServerError("SHAPELENS_TOKEN holds characters that no token has; copy it again.")
        headers = {"Authorization": f"Bearer {token.strip()}"}
        timeout = httpx.Timeout(60, read=900)  # Sealing a very large file takes the server minutes.
        trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # httpx's own list lacks a company's authority.
        try:
            self.http = httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=timeout, verify=trusted)
        except httpx.InvalidURL as error:
            raise ServerError(f"SHAPELENS_URL is not an address: {error}.") from None
        except (ImportError, ValueError):
            raise ServerError("A proxy variable, such as ALL_PROXY, names no HTTP proxy; unset it.") from None
        self.reached = False

    def call(self, method: str, path: str, *, instead: str | None = None, **arguments: Any) -> Any:
        """After a passing failure, tries again or GETs `instead`."""
        give_up, pause = time.monotonic() + PATIENCE_SECONDS, 0.25
        while True:
            try:
                response = self.http.request(method, path, **arguments)
                self.reached = True
                if response.status_code not in PASSING or time.monotonic() > give_up:
                    return self._answer(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, min(int(asked), PATIENCE_SECONDS))
            except UnicodeEncodeError:
                raise ServerError("A file's name or an option is not valid UTF-8; rename or retype it.") from None
            except httpx.RequestError as error:
                # A server that has never answered is more likely a wrong address than a restart.
                if time.monotonic() > give_up or (not self.reached and pause > 0.5):
                    untrusted = "certificate" in str(error).lower()
                    cause = "the certificates that this system trusts" if untrusted else "the server"
                    raise ServerError(f"Cannot reach {self.url} ({error}); check SHAPELENS_URL and {cause}.") from None
            if instead:
                method, path, arguments = "GET", instead, {}
            time.sleep(pause)
            pause = min(2 * pause, 5)

    def _answer(self, response: httpx.Response) -> Any:
        status = response.status_code
        if response.is_redirect:
            raise ServerError(f"{self.url} redirects to {response.headers.get('location')}; correct SHAPELENS_URL.")
        try:
            answer = response.json()
            if response.is_success:
                return answer
            raise ServerError(answer["error"]["message"], status)
        except (ValueError, LookupError, TypeError):
            remedy = "let its proxy take bodies of 100 MiB" if status == 413 else "check SHAPELENS_URL"
            raise ServerError(f"{self.url} answered {status}, but not as shapelens; {remedy}.") from None

    def upload(self, name: str, path: Path, on_sent: Callable[[int], None]) -> str:
        """Its digest lets the server verify the file, and find an upload that an earlier run left unfinished."""
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            upload = self.call("POST", "uploads/", json={"path": name, "size": file.tell(), "sha256": digest})
            address = f"uploads/{upload['id']}/"
            tries: Counter[int] = Counter()
            while (offset := upload["offset"]) < upload["size"]:
                on_sent(offset)
                tries[offset] += 1
                if tries[offset] > TRIES_AT_OFFSET:
                    raise ServerError(
                        f"The connection keeps breaking at byte {offset:,} of {name}; push again to go on."
                    )
                file.seek(offset)
                if not (chunk := file.read(CHUNK_BYTES)):
                    raise ServerError(f"{path} shrank while it was being sent; push it again.")
                try:
                    upload = self.call("PUT", address, params={"offset": offset}, content=chunk, instead=address)
                except ServerError as error:
                    if error.status != 409:  # Bytes from a broken connection arrived late.
                        raise
                    upload = self.call("GET", address)
        return str(upload["id"])

    def settled(self, resource: str, row: dict[str, Any], give_up: float) -> dict[str, Any]:
        """A job once it has ended, or a version once its analysis, diff and checks have."""
        while any(row.get(field) in UNFINISHED for field in ("state", "status", "compatibility", "checks")):
            asked = time.monotonic()
            if asked > give_up:
                raise ServerError(f"The work on {row['url']} has not ended within --timeout; is a worker running?")
            wait = min(WAIT_SECONDS, give_up - asked)
            row, before = self.call("GET", f"{resource}/{row['id']}/", params={"wait": wait}), row
            if row == before:  # A busy server answers at once.
                time.sleep(max(0, asked + 1 - time.monotonic()))
        return row
