import shlex
import signal
import subprocess
import sys

import redis
import yaml

from tests.conftest import or_skip
from tests.manual import ROOT
from tests.models import model_path
from tests.servers import SHAPELENS, Redis, Server, clean_environment, services, until

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def manage(tmp_path, *arguments, **variables):
    environment = clean_environment() | {"SHAPELENS_DATA": str(tmp_path)} | variables
    ran = subprocess.run(
        [sys.executable, ROOT / "manage.py", *arguments], env=environment, capture_output=True, check=False
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_djangos_deployment_checks_are_clean(tmp_path):
    manage(tmp_path, "check", "--deploy", "--fail-level=WARNING", SHAPELENS_PUBLIC_URL="https://models.example.com")


def test_the_migrations_match_the_models(tmp_path):
    manage(tmp_path, "makemigrations", "--check", "--dry-run")


def container(name, folder, variables):
    """The service's own command, except that it listens on loopback."""
    program, verb, *options = shlex.split(COMPOSE[name]["command"])
    assert (program, verb) == ("shapelens", "serve")
    assert variables.keys() <= COMPOSE[name]["environment"].keys()
    shared = {"SHAPELENS_DATA": str(folder / "volume"), "SHAPELENS_LOG_LEVEL": "info"}
    return Server(folder / name, *options, "--host", "127.0.0.1", **variables, **shared)


def is_healthy(name, server):
    test = COMPOSE[name]["healthcheck"]["test"].replace("$$", "$").replace(":8000", f":{server.port}")
    environment = server.environment | {"PATH": f"{SHAPELENS.parent}:{server.environment['PATH']}"}
    return subprocess.run(test, shell=True, env=environment, capture_output=True, check=False).returncode == 0


def test_the_compose_services_run_on_postgres_and_redis(tmp_path):
    with or_skip(), services() as (_, _, variables):
        variables["SHAPELENS_SECRET_KEY"] = "only for this test"
        web, worker = (container(name, tmp_path, variables) for name in ("web", "worker"))
        with web:
            assert is_healthy("web", web)
            assert not is_healthy("worker", worker)
            version = web.push(model_path("mindir/net_unet"), wait=False)
            with worker:
                assert web.settled(version)["status"] == "ok"
                until(lambda: is_healthy("worker", worker), "the worker's health check passing")
    assert [entry["job"] for entry in worker.events("job ended")] == [version["analysis_job"]]
    assert {"versions-list", "health"} <= {entry["route"].removeprefix("api:") for entry in web.events("request")}
    assert "/link/" not in web.log


def test_a_shared_or_frozen_redis_does_no_harm(tmp_path):
    with or_skip(), Redis() as broker:
        client = redis.Redis.from_url(broker.url)
        client.lpush("celery", "another application's task")
        client.zadd("unacked_index", {"its task that has run for hours": 0})
        variables = {"REDIS_URL": broker.url, "CELERY_BROKER_URL": broker.url.removesuffix("/0") + "/1"}
        with Server(tmp_path, **variables) as server:
            until(lambda: any(each["cmd"] == "brpop" for each in client.client_list()), "the worker listening")
            assert server.push(model_path("mindir/net_unet"))["status"] == "ok"
            assert (client.llen("celery"), client.zcard("unacked_index")) == (1, 1)
            assert list(client.info("keyspace")) == ["db0"]
            broker.process.send_signal(signal.SIGSTOP)
            try:
                assert server.push(model_path("mindir/net_unet"), model="second")["status"] == "ok"
            finally:
                broker.process.send_signal(signal.SIGCONT)


def test_redis_over_tls_must_show_a_valid_certificate(tmp_path):
    script = "from shapelens_web.celery import app; assert app.connection().ssl == {'ssl_cert_reqs': 'required'}"
    manage(tmp_path, "shell", "--command", script, REDIS_URL="rediss://127.0.0.1/0")
