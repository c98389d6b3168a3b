"""How a draft would look, from a few of its images."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from django.urls import reverse

from annotations.blinding import shown_text
from annotations.criteria import Kind
from annotations.drawing import eligible_images
from annotations.models import Criterion, Evidence, Study
from annotations.screen import Card, Question, Screen
from captioning.models import Caption, Reference, System

EXAMPLES = 30


@dataclass(frozen=True)
class Example:
    image_id: int
    showings: list[tuple[str, ...]]
    references: list[str]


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


def example_screen(
    study: Study, criteria: Sequence[Criterion], example: Example, stage: int
) -> Screen:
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
