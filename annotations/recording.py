"""Storing an annotator's answers. Sending anything twice is harmless."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils.timezone import now

from annotations.decoys import right_answers
from annotations.models import Assignment, Criterion, Purpose, Rating, Showing, Slot, Study
from annotations.slots import hold, locked, release, seat_surplus
from annotations.stopping import look_if_due
from captioning.formats import InputError
from captioning.formats.text import clean

PROGRESS = ("stage", "finished", "skipped", "comment")  # which another request may have changed
MOST_SPANS = 200
LONGEST_COMMENT = 2000
LOCKED = "That stage was already confirmed, so its answers stand as they were."


@dataclass(frozen=True)
class Answer:
    position: int  # of the showing
    criterion_id: int
    value: float | None  # None takes an answer back
    seconds: float | None = None
    spans: Sequence[Sequence[int]] = ()  # the first word, last word and kind of each error, from 0


@transaction.atomic
def record_ratings(
    assignment: Assignment,
    stage: int,
    answers: Sequence[Answer],
    confirm: bool,
    comment: str | None = None,
    skip: str = "",
) -> bool:
    """Save answers, the last sent winning. Confirming locks the stage and reveals the next.

    False if the work is surplus: it is kept all the same, outside the results.
    """
    study = assignment.sample.study = locked(assignment.sample.study_id)
    row = Assignment.objects.filter(pk=assignment.pk)
    *progress, excluded = row.values_list(*PROGRESS, "rater__excluded").get()
    vars(assignment).update(zip(PROGRESS, progress, strict=True))
    if stage > assignment.stage or assignment.part not in (0, stage):
        raise InputError("That stage has not been revealed yet.")
    if skip and skip not in Assignment.Skip.values:
        raise InputError(f"The reason to skip must be one of {', '.join(Assignment.Skip.values)}.")
    criteria = study.frozen_criteria
    asked = {each.pk: each for each in criteria if each.stage == stage}
    showings = {s.position: s for s in assignment.shown}
    if any(a.position not in showings or a.criterion_id not in asked for a in answers):
        raise InputError("That question is not part of this stage.")
    given = {
        (showings[a.position].pk, a.criterion_id): _rating(a, showings[a.position], asked)
        for a in answers
    }
    ratings = Rating.objects.filter(showing__in=showings.values())
    every = {(r.showing_id, r.criterion_id): r for r in ratings}
    stored = {key: rating for key, rating in every.items() if rating.criterion_id in asked}

    if stage < assignment.stage or assignment.is_over:
        if any(_content(rating) != _content(stored.get(key)) for key, rating in given.items()):
            raise InputError(LOCKED)
        return True
    if confirm and sum(map(bool, (stored | given).values())) < len(showings) * len(asked):
        raise InputError("Answer every question before you confirm.")

    if taken_back := [stored[key].pk for key in stored if key in given and not given[key]]:
        Rating.objects.filter(pk__in=taken_back).delete()
    Rating.objects.bulk_create(
        filter(None, given.values()),
        update_conflicts=True,
        unique_fields=["showing", "criterion"],
        update_fields=["value", "error_spans", "passed", "seconds", "saved"],
    )
    # The browser's clock is believed only as far as ours allows, since people are paid by it.
    spent = sum(rating.seconds or 0 for rating in (every | given).values() if rating)
    assignment.seconds = min(spent, (now() - assignment.started).total_seconds())
    if comment is not None:
        assignment.comment = clean(comment)[:LONGEST_COMMENT]
    if skip:
        assignment.skipped = skip
    elif confirm and not assignment.part and criteria[-1].stage > stage:
        assignment.stage += 1
    elif confirm:
        assignment.finished = now()
    assignment.save(update_fields=[*PROGRESS, "seconds"])
    return assignment.purpose != Purpose.WORK or _keep_slot(assignment, study, bool(excluded))


def _keep_slot(assignment: Assignment, study: Study, barred: bool) -> bool:
    if not (assignment.skipped or barred or study.state == Study.State.CLOSED):
        if (held := hold(assignment)) and assignment.finished:
            look_if_due(study)
        return held
    release(Slot.objects.filter(holder=assignment))
    if study.state != Study.State.CLOSED:
        seat_surplus(study, assignment.sample_id)
    return bool(assignment.skipped)


def _rating(answer: Answer, showing: Showing, criteria: dict[int, Criterion]) -> Rating | None:
    criterion, value, spans = criteria[answer.criterion_id], answer.value, None
    if value is None:
        return None
    if value not in criterion.values:
        raise InputError(f"{value:g} is not on the scale.")
    if criterion.kind == Criterion.Kind.SPANS:
        spans = _spans(answer.spans, showing.item.text.split(), criterion.anchors)
        value = float(not spans)
    right = right_answers(criterion, showing.items) if showing.purpose == Purpose.CHECK else None
    return Rating(
        showing=showing,
        criterion=criterion,
        value=value,
        error_spans=spans,
        passed=None if right is None else value in right,
        seconds=answer.seconds,
    )


def _spans(
    spans: Sequence[Sequence[int]], words: list[str], kinds: list[str]
) -> list[list[object]]:
    if len(spans) > MOST_SPANS:
        raise InputError(f"A caption can have at most {MOST_SPANS} marks.")
    if not all(0 <= a <= b < len(words) and 0 <= kind < len(kinds) for a, b, kind in spans):
        raise InputError("A mark lies outside the caption, or is of no known kind.")
    return [
        [first, last, kinds[kind], " ".join(words[first : last + 1])]
        for first, last, kind in sorted(set(map(tuple, spans)))
    ]


def _content(rating: Rating | None) -> object:
    return rating and (rating.value, rating.error_spans)
