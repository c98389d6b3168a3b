"""The real program in processes of its own, on its own data folder."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from urllib.request import urlopen

import psutil

from tests.support import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Installation:
    def __init__(self, home):
        self.home, self.server = home, None
        self.cwd = home.parents[1]  # and a relative data folder, which every process must agree on
        self.env = os.environ | {"CAPTIONJURY_HOME": os.path.relpath(home, home.parents[1])}
        del self.env["DJANGO_SETTINGS_MODULE"]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.server and self.server.poll() is None:
            self.stop()

    def _command(self, *arguments):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    def run(self, *arguments, code=0):
        done = subprocess.run(
            self._command(*arguments), env=self.env, cwd=self.cwd, capture_output=True, text=True
        )
        assert done.returncode == code, done.stderr
        return done

    def serve(self):
        """Returns the admin's sign-in link."""
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.server = subprocess.Popen(
            self._command("--port", port),
            env=self.env,
            cwd=self.cwd,
            stdout=subprocess.PIPE,
            text=True,
        )
        link = next(line.strip() for line in self.server.stdout if line.startswith("http"))
        wait_for(self._workers_are_up)
        return link

    def _workers_are_up(self):
        with suppress(OSError), urlopen(f"{self.url}/healthz") as response:
            return b"false" not in response.read()

    def stop(self):
        self.server.send_signal(signal.SIGINT)
        self.server.communicate(timeout=60)

    def processes(self):
        return psutil.Process(self.server.pid).children(recursive=True)

    def sql(self, statement):
        path = self.home / "captionjury.sqlite3"
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database:
            return database.execute(statement).fetchall()
