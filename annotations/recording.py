"""Storing an annotator's answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils.timezone import now

from annotations.assignment import LEASE
from annotations.models import Assignment, Rating, Study
from captioning.formats import InputError


@dataclass(frozen=True)
class Answer:
    position: int  # of the showing
    criterion_id: int
    value: float
    seconds: float | None = None


@transaction.atomic
def record_ratings(
    assignment: Assignment, stage: int, answers: Sequence[Answer], confirm: bool
) -> None:
    """Save answers, the last sent winning. Confirming locks the stage and reveals the next."""
    study = Study.objects.select_for_update().get(pk=assignment.sample.study_id)
    assignment.refresh_from_db()
    showings = {showing.position: showing for showing in assignment.showings.all()}
    criteria = {criterion.pk: criterion for criterion in study.criteria.filter(stage=stage)}
    stored = Rating.objects.filter(showing__assignment=assignment, criterion__stage=stage)

    if stage < assignment.stage or assignment.finished:
        held = set(stored.values_list("showing__position", "criterion", "value"))
        if {(answer.position, answer.criterion_id, answer.value) for answer in answers} <= held:
            return  # a double click
        raise InputError("That stage was already confirmed, so its answers stand as they were.")
    if not study.is_open:
        raise InputError("The study has been closed, so those answers were not saved.")
    if stage != assignment.stage:
        raise InputError("That stage has not been revealed yet.")

    for answer in answers:
        if answer.position not in showings or answer.criterion_id not in criteria:
            raise InputError("That question is not part of this stage.")
        if answer.value not in criteria[answer.criterion_id].points:
            raise InputError(f"{answer.value:g} is not on the scale.")
        timing = {} if answer.seconds is None else {"seconds": answer.seconds}
        showings[answer.position].ratings.update_or_create(
            criterion_id=answer.criterion_id, defaults={"value": answer.value, **timing}
        )
    if confirm:
        if stored.count() < len(showings) * len(criteria):
            raise InputError("Answer every question before you confirm.")
        if study.criteria.filter(stage__gt=stage).exists():
            assignment.stage += 1
        else:
            assignment.finished = True
    assignment.lease_ends = now() + LEASE
    assignment.save()
