"""Real servers, workers and brokers."""

import shutil
import subprocess

import psutil
import pytest
import redis

from tests.servers import free_port, wait_for
from tests.support import write_dataset


def states(installation):
    return {state for (state,) in installation.sql("SELECT state FROM captioning_job")}


def test_a_job_goes_through_redis(installation, tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as broker:
        try:
            installation.env["CAPTIONJURY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
            installation.serve()
            installation.run("import", "dataset", write_dataset(tmp_path / "data"), "--background")
            wait_for(lambda: states(installation) == {"done"})
            assert (
                redis.Redis("127.0.0.1", port).info("commandstats")["cmdstat_lpush"]["calls"] >= 1
            )
            assert not (installation.home / "broker.sqlite3").exists()
            installation.stop()
        finally:
            broker.terminate()


def test_training_outlives_a_killed_worker_and_ctrl_c_leaves_nothing_behind(installation, tmp_path):
    installation.run("import", "dataset", write_dataset(tmp_path / "data"), "--name", "d")
    installation.serve()
    flags = "--encoder timm/resnet18.a1_in1k --min-count 1 --epochs 1000 --background"
    installation.run("train", "long", "--dataset", "d", *flags.split())

    def logged(text):
        return installation.sql(f"SELECT id FROM captioning_logline WHERE text LIKE '{text}%'")

    wait_for(lambda: logged("Epoch 2:"))
    (worker,) = [process for process in installation.processes() if "models" in process.cmdline()]
    assert any("libtorch" in each.path for each in worker.memory_maps())
    web = psutil.Process(installation.server.pid)
    assert not any("libtorch" in each.path for each in web.memory_maps())
    worker.kill()
    installation.sql("UPDATE captioning_job SET lease_ends = '2000-01-01 00:00:00'")
    wait_for(lambda: logged("Going on after epoch"))
    assert len(logged("Epoch 1:")) == 1

    started = installation.processes()
    installation.stop()
    assert installation.server.returncode == 0
    assert psutil.wait_procs(started, timeout=20)[1] == []
    assert states(installation) == {"done", "queued"}


def test_workers_stop_when_the_server_is_killed(installation):
    installation.serve()
    workers = installation.processes()
    installation.server.kill()
    installation.server.communicate()
    assert len(workers) == 2
    assert psutil.wait_procs(workers, timeout=30)[1] == []
