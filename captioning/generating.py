"""The generate job: one system for each model and decoding, from one pass over the images."""

from collections.abc import Iterator
from itertools import count

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from captioning.catalogue import model_folders
from captioning.encoding import Loader, cache_folder, device_for
from captioning.jobs.work import Outcome, Work
from captioning.metrics.lengths import mean_words
from captioning.models import Caption, Dataset, Image, System
from captioning.models.published import NAME_LENGTH
from captioning.nets import Card, Run, caption_images
from captioning.planning.models import usable_images
from captioning.planning.scores import plan_scoring
from captioning.runs import Planned, card_of, reads_pictures

IMAGES_A_QUERY = 512


def generate(work: Work, dataset_id: int, split: str, runs: list[Planned]) -> Outcome:
    dataset, loader = Dataset.objects.get(pk=dataset_id), Loader(device_for(work), work)
    folders = model_folders()
    loaded = [loader.run(run, folders) for run in runs]
    images = usable_images(dataset, any(reads_pictures(run, folders) for run in runs), split)
    systems = [
        System.with_hidden.get_or_create(
            dataset=dataset,
            job=work.job,
            origin={key: run[key] for key in run if key != "name"} | {"split": split},
            defaults={"name": run["name"]},
        )[0]
        for run in runs
    ]
    _caption(work, systems, loaded, images)
    for system, run in zip(systems, runs, strict=True):
        if not system.published:
            system.caution = _caution(card_of(run, folders), dataset, images)
            _publish(system)
            work.log(*(f"{system}: {warning}" for warning in system.warnings()))
            work.log(f"{system}: {images.count():,} captions of {system.mean_words:.1f} words.")
    return Outcome(dataset.get_absolute_url(), plan_scoring(systems))


def _caption(work: Work, systems: list[System], runs: list[Run], images: QuerySet[Image]) -> None:
    """Give each system its caption of each image, where an earlier try has not."""
    stored = Count("captions", filter=Q(captions__system__in=systems))
    left = images.alias(stored=stored).filter(stored__lt=len(systems))
    total = images.count()
    done = total - left.count()
    progress = work.phase("Captioning", total, "images", start=done)
    for batch, captions in caption_images(runs, _paged(left), cache_folder(), work.check):
        earlier = Caption.objects.filter(system__in=systems, image__in=batch)
        known = set(earlier.values_list("system", "image"))
        work.store(
            Caption(system=system, image=image, text=each.text, attention=each.attention)
            for system, written in zip(systems, captions, strict=True)
            for image, each in zip(batch, written, strict=True)
            if (system.pk, image.pk) not in known
        )
        progress(done := done + len(batch))


def _paged(images: QuerySet[Image]) -> Iterator[Image]:
    """Without holding every image in memory, or a cursor open while captions are written."""
    last = 0
    while page := list(images.filter(pk__gt=last).order_by("pk")[:IMAGES_A_QUERY]):
        yield from page
        last = page[-1].pk


def _caution(card: Card | None, dataset: Dataset, images: QuerySet[Image]) -> str:
    if not card:  # nothing is known of what a hub model has seen
        return ""
    trained_on = {"train"}
    if card.data.startswith(f"{dataset}: ") and "train" not in dataset.splits():
        trained_on.add("")
    if seen := images.filter(split__in=trained_on).count():
        return (
            f"Training images among those captioned: {seen:,} of {images.count():,}. If the "
            "model learnt from them, its scores and ratings are inflated."
        )
    return ""


def _publish(system: System) -> None:
    """Under the model's name, with a number if an earlier system has that."""
    system.mean_words = mean_words(system.captions.values_list("text", flat=True).iterator())
    with transaction.atomic():
        dataset = Dataset.objects.select_for_update().get(pk=system.dataset_id)
        taken = set(dataset.systems.values_list("name", flat=True))
        numbered = (f"{system.name[: NAME_LENGTH - 6]}-{number}" for number in count(2))
        if system.name in taken:
            system.name = next(name for name in numbered if name not in taken)
        system.published = True
        system.save()
