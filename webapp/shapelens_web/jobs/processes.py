"""Running one job in a child process of its own, under limits of time and memory."""

import json
import multiprocessing
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from multiprocessing import forkserver, util
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

import psutil
from django.conf import settings

from shapelens_web.jobs.child.failures import crashed, out_of_memory, out_of_time
from shapelens_web.jobs.child.main import main

POLL_SECONDS = 0.05
LONGEST_SOCKET_FOLDER = 70
"""The fork server listens on a socket in the temporary folder, and such a path may have about 100 bytes."""

# Children are forked from a process that has the engine loaded, and neither Django nor threads.
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["shapelens_web.jobs.child.preload"])


def start_forking() -> None:
    if len(os.fsencode(tempfile.gettempdir())) > LONGEST_SOCKET_FOLDER:
        tempfile.tempdir = "/tmp"
    forkserver.ensure_running()


def stop_forking() -> None:
    shutil.rmtree(util.get_temp_dir(), ignore_errors=True)


def run_child(
    order: dict[str, Any], *, on_stage: Callable[[str], None], unwanted: Callable[[], bool]
) -> dict[str, Any] | None:
    """The child's outcome, or None if the job became unwanted."""
    ours, theirs = _context.Pipe()
    child = _context.Process(target=main, args=(theirs, order | {"memory": settings.JOB_MEMORY_BYTES}))
    with ours:
        with theirs:
            child.start()
        try:
            return _watch(child, ours, on_stage, unwanted)
        except EOFError:
            child.join(1)
            return None if unwanted() else crashed(child.exitcode)
        finally:
            child.kill()


def _watch(
    child: BaseProcess, pipe: Connection, on_stage: Callable[[str], None], unwanted: Callable[[], bool]
) -> dict[str, Any] | None:
    deadline = time.monotonic() + settings.JOB_SECONDS
    while not unwanted():
        if pipe.poll(POLL_SECONDS):
            message: dict[str, Any] = json.loads(pipe.recv_bytes())
            if "stage" not in message:
                return message
            on_stage(message["stage"])
        elif time.monotonic() > deadline:
            return out_of_time(settings.JOB_SECONDS)
        elif _own_memory(child) > settings.JOB_MEMORY_BYTES:
            return out_of_memory(settings.JOB_MEMORY_BYTES)
    return None


def _own_memory(child: BaseProcess) -> int:
    """Without the pages of mapped files, where the system tells them apart."""
    try:
        memory = psutil.Process(child.pid).memory_info()
    except psutil.NoSuchProcess:
        return 0
    return memory.rss - getattr(memory, "shared", 0)
