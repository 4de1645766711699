"""The backup and restore commands of docs/deployment.md, from a running server into a new installation."""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.manual import blocks
from tests.models import model_path
from tests.servers import Server, program, services

MODEL = "mindir/net_unet"


def shell(script, server, backup):
    path = f"{Path(program('pg_dump')).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], env=server.environment | {"BACKUP": str(backup), "PATH": path}, check=True)


def fill(server):
    server.push(model_path("mindir/net_unet_ms20"), model="unet")
    return server.push(model_path(MODEL), model="unet")


def confirm(server, old, version):
    server.api = server.client(old.token)
    restored = server.call("GET", f"versions/{version['id']}/")
    assert restored | {"url": "", "diff_url": ""} == version | {"url": "", "diff_url": ""}
    (file,) = server.call("GET", f"versions/{version['id']}/files/")
    assert server.api.get(f"versions/{version['id']}/files/{file['id']}/").content == model_path(MODEL).read_bytes()
    assert server.result({"id": version["diff_job"]})["breaking"] is False
    assert server.job(version, "cost")["state"] == "done"
    assert server.push(model_path("mindir/net_bert"), model="unet")["number"] == 3


def main():
    sqlite_backup, postgres_backup, postgres_restore = blocks("docs/deployment.md", "sh")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder / "first") as old:
            version = fill(old)
            shell(sqlite_backup, old, folder / "sqlite")
        with Server(folder / "second", SHAPELENS_DATA=str(folder / "sqlite")) as new:
            confirm(new, old, version)
        print("SQLite: restored")

        with services() as (_, _, variables), Server(folder / "third", **variables) as old:
            version = fill(old)
            shell(postgres_backup, old, folder / "postgres")
        with services() as (_, _, variables):
            new = Server(folder / "fourth", **variables)
            shell(postgres_restore, new, folder / "postgres")
            with new:
                confirm(new, old, version)
        print("PostgreSQL: restored")


if __name__ == "__main__":
    main()
