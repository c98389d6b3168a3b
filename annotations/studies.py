"""A study's life once it leaves the draft: open, paused, extended, closed."""

from django.db import transaction

from annotations.criteria import wording
from annotations.drafts import check_draft
from annotations.drawing import draw, hold_out
from annotations.models import Sample, Study
from annotations.slots import locked, seat_surplus
from captioning.formats import InputError
from evalsite.audit import record


@transaction.atomic
def open_study(study: Study, main_comparison: list[str] | None = None) -> None:
    """Draw the images and freeze the items. Opening it again lets the rating go on."""
    row = _rated_here(study)
    if row.state == Study.State.DRAFT:
        row.main_comparison = main_comparison or row.main_comparison
        check_draft(row, list(row.systems.all()), [wording(each) for each in row.criteria.all()])
        if row.hidden_human:
            hold_out(row)
        row.opened_with = row.images
        draw(row, row.images)
    elif main_comparison:
        raise InputError("The main comparison can be declared only when the study first opens.")
    row.state = Study.State.OPEN
    row.save()
    seat_surplus(row)
    study.refresh_from_db()


def pause_study(study: Study) -> None:
    """No new work is handed out, but what is sent still counts."""
    _move(study, [Study.State.OPEN], Study.State.PAUSED)


def close_study(study: Study) -> None:
    """The results are final: what is sent from now on is kept as surplus."""
    _move(study, [Study.State.OPEN, Study.State.PAUSED, Study.State.CLOSED], Study.State.CLOSED)


@transaction.atomic
def extend_study(study: Study, images: int) -> None:
    row = _rated_here(study)
    if row.state == Study.State.DRAFT:
        raise InputError(f"{study} is a draft, so its number of images can simply be edited.")
    if row.stop_early:
        raise InputError(f"{study} may stop early, by a rule that holds only for its planned size.")
    if images < 1:
        raise InputError(f"Add 1 or more images, not {images}.")
    draw(row, images)
    row.images += images
    row.save()
    study.refresh_from_db()


@transaction.atomic
def withdraw_image(sample: Sample) -> None:
    """Take a broken or offensive image out. Its ratings stay, outside the results."""
    _rated_here(sample.study)
    sample.slots.all().delete()
    Sample.objects.filter(pk=sample.pk).update(withdrawn=True)
    record("withdrew", f"the image {sample.image} from {sample.study}")


def _move(study: Study, sources: list[Study.State], target: Study.State) -> None:
    Study.objects.filter(pk=study.pk, state__in=sources).update(state=target)
    study.refresh_from_db()
    if study.state != target:
        raise InputError(f"{study} is {study.state}, and cannot be {target}.")


def _rated_here(study: Study) -> Study:
    if study.is_imported:
        raise InputError(f"{study} holds imported ratings, and takes no more.")
    return locked(study.pk)
