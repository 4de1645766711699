"""Runs one order, and sends the worker its stages and then its outcome, as JSON."""

import json
import os
import resource
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from shapelens.errors import ShapelensError
from shapelens.request import Request
from shapelens_web.jobs.child.failures import failure_of, out_of_memory


def main(worker: Connection, given: dict[str, Any]) -> None:
    def say(message: dict[str, Any]) -> None:
        worker.send_bytes(json.dumps(message).encode())

    def die_with_worker() -> None:
        worker.poll(None)
        os._exit(1)

    threading.Thread(target=die_with_worker, daemon=True).start()
    if sys.platform == "linux":  # The worker looks only every 50 ms, and this stops a sudden leap.
        resource.setrlimit(resource.RLIMIT_DATA, (2 * given["memory"],) * 2)
    say(_run(given, lambda stage: say({"stage": stage})))


def _run(given: dict[str, Any], stage: Callable[[str], None]) -> dict[str, Any]:
    # The worker imports this module too, and has no use for the engine.
    from shapelens_web.jobs.child.kinds import KINDS
    from shapelens_web.jobs.child.order import Order

    folder = Path(given["folder"])
    tempfile.tempdir = str(folder / "scratch")
    unpacked = {which: Path(path) for which, path in given["unpacked"].items()}
    order = Order(folder, unpacked, Request.from_json(given["request"]), given["options"], stage)
    try:
        summary = KINDS[given["kind"]](order)
    except MemoryError:
        return out_of_memory(given["memory"])
    except Exception as error:
        failure = failure_of(error)
        trace = None if isinstance(error, ShapelensError) else traceback.format_exc()
        return failure | {"error": order.for_people(failure["error"]), "trace": trace}
    return {"summary": summary, "downloads": order.downloads}
