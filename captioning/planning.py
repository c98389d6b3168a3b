"""Jobs, checked but not yet saved. What can be refused at once is refused here, without torch."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from django.db.models import QuerySet

from captioning.catalogue import STARTERS, find_model, model_folders
from captioning.formats import InputError, Reading
from captioning.formats.errors import listing
from captioning.models import Dataset, Image, Job, System, TrainedModel
from captioning.models.published import checked_name
from captioning.nets import Card
from captioning.own_metrics import check_names


def check_dataset_name(name: str) -> str:
    if Dataset.objects.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"A dataset is already called {name!r}. Choose another name.")
    return name


def check_system_name(dataset: Dataset, name: str) -> str:
    if dataset.systems.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"{dataset} already has a system called {name!r}. Choose another name.")
    return name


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


def plan_dataset_import(name: str, path: Path, images: Path | None = None) -> Job:
    name = check_dataset_name(name)
    parameters = {"name": name, "path": existing(path), "images": images and existing(images)}
    return Job(kind="import-dataset", title=f"Import {name}", parameters=parameters)


def plan_system_import(dataset: Dataset, name: str, path: Path, skip_unmatched: bool) -> Job:
    name = check_system_name(dataset, name)
    parameters = {
        "dataset_id": dataset.pk,
        "name": name,
        "path": existing(path),
        "skip_unmatched": skip_unmatched,
    }
    return Job(kind="import-system", title=f"Import {name} into {dataset}", parameters=parameters)


def plan_scores_import(system: System, path: Path, reading: Reading) -> Job:
    if not check_names(reading).metric_columns:
        raise InputError("Name the columns that hold your scores (--own-metrics).")
    parameters = {"system_id": system.pk, "path": existing(path), "reading": asdict(reading)}
    return Job(kind="import-scores", title=f"Attach scores to {system}", parameters=parameters)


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


def plan_scoring(systems: Sequence[System]) -> Job | None:
    """For systems of one dataset; there is nothing to do if it has no references."""
    if not (reference_set_id := systems[0].dataset.references_id):
        return None
    parameters = {"system_ids": [s.pk for s in systems], "reference_set_id": reference_set_id}
    return Job(kind="score", title=f"Score {listing(systems)}", parameters=parameters)


def existing(path: Path) -> str:
    try:
        return str(path.expanduser().resolve(strict=True))
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: no such file or folder can be read") from error
