"""What a job's function is handed, and what it hands back."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from django.db import connection, models

from captioning.models import Job

REPORT_EVERY = 0.5  # seconds
ROWS_A_BATCH = 500

Row = TypeVar("Row", bound=models.Model)

shutting_down = threading.Event()


class Cancelled(Exception):
    """Someone asked for the job to stop."""


class Released(Exception):
    """This process must let go of the job: it is shutting down, or has lost the lease."""


@dataclass(frozen=True)
class Outcome:
    url: str  # the page of what was made
    then: Job | None = None  # an unsaved job that follows


class Work:
    """A claimed job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        # Every write goes through this, so a worker that lost its lease changes nothing.
        self.row = Job.objects.filter(pk=job.pk, holder=job.holder, state=Job.State.RUNNING)

    def log(self, *lines: str) -> None:
        for line in lines:
            self.job.log.create(text=line)

    def phase(
        self, name: str, total: int = 0, unit: str = "", start: int = 0
    ) -> Callable[[int], None]:
        """Begin a phase. Tell the returned function how much is done; it raises to stop the job."""
        self.row.update(phase=name, total=total, unit=unit, done=start, rate=None)
        self.check()
        began = reported = time.monotonic()

        def progress(done: int) -> None:
            nonlocal reported
            if done == total or time.monotonic() - reported > REPORT_EVERY:
                reported = time.monotonic()
                self.row.update(done=done, rate=(done - start) / max(reported - began, 1e-3))
                self.check()

        return progress

    def check(self) -> None:
        cancelling = self.row.values_list("cancelling", flat=True).first()
        if cancelling:
            raise Cancelled
        if cancelling is None or shutting_down.is_set():
            raise Released

    def store(self, rows: Iterable[Row]) -> None:
        """Insert in short batches. SQLite has one writer, so pause to let ratings be saved."""
        rows = iter(rows)
        while batch := list(islice(rows, ROWS_A_BATCH)):
            self.check()
            began = time.monotonic()
            type(batch[0])._base_manager.bulk_create(batch)
            if connection.vendor == "sqlite" and len(batch) == ROWS_A_BATCH:
                time.sleep(max(0.05, time.monotonic() - began))
