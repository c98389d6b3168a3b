from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from django.db.models import QuerySet

from captioning.catalogue import STARTERS, find_model, model_folders
from captioning.formats import InputError
from captioning.formats.errors import listing
from captioning.models import Dataset, Image, Job, TrainedModel
from captioning.models.published import checked_name
from captioning.nets import Card


def check_model_name(name: str) -> str:
    name = checked_name(name)
    if name in STARTERS or TrainedModel.objects.filter(name=name).exists():
        raise InputError(f"A model is already called {name!r}. Choose another name.")
    return name


def images_with_files(dataset: Dataset, split: str = "") -> QuerySet[Image]:
    if split and split not in (splits := dataset.splits()):
        raise InputError(f"{dataset} has no split {split!r}. It has {listing(splits) or 'none'}.")
    images = dataset.images.exclude(file="").order_by("name")
    images = images.filter(split=split) if split else images
    if not images.exists():
        raise InputError(f"None of these images of {dataset} has its file, which a model needs.")
    return images


def plan_generation(
    dataset: Dataset, models: Sequence[str], split: str = "", sentences: int | None = None
) -> Job:
    """By default a caption has no more sentences than the dataset's references."""
    images_with_files(dataset, split)
    runs = []
    for model in dict.fromkeys(models):
        card = Card.read(find_model(model, model_folders()))
        usual = dataset.references.sentences if dataset.references else card.decoding.sentences
        most = min(usual, card.decoding.sentences) if sentences is None else sentences
        runs.append(
            {
                "model": str(Path(model).resolve()) if model not in model_folders() else model,
                "name": card.name,
                "decoding": asdict(replace(card.decoding, sentences=most)),
            }
        )
    return Job(
        kind="generate",
        title=f"Caption {dataset} {split}".strip() + f" with {listing(r['name'] for r in runs)}",
        parameters={"dataset_id": dataset.pk, "split": split, "runs": runs},
    )


def plan_training(dataset: Dataset, card: Card) -> Job:
    """The card holds the name, settings, encoder, notes and the model to start from."""
    card = replace(card, name=check_model_name(card.name))
    images_with_files(dataset)
    if card.started_from:
        Card.read(find_model(card.started_from, model_folders()))
    parameters = {"dataset_id": dataset.pk, "card": asdict(card)}
    return Job(kind="train", title=f"Train {card.name} on {dataset}", parameters=parameters)
