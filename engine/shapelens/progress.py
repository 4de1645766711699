"""Lets a caller see what the engine is doing. The caller asks how far it is, so no hot loop reports anything."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeAlias

Share: TypeAlias = Callable[[], float]
"""Gives how much of a stage is done, from 0 to 1. It may be called from another thread."""

watcher: ContextVar[Callable[[str, Share | None], None] | None] = ContextVar("watcher", default=None)


def begin(stage: str, share: Share | None = None) -> None:
    if (notify := watcher.get()) is not None:
        notify(stage, share)
