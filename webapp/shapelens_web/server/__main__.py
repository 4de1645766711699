"""One supervised process: `python -m shapelens_web.server web SOCKET_FD` or `... worker`."""

import os
import signal
import sys
import threading
import warnings

from shapelens_web import setup


def stop_with_supervisor() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def web(socket_fd: str) -> None:
    from shapelens_web.server.web import WebServer

    WebServer(socket_fd).run()


def worker() -> None:
    setup()
    from celery.exceptions import SecurityWarning
    from django.conf import settings

    from shapelens_web.celery import app

    warnings.filterwarnings("ignore", category=SecurityWarning)  # It warns root of pickled messages; ours are JSON.
    app.worker_main(
        [
            *("--quiet", "worker", "--pool=threads", f"--concurrency={settings.JOB_SLOTS}"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]
    )


threading.Thread(target=stop_with_supervisor, daemon=True).start()
if sys.argv[1] == "web":
    web(sys.argv[2])
else:
    worker()
