"""A web server and two workers that share no disk, on a local SeaweedFS (`weed`, from conda-forge)."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path

import boto3

from tests.models import model_path
from tests.servers import Process, Server, free_port, listens, program, services, until
from tests.tiny_onnx import save_conv

BUCKET = "models"
KEY, SECRET = "test-key", "test-secret"


class Seaweed(Process):
    stop_signal = signal.SIGKILL

    def __init__(self, folder):
        self.folder = folder
        self.ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        self.url = f"http://127.0.0.1:{self.ports['s3.port']}"
        identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        folder.mkdir()
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        command = [
            program("weed"),
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-s3",
            "-s3.config=s3.json",
        ]
        command += ["-master.volumeSizeLimitMB=256", "-master.telemetry=false", "-s3.port.iceberg=0"]
        command += [f"-{name}={port}" for name, port in self.ports.items()]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        until(lambda: listens(self.ports["s3.port"]), "SeaweedFS starting", 120)


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        Seaweed(Path(name, "seaweed")) as seaweed,
        services() as (_, _, variables),
    ):
        folder = Path(name)
        s3 = boto3.client(
            "s3", "us-east-1", endpoint_url=seaweed.url, aws_access_key_id=KEY, aws_secret_access_key=SECRET
        )
        s3.create_bucket(Bucket=BUCKET)

        def keys():
            pages = s3.get_paginator("list_objects_v2").paginate(Bucket=BUCKET)
            return [item["Key"] for page in pages for item in page.get("Contents", ()) if not item["Key"].endswith("/")]

        variables |= {"SHAPELENS_S3_BUCKET": BUCKET, "AWS_ENDPOINT_URL": seaweed.url, "AWS_DEFAULT_REGION": "us-east-1"}
        variables |= {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_EC2_METADATA_DISABLED": "true"}
        variables |= {"SHAPELENS_LOG_LEVEL": "info"}
        with (
            Server(folder / "web", "--only", "web", **variables) as web,
            Server(folder / "one", "--only", "worker", **variables) as one,
            Server(folder / "two", "--only", "worker", **variables) as two,
        ):
            until(lambda: all(any(each.data.glob("*.alive")) for each in (one, two)), "both workers starting")
            large = save_conv(folder / "large.onnx", filters=300_000, data_file="weights")
            version = web.push(large, folder / "weights")
            assert (version["status"], version["missing_files"]) == ("ok", []), version
            _, weights = web.call("GET", f"versions/{version['id']}/files/")
            assert (
                web.api.get(f"versions/{version['id']}/files/{weights['id']}/").content
                == (folder / "weights").read_bytes()
            )
            (download,) = web.job(version, "export")["downloads"]
            assert len(web.api.get(download["url"]).content) == download["size"] > 30_000_000
            assert web.api.get(f"jobs/{version['analysis_job']}/files/absent.json").status_code == 404

            pushed = [web.push(model_path("mindir/net_bert"), wait=False, label=str(number)) for number in range(8)]
            assert {web.settled(each)["status"] for each in pushed} == {"ok"}
            assert web.result({"id": pushed[-1]["diff_job"]})["differs"] is False
            assert one.events("job ended") and two.events("job ended")
            assert not [path for each in (web, one, two) for path in (each.data / "files").iterdir()]

            # More objects than one page of a listing holds.
            for number in range(1100):
                s3.put_object(
                    Bucket=BUCKET, Key=f"{version['team']}/results/{version['analysis_job']}/1/{number}", Body=b"x"
                )
            count = len(keys())
            for model in (version["model"], pushed[0]["model"]):
                web.call("DELETE", f"models/{model}/")
            assert keys() == []
            print(f"S3: both workers ran jobs, downloads match, and deleting removed all {count} objects")

            upload = web.upload(model_path("mindir/net_unet"))
            seaweed.stop()
            refused = web.api.post("versions/", json={"uploads": [upload]})
            assert (refused.status_code, refused.json()["error"]["code"]) == (503, "unavailable")
            assert web.call("GET", f"uploads/{upload}/")["offset"] == model_path("mindir/net_unet").stat().st_size
            print("S3 away: a push is refused with 503, and its upload is kept for the retry")


if __name__ == "__main__":
    main()
