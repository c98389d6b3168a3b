"""A real file system with no room left: a small tmpfs that only these processes see."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.faults.lab import Lab
from tests.servers import wait_for

QUERY = "import json, sqlite3, sys; a = sys.argv; print(json.dumps([*sqlite3.connect(a[1]).execute(a[2])]))"  # noqa: E501


class SmallLab(Lab):
    def sql(self, statement):
        command = [*self.inside, sys.executable, "-c", QUERY, self.home / "captionjury.sqlite3"]
        return list(map(tuple, json.loads(subprocess.check_output([*command, statement]))))

    def fill(self):
        with suppress(OSError), self.filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(4096))


@pytest.fixture
def lab(tmp_path):
    (home := tmp_path / "home").mkdir()
    if not shutil.which("unshare"):
        pytest.skip("a small disk needs Linux's mount namespaces")
    script = f"mount -t tmpfs -o size=32m tmpfs {home} && echo mounted && cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        with SmallLab(home, defaults=True) as made:
            made.inside = ["nsenter", f"--target={holder.pid}", "--user", "--mount"]
            made.inside.append("--preserve-credentials")
            made.program = [*made.inside, *made.program]
            made.env["CAPTIONJURY_HOME"] = str(home)
            made.filler = Path(f"/proc/{holder.pid}/root{home}/filler")
            made.set_up(tmp_path / "photographs", workers="quick")
            yield made


def test_a_full_disk_is_named_and_loses_nothing(lab, tmp_path):
    with lab.while_ratings_arrive("full") as errors:
        lab.fill()
        wait_for(lambda: errors)
        lab.filler.unlink()
    assert {error.args[0] for error in errors} == {503}
    assert "The disk is full" in errors[0].args[1]

    (large := tmp_path / "large").mkdir()
    (large / "a.jpg").write_bytes((tmp_path / "photographs/00.jpg").read_bytes() + bytes(2**25))
    page = lab.run("import", "dataset", large, "--background").stdout
    state, error = lab.end_of(int(page.split("/")[-2]))
    assert (state, error[:16]) == ("failed", "The disk is full")
    assert lab.value("SELECT count(*) FROM captioning_dataset") == 1
    lab.annotator("afterwards").send()
