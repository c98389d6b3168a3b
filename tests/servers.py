"""PostgreSQL, Redis and S3 servers on free loopback ports, with throwaway data.

`python -m tests.servers COMMAND...` runs a command, such as pytest, with the first two at hand.
"""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

# Debian keeps the server's programs off the PATH.
POSTGRES_PATH = os.pathsep.join(
    [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Server:
    user = None
    stop_signal = signal.SIGKILL

    def __enter__(self):
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="captionjury-")
        self.prepare()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def spawn(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(list(map(str, command)), cwd=self.folder, user=self.user, **quiet)

    def start(self):
        self.process = self.spawn(*self.command())
        wait_for(self._is_up)

    def _is_up(self):
        assert self.process.poll() is None, f"{self.command()[0]} did not start"
        with suppress(OSError, psycopg.OperationalError, redis.RedisError):
            self.ping()
            return True

    def stop(self):
        """As in a crash."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Server):
    initdb = shutil.which("initdb", path=POSTGRES_PATH)
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    stop_signal = getattr(signal, "SIGQUIT", signal.SIGTERM)

    def prepare(self):
        self.url = f"postgres://jury@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(self.folder, self.user)
        flags = "--username=jury --auth=trust --encoding=UTF8 --no-locale --no-sync"
        assert self.spawn(self.initdb, *flags.split(), "data").wait() == 0

    def command(self):
        program = Path(self.initdb).with_name("postgres")
        return program, "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def ping(self):
        psycopg.connect(self.url).close()


def new_database(url):
    """The URL of an empty database on the same server."""
    name = f"jury_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


class Redis(Server):
    def prepare(self):
        self.url = f"redis://127.0.0.1:{self.port}"

    def command(self):
        flags = "--bind", "127.0.0.1", "--port", self.port, "--save", "", "--databases", 1000
        return "redis-server", *flags

    def ping(self):
        socket.create_connection(("127.0.0.1", self.port)).close()


def new_broker(url):
    """The URL of an empty database on the same server."""
    with redis.Redis.from_url(url) as server:
        return f"{url}/{server.incr('databases')}"


@contextmanager
def s3_server():
    """moto's, with an empty bucket. Yields the environment variables that lead to it."""
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    url, keys = f"http://127.0.0.1:{port}", {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
    boto3.client("s3", "us-east-1", endpoint_url=url, **keys).create_bucket(Bucket="lab")
    try:
        yield {name.upper(): value for name, value in keys.items()} | {
            "CAPTIONJURY_S3_URL": "s3://lab/jury",
            "AWS_ENDPOINT_URL": url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()


if __name__ == "__main__":
    with Postgres() as database, Redis() as broker:
        urls = {"TEST_DATABASE_URL": database.url, "TEST_BROKER_URL": broker.url}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | urls))
