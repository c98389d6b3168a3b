"""Claiming a job and running it to an end."""

import logging
import pkgutil
import shutil
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.utils.timezone import now

from captioning.errors import USER_ERRORS
from captioning.jobs.kinds import KINDS
from captioning.jobs.work import Cancelled, Outcome, Released, Work
from captioning.models import Job
from captioning.models.jobs import HEARTBEAT, LEASE

UNEXPECTED = "Unexpected error"

logger = logging.getLogger(__name__)


def claim(job_id: int) -> Work | None:
    # The broker may deliver a message twice; only one update can win.
    holder = uuid.uuid4().hex
    won = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        holder=holder,
        lease_ends=now() + LEASE,
        phase="Starting",
        total=0,
        rate=None,
    )
    return Work(Job.objects.get(pk=job_id)) if won else None


def run_job(job_id: int) -> Job | None:
    """Run the job unless another has claimed it. Returns the queued job that follows it."""
    if not (work := claim(job_id)):
        return None
    try:
        with every_heartbeat(lambda: work.row.update(lease_ends=now() + LEASE)):
            function = pkgutil.resolve_name(KINDS[work.job.kind].function)
            outcome = function(work, **work.job.parameters)
        return _finish(work, outcome)
    except Cancelled:
        work.row.update(state=Job.State.CANCELLED, finished=now())
    except USER_ERRORS as error:
        work.row.update(state=Job.State.FAILED, error=str(error), finished=now())
    except Released:
        work.row.update(state=Job.State.QUEUED)
    except Exception as error:
        work.log(traceback.format_exc())
        work.row.update(state=Job.State.FAILED, error=f"{UNEXPECTED}: {error!r}", finished=now())
    except BaseException:  # a second Ctrl-C is raised inside the job
        work.row.update(state=Job.State.QUEUED)
        raise
    return None


def _finish(work: Work, outcome: Outcome) -> Job | None:
    with transaction.atomic():
        if not work.row.update(state=Job.State.DONE, result_url=outcome.url, finished=now()):
            return None
        if outcome.then:
            outcome.then.parent = work.job
            outcome.then.save()
    shutil.rmtree(work.job.folder, ignore_errors=True)
    return outcome.then


@contextmanager
def every_heartbeat(action: Callable[[], object]) -> Iterator[None]:
    """Repeat the action on a thread, however busy the job keeps this one."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(HEARTBEAT.total_seconds()):
            try:
                action()
            except Exception:  # the next beat may find the database back
                logger.exception("A heartbeat failed.")
            finally:
                connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
