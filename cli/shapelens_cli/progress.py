"""One line on the terminal that says what a long command is doing."""

from __future__ import annotations

import os
import sys
import threading
import time

import click

from shapelens import progress
from shapelens.text import printable

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1
_KEY = "shapelens.progress"


class _Line(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.over = threading.Event()
        self._since = time.monotonic()
        self.show("Starting", None)

    def show(self, stage: str, share: progress.Share | None) -> None:
        self._stage = stage, share

    def run(self) -> None:
        width, pause = 0, QUIET_SECONDS
        while not self.over.wait(pause):
            text = self._text()
            click.echo(f"\r{text:{width}}", nl=False, err=True)
            width, pause = max(width, len(text)), REDRAW_SECONDS
        if width:
            click.echo(f"\r{'':{width}}\r", nl=False, err=True)

    def _text(self) -> str:
        stage, share = self._stage
        done = f" {share():.0%}" if share else ""
        text = f"{time.monotonic() - self._since:.1f} s  {printable(stage).splitlines()[0]}{done}"
        # A line that wraps cannot be drawn over.
        return text[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]


def start(ctx: click.Context) -> None:
    """Shows progress until the command prints or ends."""
    if sys.stderr.isatty():
        line = ctx.meta[_KEY] = _Line()
        token = progress.watcher.set(line.show)
        ctx.call_on_close(lambda: progress.watcher.reset(token))
        line.start()


def stop() -> None:
    if line := click.get_current_context().meta.pop(_KEY, None):
        line.over.set()
        line.join()
