"""What a draft would cost, and how it would look, from a few of its images."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from statistics import fmean

from django.urls import reverse

from annotations.blinding import shown_text
from annotations.criteria import Kind
from annotations.drawing import eligible_images
from annotations.models import Criterion, Evidence, Study
from annotations.screen import Card, Question, Screen
from captioning.models import Caption, Reference, System

EXAMPLES = 30
# Assumed, until the dashboard has measured the real pace.
WORDS_A_SECOND = 3
LOOK_SECONDS = 5
ANSWER_SECONDS = {Kind.SCALE: 2, Kind.PAIR: 3, Kind.SLIDER: 4, Kind.SPANS: 10}


@dataclass(frozen=True)
class Example:
    image_id: int
    showings: list[tuple[str, ...]]
    references: list[str]


@dataclass(frozen=True)
class Cost:
    ratings: int  # that enter the results
    extra: int  # on checks and repeats
    seconds: float
    people: int  # at least


def examples(
    study: Study, systems: Sequence[System], criteria: Sequence[Criterion]
) -> list[Example]:
    images = eligible_images(study, systems, criteria)[: min(EXAMPLES, study.images)]
    captions = list(Caption.objects.filter(system__in=systems, image__in=images))
    references = list(Reference.objects.filter(reference_set=study.reference_set, image__in=images))
    found = []
    for image in images:
        texts, theirs = (
            [shown_text(row.text) for row in rows if row.image_id == image]
            for rows in (captions, references)
        )
        items = sorted({*texts, *theirs[: study.hidden_human]})
        showings = combinations(items, 2 if criteria[0].kind == Kind.PAIR else 1)
        found.append(Example(image, list(showings), theirs[study.hidden_human :]))
    return found


def cost(study: Study, criteria: Sequence[Criterion], drawn: Sequence[Example]) -> Cost:
    stages = len({criterion.stage for criterion in criteria})
    evidence = {criterion.evidence for criterion in criteria}
    showings = fmean(len(each.showings) for each in drawn)
    words = fmean(len(" ".join(chain(*each.showings)).split()) for each in drawn)
    rating = stages * words / WORDS_A_SECOND
    rating += showings * sum(ANSWER_SECONDS[Kind(criterion.kind)] for criterion in criteria)
    looking = LOOK_SECONDS * (Evidence.IMAGE in evidence)
    if Evidence.REFERENCES in evidence:
        looking += fmean(len(" ".join(each.references).split()) for each in drawn) / WORDS_A_SECOND

    turns = study.images * study.raters_an_item
    turns += -(-study.images * study.overlap // 100) * study.extra_raters
    with_repeats = 1 + (1 / (study.repeat_every - 1) if study.repeat_every else 0)
    with_checks = 1 + (1 / study.check_every / max(1, showings) if study.check_every else 0)
    ratings = turns * showings * len(criteria)
    parts = stages if study.design == Study.Design.INDEPENDENT else 1
    by_cap = -(-round(turns * parts * with_repeats) // study.cap) if study.cap else 0
    return Cost(
        round(ratings),
        round(ratings * (with_repeats * with_checks - 1)),
        turns * with_repeats * (rating * with_checks + looking),
        max(by_cap, study.raters_of(0) * parts),
    )


def preview(study: Study, criteria: Sequence[Criterion], example: Example, stage: int) -> Screen:
    for number, criterion in enumerate(criteria):
        criterion.pk = number  # unsaved, but the page tells questions apart by it
    asked = [criterion for criterion in criteria if criterion.stage == stage]
    evidence = {criterion.evidence for criterion in asked}
    return Screen(
        f"Image 1 of at most {study.cap or study.images:,}",
        stage,
        1 if study.design == Study.Design.INDEPENDENT else criteria[-1].stage,
        asked,
        [
            Card(position, list(texts), [Question(criterion) for criterion in asked])
            for position, texts in enumerate(example.showings)
        ],
        reverse("image", args=[example.image_id]) if Evidence.IMAGE in evidence else "",
        example.references if Evidence.REFERENCES in evidence else [],
    )
