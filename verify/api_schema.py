"""Schemathesis against a real server: no server error, and no reply that departs from the schema."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.models import model_path
from tests.servers import Server, services

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
    "response_schema_conformance,use_after_free,ignored_auth"
)
# These would end the run's own access.
LAST = ("teams_destroy", "tokens_destroy", "members_destroy")


def fuzz(server):
    for model in ("mindir/net_unet", "mindir/net_unet_ms20"):
        server.push(model_path(model), model="unet")
    (server.folder / "schema.json").write_text(json.dumps(server.call("GET", "schema/")))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        "schema.json",
        "--url",
        server.url,
        "--checks",
        CHECKS,
    ]
    command += ["--header", f"Authorization: Bearer {server.token}", "--max-examples", "25", "--seed", "1"]
    command += ["--suppress-health-check", "all", "--warnings", "off", "--request-timeout", "60"]
    rounds = [[f"--{way}-operation-id={name}" for name in LAST] for way in ("exclude", "include")]
    failed = [subprocess.call([*command, *chosen], cwd=server.folder) for chosen in rounds]
    faults = [line for line in server.log.splitlines() if "Traceback" in line]
    print(*faults[:5], sep="\n")
    return any(failed) or bool(faults)


def main():
    with tempfile.TemporaryDirectory() as name:
        with Server(Path(name, "embedded")) as server:
            failed = fuzz(server)
        with services() as (_, _, variables), Server(Path(name, "real"), **variables) as server:
            failed |= fuzz(server)
    sys.exit(failed)


if __name__ == "__main__":
    main()
