"""MinIO on loopback, and the settings that make it the file store."""

import secrets

import boto3
import pytest
from django.test import override_settings

from headrace.core.errors import HeadraceError
from headrace.local import programs
from headrace.local.processes import LOOPBACK, Service, free_port
from tests.support import PASSWORD, unavailable

ACCESS_KEY = "headrace"


@pytest.fixture(scope="session")
def minio(stores):
    """Its address."""
    try:
        program = programs.fetched("minio-server", "2025.01.20", "minio")
    except HeadraceError as error:
        unavailable("MinIO", error)
    home, address = stores.home, f"{LOOPBACK}:{free_port()}"
    tag, log = home.tag("minio"), home.logs / "minio.log"
    command = [
        *("env", f"MINIO_ROOT_USER={ACCESS_KEY}", f"MINIO_ROOT_PASSWORD={PASSWORD}"),
        *("MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off"),
        *(program, "server", home.path / "minio", f"--address={address}"),
        f"--certs-dir={home.path / tag}",
    ]
    server = Service("minio", command, tag=tag, log=log)
    server.start()
    try:
        server.wait_until(lambda: "API: http" in log.read_text())
        yield f"http://{address}"
    finally:
        server.process.kill()  # its data is thrown away, so it need not shut down cleanly
        server.stop()


@pytest.fixture
def bucket(minio):
    """A new bucket is this process's file store. Gives a client, and the bucket's name."""
    name = f"b{secrets.token_hex(4)}"
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": PASSWORD}
    client = boto3.client("s3", endpoint_url=minio, region_name="us-east-1", **keys)
    client.create_bucket(Bucket=name)
    with override_settings(
        FILE_STORE=f"s3://{name}/headrace",
        S3_ENDPOINT=minio,
        S3_ACCESS_KEY=ACCESS_KEY,
        S3_SECRET_KEY=PASSWORD,
    ):
        yield client, name
