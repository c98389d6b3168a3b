"""A Celery worker, with the heartbeat and the sweep that go with it."""

import os
import socket
import threading
import warnings

from celery.exceptions import SecurityWarning
from celery.signals import worker_ready, worker_shutting_down
from django.utils.timezone import now

from captioning.jobs.control import recover_expired, resend_forgotten, wake
from captioning.jobs.running import every_heartbeat, run_job
from captioning.jobs.work import shutting_down
from captioning.models import Worker
from evalsite.celery import RUN_JOB, app, prune_broker

busy = threading.Lock()


@app.task(name=RUN_JOB)
def run(job_id: int) -> None:
    with busy:
        if following := run_job(job_id):
            wake(following)


@worker_shutting_down.connect
def release_job(**details: object) -> None:
    shutting_down.set()


def work(queue: str) -> None:
    """Serve one queue until told to stop. CUDA does not survive a fork, hence the solo pool."""
    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"

    def beat() -> None:
        Worker.objects.update_or_create(name=name, defaults={"queue": queue, "seen": now()})
        recover_expired()
        if not busy.locked():
            resend_forgotten(queue)
            prune_broker()

    warnings.filterwarnings("ignore", category=SecurityWarning)  # about root, as in a container
    worker_ready.connect(lambda **details: beat(), weak=False)
    options = [f"--queues={queue}", f"--hostname={name}", "--pool=solo", "--loglevel=WARNING"]
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    try:
        with every_heartbeat(beat):
            app.worker_main(["--quiet", "worker", *options])
    finally:
        Worker.objects.filter(name=name).delete()
