"""Who rates which image next. Each image ends with exactly the raters that were asked for."""

import random
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, F
from django.utils.timezone import now

from annotations.models import Assignment, Rater, Sample, Showing, Study

LEASE = timedelta(minutes=30)


@transaction.atomic
def next_assignment(rater: Rater) -> Assignment | None:
    """The rater's unfinished image, or else a free slot, or else one whose lease has expired."""
    study = Study.objects.select_for_update().get(pk=rater.study_id)  # claims take turns
    if not study.is_open:
        return None
    assignment = rater.assignments.filter(finished=False, slot__isnull=False).first()
    if not assignment and (place := _free_slot(rater) or _expired_slot(rater)):
        sample, slot = place
        assignment, new = rater.assignments.update_or_create(sample=sample, defaults={"slot": slot})
        if new:
            items = list(sample.items.all())
            random.Random(f"{study.seed} {rater.name} {sample.image.name}").shuffle(items)
            Showing.objects.bulk_create(
                Showing(assignment=assignment, item=item, position=position)
                for position, item in enumerate(items, start=1)
            )
    if assignment:
        assignment.lease_ends = now() + LEASE
        assignment.save(update_fields=["lease_ends"])
    return assignment


def _free_slot(rater: Rater) -> tuple[Sample, int] | None:
    sample = (
        Sample.objects.filter(study=rater.study_id)
        .exclude(pk__in=rater.assignments.filter(finished=True).values("sample"))
        .alias(taken=Count("assignments__slot"))
        .filter(taken__lt=F("slots"))
        .order_by("pk")
        .first()
    )
    if not sample:
        return None
    taken = set(sample.assignments.values_list("slot", flat=True))
    return sample, next(slot for slot in range(sample.slots) if slot not in taken)


def _expired_slot(rater: Rater) -> tuple[Sample, int] | None:
    expired = (
        Assignment.objects.filter(
            sample__study=rater.study_id, finished=False, slot__isnull=False, lease_ends__lt=now()
        )
        .exclude(sample__in=rater.assignments.filter(finished=True).values("sample"))
        .order_by("lease_ends")
        .first()
    )
    if not expired or expired.slot is None:
        return None
    Assignment.objects.filter(pk=expired.pk).update(slot=None)
    return expired.sample, expired.slot
