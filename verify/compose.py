"""Validates docker-compose.yml with `docker-compose config`, which needs no Docker engine."""

import json
import subprocess

from tests.manual import ROOT
from tests.servers import clean_environment, program

SECRETS = {"SHAPELENS_SECRET_KEY": "one", "POSTGRES_PASSWORD": "two"}


def config(variables):
    command = [program("docker-compose"), "--env-file=/dev/null", "config", "--format=json"]
    return subprocess.run(
        command, cwd=ROOT, env=clean_environment() | variables, capture_output=True, text=True, check=False
    )


def main():
    for name in SECRETS:
        refused = config({other: value for other, value in SECRETS.items() if other != name})
        assert refused.returncode and name in refused.stderr, f"{name} has a default"
    valid = config(SECRETS)
    assert (valid.returncode, valid.stderr) == (0, ""), valid.stderr
    services = json.loads(valid.stdout)["services"]
    assert all("healthcheck" in service for service in services.values())
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", ())] == ["127.0.0.1"]
    print(f"Valid, with health checks and no default secret: {', '.join(services)}")


if __name__ == "__main__":
    main()
