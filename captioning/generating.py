"""The generate job: one system for each model."""

from itertools import count
from typing import Any

from django.db import transaction

from captioning.catalogue import find_model, model_folders
from captioning.encoding import device_for, feature_cache
from captioning.jobs.work import Outcome, Work
from captioning.metrics.lengths import mean_words
from captioning.models import Caption, Dataset, Image, System
from captioning.models.published import NAME_LENGTH
from captioning.nets import Captioner, Card, Decoding
from captioning.nets.captioner import BATCH
from captioning.nets.features import FeatureCache, batches
from captioning.planning.models import images_with_files
from captioning.planning.scores import plan_scoring


def generate(work: Work, dataset_id: int, split: str, runs: list[dict[str, Any]]) -> Outcome:
    dataset, device = Dataset.objects.get(pk=dataset_id), device_for(work)
    images = list(images_with_files(dataset, split))
    systems = []
    for run in runs:
        model = Captioner.load(find_model(run["model"], model_folders()), device)
        cache = feature_cache(work, model.card.encoder, device)
        model.check_encoder(cache.encoder)
        origin = {"model": run["model"], "decoding": run["decoding"], "split": split}
        system, _ = System.with_hidden.get_or_create(
            dataset=dataset, job=work.job, origin=origin, defaults={"name": run["name"]}
        )
        if not system.published:
            _caption(work, system, model, cache, images)
            system.caution = _caution(model.card, dataset, images)
            _publish(system)
            work.log(*(f"{system}: {warning}" for warning in system.warnings()))
            work.log(f"{system}: {len(images):,} captions of {system.mean_words:.1f} words.")
        systems.append(system)
    return Outcome(dataset.get_absolute_url(), plan_scoring(systems))


def _caption(
    work: Work, system: System, model: Captioner, cache: FeatureCache, images: list[Image]
) -> None:
    """Caption the images that an earlier try did not reach."""
    stored = set(system.captions.values_list("image", flat=True))
    done = len(stored)
    progress = work.phase(f"Captioning with {system}", len(images), "images", start=done)
    for batch in batches([image for image in images if image.pk not in stored], BATCH):
        features = cache.features(batch, lambda _: work.check())
        texts = model.caption(features, Decoding(**system.origin["decoding"]))
        work.store(
            Caption(system=system, image=image, text=text)
            for image, text in zip(batch, texts, strict=True)
        )
        done += len(batch)
        progress(done)


def _caution(card: Card, dataset: Dataset, images: list[Image]) -> str:
    trained_on = {"train"}
    if card.data.startswith(f"{dataset}: ") and "train" not in dataset.splits():
        trained_on.add("")
    if seen := sum(image.split in trained_on for image in images):
        return (
            f"Training images among those captioned: {seen:,} of {len(images):,}. If the model "
            "learnt from them, its scores and ratings are inflated."
        )
    return ""


def _publish(system: System) -> None:
    """Under the model's name, with a number if an earlier system has that."""
    system.mean_words = mean_words(system.captions.values_list("text", flat=True))
    with transaction.atomic():
        dataset = Dataset.objects.select_for_update().get(pk=system.dataset_id)
        taken = set(dataset.systems.values_list("name", flat=True))
        numbered = (f"{system.name[: NAME_LENGTH - 6]}-{number}" for number in count(2))
        if system.name in taken:
            system.name = next(name for name in numbered if name not in taken)
        system.published = True
        system.save()
