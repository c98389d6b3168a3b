"""What a job's function is handed, and what it hands back."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from django.db import connection, models, transaction

from captioning.models import Job

REPORT_EVERY = 0.5  # seconds
ROWS_A_BATCH = 500
PLAIN_ROWS_A_BATCH = 5000  # about as long to write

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
        self.row = Job.with_chunks.filter(pk=job.pk, holder=job.holder, state=Job.State.RUNNING)

    def log(self, *lines: str) -> None:
        for line in lines:
            self.job.note(line)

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

    def store(self, rows: Iterable[Row], skip_stored: bool = False) -> None:
        """Insert in short batches."""
        rows = iter(rows)
        while batch := list(islice(rows, ROWS_A_BATCH)):
            self.check()
            with _paced(len(batch) == ROWS_A_BATCH):
                type(batch[0])._base_manager.bulk_create(batch, ignore_conflicts=skip_stored)

    def insert(
        self,
        model: type[models.Model],
        columns: Sequence[str],
        rows: Iterable[Sequence[str | int]],
        progress: Callable[[int], None],
    ) -> None:
        """Like store(), for plain values of every column but the key. Many times as fast."""
        quote = connection.ops.quote_name
        statement = (
            f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) "
            f"VALUES ({', '.join(['%s'] * len(columns))})"
        )
        rows, done = iter(rows), 0
        while batch := list(islice(rows, PLAIN_ROWS_A_BATCH)):
            self.check()
            with _paced(len(batch) == PLAIN_ROWS_A_BATCH), connection.cursor() as cursor:
                cursor.executemany(statement, batch)
            progress(done := done + len(batch))


def delete_in_batches(rows: models.QuerySet, size: int = ROWS_A_BATCH) -> None:
    while keys := list(rows.order_by().values_list("pk", flat=True)[:size]):
        with _paced(len(keys) == size):
            rows.model._base_manager.filter(pk__in=keys).delete()


@contextmanager
def _paced(more_follow: bool) -> Iterator[None]:
    """One batch's transaction. SQLite has one writer, so pause to let ratings be saved."""
    began = time.monotonic()
    with transaction.atomic():
        yield
    if more_follow and connection.vendor == "sqlite":
        time.sleep(max(0.05, time.monotonic() - began))
