"""Starts the web server and the worker, restarts whichever dies, and stops both on Ctrl-C."""

import logging
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings

from shapelens.errors import ShapelensError

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1
STOP_SECONDS = 8
STALL_SECONDS = 120


def listen(host: str, port: int) -> socket.socket:
    """Held here, so that connections wait while the web server starts or restarts."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise ShapelensError(f"Cannot listen on {host} port {port} ({reason}); choose another with --port.") from error
    # Connections inherit these. Without them, a client that vanishes in mid-upload would hold a thread for ever.
    for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", STALL_SECONDS, 0))
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _start(role: str, listener: socket.socket | None) -> subprocess.Popen[bytes]:
    descriptors = [listener.fileno()] if listener and role == "web" else []
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "shapelens_web.server", role, *map(str, descriptors)],
        env=os.environ | {"SHAPELENS_DATA": str(settings.DATA_DIR)},
        stdin=subprocess.PIPE,  # It stops when this closes, even if the supervisor is killed.
        pass_fds=descriptors,
        start_new_session=True,
    )


def _reap(process: subprocess.Popen[bytes]) -> None:
    with process, suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def supervise(roles: list[str], listener: socket.socket | None, started: Callable[[], None]) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop, signal.default_int_handler)
    if "worker" in roles:
        for message in (settings.DATA_DIR / "queue").iterdir():
            message.unlink(missing_ok=True)
    processes: dict[str, subprocess.Popen[bytes]] = {}
    try:
        processes.update((role, _start(role, listener)) for role in roles)
        started()
        while True:
            time.sleep(RESTART_SECONDS)
            for role, process in processes.items():
                if process.poll() is not None:
                    logger.warning("the %s process ended with status %s; restarting it", role, process.returncode)
                    _reap(process)
                    processes[role] = _start(role, listener)
    except KeyboardInterrupt:
        pass
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                process.wait(STOP_SECONDS)
            _reap(process)
