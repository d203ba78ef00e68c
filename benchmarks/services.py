"""Real PostgreSQL, Redis and S3 servers on loopback, for the tests and benchmarks of an agency's set-up.

They need Debian's postgresql and redis-server, and SeaweedFS's `weed` on the path.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import boto3
import psutil
import psycopg
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

_given_ports: set[int] = set()


def free_port() -> int:
    """Below the range from which outgoing connections take theirs, so that it is still free at a restart."""
    while True:
        port = 15_000 + secrets.randbelow(15_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


def missing_programs() -> list[str]:
    found = {"initdb": _postgres_program("initdb")} | {n: shutil.which(n) for n in ("redis-server", "weed")}
    return [name for name, path in found.items() if not path]


class Process:
    """A child that can be killed outright and started again."""

    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        self.command, self.log, self._options = command, log, options
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.child = subprocess.Popen(self.command, stdout=log, stderr=log, **self._options)

    def kill(self) -> None:
        """With its own children."""
        if self.child.poll() is None:
            self.child.send_signal(signal.SIGSTOP)
            for each in psutil.Process(self.child.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            self.child.kill()
        self.child.wait()

    def wait_until(self, attempt: Callable[[], object], *not_yet: type[Exception]) -> None:
        deadline = time.monotonic() + 180
        while self.child.poll() is None and time.monotonic() < deadline:
            with suppress(*not_yet):
                attempt()
                return
            time.sleep(0.2)
        raise RuntimeError(f"{self.command[0]} did not start:\n{self.log.read_text()[-3000:]}")


@dataclass
class Services:
    environment: dict[str, str]
    postgres: Process
    redis: Process
    s3: Process
    _used: int = 0

    def fresh(self) -> dict[str, str]:
        """The variables for one more empty installation on these servers."""
        self._used += 1
        name = f"soffit_{self._used}"
        with psycopg.connect(self.environment["DATABASE_URL"], autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name}")
        endings = {"DATABASE_URL": name, "SOFFIT_STORAGE_URL": name, "SOFFIT_BROKER_URL": self._used % 16}
        return self.environment | {
            variable: f"{self.environment[variable].rpartition('/')[0]}/{ending}"
            for variable, ending in endings.items()
        }


@contextmanager
def services(disk: Path | None = None) -> Iterator[Services]:
    """All empty. The database and the object store keep their files under `disk`, if that is given."""
    with TemporaryDirectory(prefix="soffit-services-") as name, ExitStack() as children:
        folder = Path(name)
        folder.chmod(0o711)
        environment = {"SOFFIT_SECRET_KEY": secrets.token_hex(32)}
        s3 = _start_s3(folder, disk or folder, environment)
        children.callback(s3.kill)
        redis = _start_redis(folder, environment)
        children.callback(redis.kill)
        postgres = _start_postgres(folder, disk or folder, environment)
        children.callback(postgres.kill)
        postgres.wait_until(lambda: psycopg.connect(environment["DATABASE_URL"]).close(), psycopg.Error)
        s3.wait_until(lambda: _make_bucket(environment), BotoCoreError, ClientError)
        yield Services(environment, postgres, redis, s3)


def _postgres_program(name: str) -> str:
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name) or ""


def _start_postgres(folder: Path, disk: Path, environment: dict[str, str]) -> Process:
    (cluster := disk / "postgres").mkdir(mode=0o700)
    options: dict[str, Any] = {"cwd": cluster}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        options["user"] = "postgres"
        shutil.chown(cluster, "postgres")
    create = [_postgres_program("initdb"), "-D.", "-Usoffit", "-Atrust", "-EUTF8", "--locale=C.UTF-8", "-N"]
    subprocess.run(create, check=True, capture_output=True, **options)
    port = free_port()
    environment["DATABASE_URL"] = f"postgres://soffit@127.0.0.1:{port}/postgres"
    command = [_postgres_program("postgres"), "-D.", "-h127.0.0.1", f"-p{port}", "-k", ""]
    return Process(command, folder / "postgres.log", **options)


def _start_redis(folder: Path, environment: dict[str, str]) -> Process:
    """It saves nothing, so it always starts empty."""
    port = free_port()
    environment["SOFFIT_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return Process(command, folder / "redis.log", cwd=folder)


def _start_s3(folder: Path, disk: Path, environment: dict[str, str]) -> Process:
    (objects := disk / "objects").mkdir()
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    environment |= {
        "SOFFIT_STORAGE_URL": "s3://soffit/files",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": "soffit",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = ["weed", f"-logdir={folder}", "server", f"-dir={objects}", f"-master.dir={folder}", "-s3"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"]
    command += ["-s3.port.iceberg=0", "-volume.max=100", "-volume.minFreeSpace=0"]
    command += [f"-{part}.localSocket={folder / part}.sock" for part in ("filer", "s3")]
    command += [f"-{name}={port}" for name, port in ports.items()]
    return Process(command, folder / "s3.log", cwd=folder, env=os.environ | environment)


def _make_bucket(environment: dict[str, str]) -> None:
    client = boto3.client(
        "s3",
        endpoint_url=environment["AWS_ENDPOINT_URL"],
        aws_access_key_id=environment["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=environment["AWS_SECRET_ACCESS_KEY"],
        region_name=environment["AWS_DEFAULT_REGION"],
        config=Config(retries={"max_attempts": 0}),
    )
    with suppress(ClientError):  # An earlier attempt made it.
        client.create_bucket(Bucket="soffit")
    client.put_object(Bucket="soffit", Key="ready", Body=b"ready")
