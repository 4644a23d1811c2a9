"""A real S3-compatible server on loopback: SeaweedFS, which scripts/test installs if it can."""

import json
import secrets
import shutil
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import s3fs
from botocore.exceptions import BotoCoreError

from harness.servers import free_port, process, wait_for_port, wait_until


def _program():
    return shutil.which("weed") or shutil.which("weed", path=Path(sys.prefix, "seaweedfs", "bin"))


def is_installed():
    return _program() is not None


@contextmanager
def bucket(folder):
    """Yield a place in a new bucket, and the environment that reaches it."""
    key, secret, log = "labelfuse", secrets.token_hex(), folder / "s3.log"
    identity = {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity | {"actions": ["Admin"]}]}))
    (folder / "s3").mkdir()
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [_program(), "server", "-s3", "-ip=127.0.0.1", "-dir=s3", "-s3.config=s3.json"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=20", "-master.telemetry=false"]
    command += ["-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items())]
    with process(command, log, cwd=folder) as server:
        wait_for_port(ports["s3.port"], server, log)
        url = f"http://127.0.0.1:{ports['s3.port']}"
        files = s3fs.S3FileSystem(key=key, secret=secret, endpoint_url=url)

        def is_made():
            assert server.poll() is None, log.read_text()
            with suppress(OSError, BotoCoreError):  # it listens before it is ready
                files.call_s3("create_bucket", Bucket="models")
                return True

        wait_until(is_made)
        try:
            yield (
                "s3://models/labelfuse",
                {
                    "AWS_ENDPOINT_URL": url,
                    "AWS_ACCESS_KEY_ID": key,
                    "AWS_SECRET_ACCESS_KEY": secret,
                    "AWS_EC2_METADATA_DISABLED": "true",
                },
            )
        finally:
            server.kill()  # it lingers for many seconds otherwise
