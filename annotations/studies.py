"""A study's life: draft, open, closed."""

import random
from collections.abc import Sequence

from django.db import transaction

from annotations.blinding import shown_text
from annotations.criteria import add_default_criteria
from annotations.models import Entry, Item, Sample, Study
from captioning.formats import InputError
from captioning.formats.errors import by_system, listing
from captioning.metrics.lengths import far_apart
from captioning.models import Caption, Reference, System
from captioning.models.published import checked_name

MOST_RATERS = 100


def check_study_name(name: str) -> str:
    if Study.objects.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"A study is already called {name!r}. Choose another name.")
    return name


def common_images(systems: Sequence[System]) -> set[int]:
    return set.intersection(*(set(s.captions.values_list("image", flat=True)) for s in systems))


def eligible_images(systems: Sequence[System]) -> list[int]:
    """Those that every system covers and every criterion has its evidence for."""
    dataset = systems[0].dataset
    images = dataset.images.exclude(file="").order_by("name")
    if dataset.references:
        references = Reference.objects.filter(reference_set=dataset.references)
        images = images.filter(pk__in=references.values("image"))
    covered = common_images(systems)
    return [pk for pk in images.values_list("pk", flat=True) if pk in covered]


@transaction.atomic
def create_study(
    name: str, systems: Sequence[System], images: int, raters_an_item: int, seed: int = 0
) -> Study:
    name = check_study_name(name)
    if len({system.dataset_id for system in systems}) != 1:
        raise InputError("Choose one or more systems, all of one dataset.")
    if not 1 <= raters_an_item <= MOST_RATERS:
        raise InputError(f"Raters an item must be from 1 to {MOST_RATERS}, not {raters_an_item}.")
    if not 0 <= seed < 2**31:
        raise InputError(f"The seed must be from 0 to {2**31 - 1}, not {seed}.")
    if not 1 <= images <= (eligible := len(eligible_images(systems))):
        raise InputError(
            f"A study of {images:,} images cannot be drawn: {eligible:,} have a file, their "
            f"references and a caption from each of {listing(systems)}."
        )
    dataset = systems[0].dataset
    study = Study.objects.create(
        name=name,
        dataset=dataset,
        reference_set=dataset.references,
        images=images,
        raters_an_item=raters_an_item,
        seed=seed,
        published=True,
    )
    study.systems.set(systems)
    add_default_criteria(study)
    return study


def cautions(study: Study) -> list[str]:
    return by_system({s.name: [s.caution] * bool(s.caution) for s in study.systems.all()})


def design_warnings(study: Study) -> list[str]:
    lengths = {system.name: system.mean_words for system in study.systems.all()}
    warnings = cautions(study)
    if study.reference_set:
        usual = study.reference_set.mean_words
        warnings += [
            f"{name} averages {words:.1f} words and the references {usual:.1f}. "
            "The metrics punish that gap whatever the captions say."
            for name, words in lengths.items()
            if far_apart(words, usual)
        ]
    if lengths and far_apart(min(lengths.values()), max(lengths.values())):
        shown = ", ".join(f"{name} {words:.1f}" for name, words in lengths.items())
        warnings.append(f"Length may tell annotators which system is which (words: {shown}).")
    return warnings


@transaction.atomic
def open_study(study: Study) -> None:
    """Draw the images and freeze the items. Opening a closed study lets the rating go on."""
    if not study.raters_an_item:
        raise InputError(f"{study} holds imported ratings, and cannot be opened.")
    row = Study.objects.filter(pk=study.pk)
    if row.filter(state=Study.State.DRAFT).update(state=Study.State.OPEN):
        _draw_items(study, study.raters_an_item)
    row.update(state=Study.State.OPEN)
    study.refresh_from_db()


def close_study(study: Study) -> None:
    Study.objects.filter(pk=study.pk, state=Study.State.OPEN).update(state=Study.State.CLOSED)
    study.refresh_from_db()


def _draw_items(study: Study, slots: int) -> None:
    systems = list(study.systems.all())
    drawn = random.Random(study.seed).sample(eligible_images(systems), study.images)
    samples = Sample.objects.bulk_create(
        Sample(study=study, image_id=i, slots=slots) for i in drawn
    )
    by_image = {sample.image_id: sample for sample in samples}
    captions = Caption.objects.filter(system__in=systems, image__in=study.samples.values("image"))
    items: dict[tuple[int, str], Item] = {}
    entries = []
    for caption in captions.select_related("system").order_by("image", "system"):
        text = shown_text(caption.text)
        new = Item(sample=by_image[caption.image_id], text=text)
        item = items.setdefault((caption.image_id, text), new)
        entries.append(
            Entry(item=item, caption=caption, system=caption.system.name, text=caption.text)
        )
    Item.objects.bulk_create(items.values())
    Entry.objects.bulk_create(entries)
