"""The web server: gunicorn, with connections spread over its processes and reads answered in order of arrival."""

import socket
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from multiprocessing.sharedctypes import RawArray
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

from shapelens_web.wsgi import application

THREADS = 32
READING_THREADS = 2
PATIENCE_SECONDS = 0.5
PASS_SECONDS = 0.0005
MOST_PASSES = 40

_connections = RawArray("i", settings.WEB_PROCESSES)
"""How many each process holds, in memory that they share."""


class Worker(ThreadWorker):  # type: ignore[misc]
    """A connection stays with the process that accepts it, so each leaves new ones to a process that has fewer."""

    place = 0
    passes = 0

    def notify(self) -> None:
        """Called at each turn of the event loop."""
        super().notify()
        _connections[self.place] = self.nr_conns

    def accept(self, listener: socket.socket) -> None:
        if self.nr_conns > min(_connections) and self.passes < MOST_PASSES:  # The other may be stuck.
            self.passes += 1
            time.sleep(PASS_SECONDS)
        else:
            self.passes = 0
            super().accept(listener)


def _give_place(arbiter: Any, worker: Worker) -> None:
    taken = [other.place for other in arbiter.WORKERS.values()]
    worker.place = min(range(len(_connections)), key=taken.count)


def in_turn(application: WSGIApplication) -> WSGIApplication:
    """Pages and lists need only the CPU. Many threads would share it unfairly, and each need a database connection."""
    readers = ThreadPoolExecutor(READING_THREADS)

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if _is_quick(environ):
            turn = readers.submit(application, environ, start_response)
            # Something slow is ahead of a request that has not started by then.
            if wait([turn], PATIENCE_SECONDS).done or not turn.cancel():
                return turn.result()
        return application(environ, start_response)

    return respond


def _is_quick(environ: WSGIEnvironment) -> bool:
    waits = "/files/" in environ["PATH_INFO"] or "wait" in parse_qs(environ["QUERY_STRING"])
    return environ["REQUEST_METHOD"] == "GET" and not waits


class WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, socket_fd: str) -> None:
        self.socket_fd = socket_fd
        super().__init__()

    def load_config(self) -> None:
        options: dict[str, Any] = {
            "bind": f"fd://{self.socket_fd}",
            "workers": settings.WEB_PROCESSES,
            "worker_class": Worker,
            "pre_fork": _give_place,
            "threads": THREADS,
            "preload_app": True,
            "keepalive": 20,
            "graceful_timeout": 1,
            "sendfile": False,  # Python's ignores the socket's time limit, so a paused download would keep its thread.
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return in_turn(application)
