"""Where an installation's blobs are. It needs no Django, so backups use it too."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from headrace.core.messages import Message
from headrace.files.folders.disk import DiskStore
from headrace.files.folders.stores import Store, StoreFailure
from headrace.local.configuration import from_environment

# A backup holds this advisory lock in the metadata, shared. The sweep discards nothing meanwhile.
BACKUP_LOCK = int.from_bytes(b"backup")


@dataclass(frozen=True)
class Place:
    """`location` is a folder or `s3://bucket/prefix`. The rest is for a bucket."""

    location: str
    endpoint: str = ""
    region: str = ""
    addressing: str = ""
    access_key: str = ""
    secret_key: str = field(default="", repr=False)

    @classmethod
    def current(cls, home: Path) -> "Place":
        """As the environment says, like Django's settings."""
        return cls(
            location=from_environment("file_store") or str(home / "files"),
            endpoint=from_environment("s3_endpoint"),
            region=from_environment("s3_region"),
            addressing=from_environment("s3_addressing"),
            access_key=from_environment("s3_access_key"),
            secret_key=from_environment("s3_secret_key"),
        )

    @property
    def is_bucket(self) -> bool:
        return self.location.startswith("s3://")

    def open(self, owner: str) -> Store:
        if self.is_bucket:
            return self._in_bucket(owner)
        if not Path(self.location).is_absolute():
            message = Message("HEADRACE_FILE_STORE must be an absolute path or s3://bucket/prefix.")
            raise StoreFailure(message)
        return DiskStore(owner, Path(self.location))

    def _in_bucket(self, owner: str) -> Store:
        if find_spec("boto3") is None:
            message = Message(
                "The driver for %(kind)s is not installed. Install it with: %(command)s",
                kind="S3",
                command="pip install 'headrace[s3]'",
            )
            raise StoreFailure(message)
        from headrace.files.folders.s3 import Bucket, S3Store

        if not self.endpoint.startswith(("http://", "https://")):
            raise StoreFailure(Message("HEADRACE_S3_ENDPOINT must begin with http:// or https://."))
        if not (self.access_key and self.secret_key):
            raise StoreFailure(Message("Set HEADRACE_S3_ACCESS_KEY and HEADRACE_S3_SECRET_KEY."))
        name, _, prefix = self.location.removeprefix("s3://").partition("/")
        bucket = Bucket(
            name=name,
            prefix=prefix.strip("/"),
            endpoint=self.endpoint,
            region=self.region or "us-east-1",
            addressing=self.addressing or "auto",
            access_key=self.access_key,
            secret_key=self.secret_key,
        )
        return S3Store(owner, bucket)
