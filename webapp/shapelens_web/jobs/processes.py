"""Running one job in a child process of its own, under limits of time and memory."""

import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import psutil
from django.conf import settings

from shapelens_web.jobs.child.failures import crashed, out_of_memory, out_of_time

POLL_SECONDS = 0.05
INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH")
"""The child parses files from anyone, so its environment holds none of the server's secrets."""

_spares: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()


def _spawn() -> subprocess.Popen[bytes]:
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "shapelens_web.jobs.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
    )


def keep_spares() -> None:
    """A spare has imported the engine before its job arrives."""
    for _ in range(settings.JOB_SLOTS - _spares.qsize()):
        _spares.put(_spawn())


def _take() -> subprocess.Popen[bytes]:
    with suppress(Empty):
        while True:
            if (child := _spares.get_nowait()).poll() is None:
                return child
    return _spawn()


def run_child(
    order: dict[str, Any], *, on_stage: Callable[[str], None], unwanted: Callable[[], bool]
) -> dict[str, Any] | None:
    """The child's outcome, or None if the job became unwanted."""
    with _take() as child:
        try:
            assert child.stdin is not None
            child.stdin.write(json.dumps(order | {"memory": settings.JOB_MEMORY_BYTES}).encode() + b"\n")
            child.stdin.flush()
            return _watch(child, on_stage, unwanted)
        finally:
            child.kill()


def _watch(
    child: subprocess.Popen[bytes], on_stage: Callable[[str], None], unwanted: Callable[[], bool]
) -> dict[str, Any] | None:
    assert child.stdout is not None
    process = psutil.Process(child.pid)
    deadline = time.monotonic() + settings.JOB_SECONDS
    unread = b""
    while not unwanted():
        if select.select([child.stdout], [], [], POLL_SECONDS)[0]:
            received = os.read(child.stdout.fileno(), 1 << 16)
            if not received:
                return None if unwanted() else crashed(child.wait())
            *lines, unread = (unread + received).split(b"\n")
            for message in map(json.loads, lines):
                if "stage" not in message:
                    return dict(message)
                on_stage(message["stage"])
        if time.monotonic() > deadline:
            return out_of_time(settings.JOB_SECONDS)
        if _own_memory(process) > settings.JOB_MEMORY_BYTES:
            return out_of_memory(settings.JOB_MEMORY_BYTES)
    return None


def _own_memory(process: psutil.Process) -> int:
    """Without the pages of mapped files, where the system tells them apart."""
    try:
        memory = process.memory_info()
    except psutil.ZombieProcess:
        return 0
    return memory.rss - getattr(memory, "shared", 0)
