"""Closing a study as soon as its comparisons are settled, or precise enough."""

from django.db import transaction

from annotations.models import Study
from annotations.report.analysis import comparisons
from annotations.slots import locked
from annotations.stats.sequential import FIRST_LOOK, is_decided
from annotations.tables import study_table
from captioning.jobs.control import start_job
from captioning.jobs.work import Outcome, Work
from captioning.models import Job

LOOKS = 20  # in a whole study, at most. The rule allows any number, but each is a job


def look_if_due(study: Study) -> None:
    """For a study that is locked, and has just had a slot filled."""
    if not study.stop_early or study.stopped_at:
        return
    due = max(FIRST_LOOK, study.looked_at + -(-study.images // LOOKS))
    if due <= (unfilled := study.first_unfinished()) < study.images:
        Study.objects.filter(pk=study.pk).update(looked_at=unfilled)
        title = f"See whether {study} can stop after {unfilled:,} images"
        start_job(Job(kind="look", title=title, parameters={"study_id": study.pk}))


def look(work: Work, study_id: int) -> Outcome:
    study = Study.objects.get(pk=study_id)
    work.phase("Comparing the systems")
    table, main = study_table(study), study.main_comparison
    assert table.draw
    decided = all(
        is_decided(
            [each.estimate for each in comparisons(table, criterion.name, main and main[1:])],
            study.precision / 100 * criterion.span,
        )
        for criterion in study.criteria.all()
        if not main or criterion.name == main[0]
    )
    with transaction.atomic():
        row = locked(study_id)
        if stops := decided and row.state != Study.State.CLOSED and not row.stopped_at:
            row.state, row.stopped_at = Study.State.CLOSED, len(table.draw.whole)
            row.save()
    work.log("The comparisons are decided, so it is closed." if stops else "It is left as it was.")
    return Outcome(study.get_absolute_url())
