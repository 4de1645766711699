"""Reads one order from stdin, and prints its stages and its outcome as lines of JSON."""

import gc
import json
import os
import resource
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any

from shapelens.errors import ShapelensError
from shapelens.request import Request
from shapelens_web.jobs.child.failures import failure_of, out_of_memory
from shapelens_web.jobs.child.kinds import KINDS, warm_up
from shapelens_web.jobs.child.order import Order


def say(message: dict[str, Any]) -> None:
    print(json.dumps(message), file=sys.__stdout__, flush=True)


def die_with_worker() -> None:
    os.read(0, 1)
    os._exit(1)


def run(given: dict[str, Any]) -> dict[str, Any]:
    folder = Path(given["folder"])
    tempfile.tempdir = str(folder / "scratch")
    unpacked = {which: Path(path) for which, path in given["unpacked"].items()}
    order = Order(
        folder, unpacked, Request.from_json(given["request"]), given["options"], lambda stage: say({"stage": stage})
    )
    try:
        summary = KINDS[given["kind"]](order)
    except MemoryError:
        return out_of_memory(given["memory"])
    except Exception as error:
        if not isinstance(error, ShapelensError):
            traceback.print_exc()
        failure = failure_of(error)
        return failure | {"error": order.for_people(failure["error"])}
    return {"summary": summary, "downloads": order.downloads}


def main() -> None:
    gc.disable()
    sys.stdout = sys.stderr
    warm_up()
    if line := sys.stdin.readline():
        given = json.loads(line)
        threading.Thread(target=die_with_worker, daemon=True).start()
        if sys.platform == "linux":  # The worker looks only every 50 ms, and this stops a sudden leap.
            resource.setrlimit(resource.RLIMIT_DATA, (2 * given["memory"],) * 2)
        say(run(given))
    os._exit(0)


main()
