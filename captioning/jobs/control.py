"""Starting, cancelling and retrying jobs, and recovering the lost ones."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils.timezone import now

from captioning.jobs.kinds import KINDS
from captioning.models import Job
from evalsite.celery import RUN_JOB, app

MOST_CRASHES = 3
FORGOTTEN_AFTER = timedelta(seconds=15)

logger = logging.getLogger(__name__)


def start_job(job: Job) -> Job:
    job.save()
    wake(job)
    return job


def wake(job: Job) -> None:
    """Tell a worker, once the row is there for it to find."""

    def send() -> None:
        Job.objects.filter(pk=job.pk).update(sent=now())
        try:
            app.send_task(RUN_JOB, args=[job.pk], queue=KINDS[job.kind].queue)
        except Exception as error:  # each broker has errors of its own
            logger.warning("Job %s waits for the broker, which is down: %s", job.pk, error)

    transaction.on_commit(send)


def cancel_job(job: Job) -> None:
    """A running job stops between two batches."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished=now())
    row.filter(state=Job.State.RUNNING).update(cancelling=True)


def retry_job(job: Job) -> None:
    """The job goes on where it stopped."""
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if stopped.update(state=Job.State.QUEUED, cancelling=False, crashes=0, error="", finished=None):
        wake(job)


def recover_expired() -> None:
    """Queue again the jobs whose worker died, unless they seem to be what kills it."""
    expired = Job.objects.filter(state=Job.State.RUNNING, lease_ends__lt=now())
    for job in expired.all():
        row = expired.filter(pk=job.pk)
        if job.cancelling:
            row.update(state=Job.State.CANCELLED, holder="", finished=now())
        elif job.crashes + 1 >= MOST_CRASHES:
            error = f"Its worker died {MOST_CRASHES} times. It may have run out of memory."
            row.update(state=Job.State.FAILED, holder="", error=error, finished=now())
        elif row.update(state=Job.State.QUEUED, holder="", crashes=F("crashes") + 1):
            job.log.create(text="The worker stopped answering. The job is queued again.")
            wake(job)


def resend_forgotten(queue: str) -> None:
    """For an idle worker to call: a job that still waits for it has lost its message."""
    kinds = [name for name, kind in KINDS.items() if kind.queue == queue]
    waiting = Job.objects.filter(state=Job.State.QUEUED, kind__in=kinds)
    for job in waiting.filter(sent__lt=now() - FORGOTTEN_AFTER).order_by("pk"):
        wake(job)
