"""Schemathesis against a real server: no server error, and no reply that departs from the schema.

Schemathesis loads this module too, for its hook.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import schemathesis

from tests.manual import ROOT
from tests.models import model_path
from tests.servers import Server, services

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
    "response_schema_conformance,ignored_auth"
)
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
ROUNDS = (
    ["--exclude-method=DELETE"],
    ["--include-method=DELETE", "--exclude-path-regex=teams|tokens"],
    ["--include-operation-id=teams_destroy", "--include-operation-id=tokens_destroy"],  # These end the run's access.
)
RESOURCES = ("teams", "members", "projects", "models", "versions", "jobs")


@schemathesis.hook
def before_call(context, case, kwargs):
    """A random id names nothing, so most are replaced by real ones, which lets requests past the look-up."""
    real = json.loads(os.environ["REAL_IDS"])

    def known(name, value):
        if isinstance(value, list):
            return [known(name, item) for item in value]
        resource = (
            case.path.split("/")[3] if name == "id" else {"against": "versions"}.get(name, f"{name.rstrip('s')}s")
        )
        return real.get(resource, value) if UUID.fullmatch(str(value)) and value[0] != "f" else value

    for part in (case.path_parameters, case.query, case.body):
        if isinstance(part, dict):
            part.update({name: known(name, value) for name, value in part.items()})


def fuzz(server):
    for model in ("mindir/net_unet", "mindir/net_unet_ms20"):
        server.push(model_path(model), model="unet")
    real = {name: server.call("GET", f"{name}/")["results"][0]["id"] for name in RESOURCES}
    real["uploads"] = server.upload(model_path("mindir/net_unet"))
    (server.folder / "schema.json").write_text(json.dumps(server.call("GET", "schema/")))
    command = [Path(sys.executable).with_name("schemathesis"), "run", "schema.json", "--url", server.url]
    command += [
        "--checks",
        CHECKS,
        "--header",
        f"Authorization: Bearer {server.token}",
        "--max-examples=25",
        "--seed=1",
    ]
    command += ["--suppress-health-check=all", "--warnings=off", "--request-timeout=60"]
    hooks = {"SCHEMATHESIS_HOOKS": "verify.api_schema", "PYTHONPATH": str(ROOT), "REAL_IDS": json.dumps(real)}
    failed = [subprocess.call([*command, *chosen], cwd=server.folder, env=os.environ | hooks) for chosen in ROUNDS]
    requests = server.events("request")
    print(f"{len(requests)} requests, of which {sum(each['status'] < 300 for each in requests)} succeeded")
    if crashed := "Traceback" in server.log:
        print(server.log[server.log.index("Traceback") :][:4000])
    return any(failed) or crashed


def main():
    with tempfile.TemporaryDirectory() as name:
        with Server(Path(name, "embedded"), SHAPELENS_LOG_LEVEL="info") as server:
            failed = fuzz(server)
        with services() as (_, _, real), Server(Path(name, "real"), SHAPELENS_LOG_LEVEL="info", **real) as server:
            failed |= fuzz(server)
    sys.exit(failed)


if __name__ == "__main__":
    main()
