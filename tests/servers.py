"""Real servers on loopback, for the tests and for the scripts in verify/ and benchmarks/."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import httpx
import psutil

SHAPELENS = Path(sys.executable).with_name("shapelens")
SERVICE_VARIABLES = ("SHAPELENS_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "AWS_")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


class Missing(Exception):
    """A program that this machine lacks."""


def program(*names):
    """Debian keeps PostgreSQL's programs off the path, and `make verify` may be given a folder of tools."""
    folders = [os.environ["PATH"], *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    folders.append(Path.home() / ".cache/shapelens-tools/bin")
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
            return found
    raise Missing(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} did not happen within {seconds} s")
        time.sleep(0.05)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(SERVICE_VARIABLES)}


class Process:
    """Started on entering, and stopped on leaving."""

    stop_signal = signal.SIGTERM

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if hasattr(self, "process"):
            self.stop()

    def stop(self, how=None):
        self.process.send_signal(how or self.stop_signal)
        return self.process.wait(60)


class Redis(Process):
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(lambda: listens(self.port), "Redis starting")


class Postgres(Process):
    stop_signal = signal.SIGINT
    crash_signal = signal.SIGQUIT

    def __init__(self):
        initdb = program("initdb")
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.folder = tempfile.mkdtemp(prefix="shapelens-postgres-")
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        command = [
            initdb,
            "--username=postgres",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
            self.folder,
        ]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        command = [program("postgres"), "-D", self.folder, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen(command, user=self.user, cwd=self.folder, stderr=subprocess.DEVNULL)
        ready = [program("pg_isready"), "--quiet", "--dbname", self.url]
        until(lambda: subprocess.run(ready, check=False).returncode == 0, "PostgreSQL starting")

    def __exit__(self, *error):
        super().__exit__(*error)
        shutil.rmtree(self.folder)


class Server(Process):
    """`shapelens serve`, with its data in `folder`/data and its output in `folder`/log."""

    stop_signal = signal.SIGINT

    def __init__(self, folder, *options, shapelens=SHAPELENS, **variables):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.shapelens = shapelens
        self.options = options
        self.environment = clean_environment() | {"SHAPELENS_DATA": str(self.folder / "data")} | variables
        self.data = Path(self.environment["SHAPELENS_DATA"])
        self.token = None

    def start(self):
        with (self.folder / "log").open("a") as log:
            command = [self.shapelens, "serve", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=log, stderr=log)
        if "worker" in self.options:
            return
        until(lambda: listens(self.port) or self.process.poll() is not None, "the server starting")
        assert self.process.poll() is None, self.log
        assert httpx.get(f"{self.url}/healthz", timeout=120, trust_env=False).status_code == 200, self.log
        self.token = self.token or self.output("token")
        self.api = self.client(self.token)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120, trust_env=False)

    def run(self, *arguments, **variables):
        """A `shapelens` command that knows this server."""
        environment = self.environment | {"SHAPELENS_URL": self.url, "SHAPELENS_TOKEN": self.token or ""} | variables
        command = [self.shapelens, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, check=False)

    def sign_in_link(self):
        return self.output("link")

    def output(self, *arguments):
        ran = self.run(*arguments)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def call(self, method, path, **arguments):
        response = self.api.request(method, path, **arguments)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def upload(self, path, name=None):
        size = Path(path).stat().st_size
        upload = self.call("POST", "uploads/", json={"path": name or Path(path).name, "size": size})
        with Path(path).open("rb") as file:
            while chunk := file.read(32 << 20):
                self.call("PUT", f"uploads/{upload['id']}/?offset={file.tell() - len(chunk)}", content=chunk)
        return upload["id"]

    def push(self, *paths, wait=True, **fields):
        """A new version of these files, once its jobs have ended."""
        version = self.call("POST", "versions/", json={"uploads": [self.upload(path) for path in paths], **fields})
        return self.settled(version) if wait else version

    def settled(self, version):
        def ended():
            found = self.call("GET", f"versions/{version['id']}/?wait=20")
            return "pending" not in (found["status"], found["compatibility"], found["checks"]) and found

        return until(ended, "the version's jobs ending", 300)

    def job(self, version, kind, **fields):
        """A job on a version, once it has ended."""
        return self.ended(self.call("POST", "jobs/", json={"version": version["id"], "kind": kind, **fields}))

    def ended(self, job):
        def ended():
            found = self.call("GET", f"jobs/{job['id']}/?wait=20")
            return found["ended_at"] and found

        return until(ended, "the job ending", 300)

    def result(self, job):
        return self.call("GET", f"jobs/{job['id']}/files/result.json")

    def processes(self, role):
        """The running processes of "web", "worker" or "child", which includes the one that children are forked from."""
        word = "multiprocessing.forkserver" if role == "child" else f"shapelens_web.server {role}"
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            try:
                found += [process] if word in " ".join(process.cmdline()) else []
            except psutil.NoSuchProcess:
                continue
        return found

    def events(self, message):
        entries = (json.loads(line) for line in self.log.splitlines() if line.startswith('{"time"'))
        return [entry for entry in entries if entry["message"] == message]


@contextmanager
def services():
    """A private Redis and PostgreSQL, and the variables that name them."""
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        postgres = stack.enter_context(Postgres())
        yield redis, postgres, {"REDIS_URL": redis.url, "DATABASE_URL": postgres.url}


@contextmanager
def serving(handler, tls=None):
    """A stand-in for another party's HTTP server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()
