from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

from django.db.models import QuerySet

from captioning.catalogue import STARTERS, find_model, model_folders
from captioning.formats import InputError
from captioning.formats.errors import listing
from captioning.models import Dataset, Image, Job, TrainedModel
from captioning.models.published import NAME_LENGTH, checked_name
from captioning.nets import Card
from captioning.nets.encoders import checked_encoder, needs_pictures


def check_model_name(name: str) -> str:
    name = checked_name(name)
    if name in STARTERS or TrainedModel.objects.filter(name=name).exists():
        raise InputError(f"A model is already called {name!r}. Choose another name.")
    return name


def usable_images(dataset: Dataset, cards: Sequence[Card], split: str = "") -> QuerySet[Image]:
    """Those that all these models can read: precomputed features alone need no file."""
    if split and split not in (splits := dataset.splits()):
        raise InputError(f"{dataset} has no split {split!r}. It has {listing(splits) or 'none'}.")
    images = dataset.images.order_by("name")
    if any(needs_pictures(card.encoder) for card in cards):
        images = images.exclude(file="")
    images = images.filter(split=split) if split else images
    if not images.exists():
        raise InputError(f"None of these images of {dataset} has its file, which a model needs.")
    return images


def plan_generation(
    dataset: Dataset,
    models: Sequence[str],
    split: str = "",
    sentences: int | None = None,
    decodings: Sequence[str] = (),
) -> Job:
    """A system for each model and each of `decodings`, which change the decoding on its card.

    By default a caption has no more sentences than the dataset's references.
    """
    if not (cards := {model: Card.read(find_model(model, model_folders())) for model in models}):
        raise InputError("Choose at least one model.")
    usable_images(dataset, list(cards.values()), split)
    runs = {}
    for model, card in cards.items():
        where = model if model in model_folders() else str(Path(model).resolve())
        usual = card.decoding
        if sentences is not None:
            usual = replace(usual, sentences=sentences)
        else:
            usual = usual.at_most(dataset.references.sentences if dataset.references else 1)
        for text in decodings or [""]:
            decoding = usual.changed(text)
            suffix = "".join(f" {word}" for word in text.split()) * (decoding != usual)
            name = f"{card.name}{suffix}"[:NAME_LENGTH]
            runs[where, decoding] = {"model": where, "name": name, "decoding": asdict(decoding)}
    names = listing(run["name"] for run in runs.values())
    return Job(
        kind="generate",
        title=f"Caption {dataset} {split}".strip() + f" with {names}",
        parameters={"dataset_id": dataset.pk, "split": split, "runs": list(runs.values())},
    )


def plan_training(dataset: Dataset, card: Card) -> Job:
    """The card holds the name, settings, encoder, notes and the model to start from."""
    card = replace(card, name=check_model_name(card.name), encoder=checked_encoder(card.encoder))
    if not dataset.references:
        raise InputError(f"{dataset} has no references to learn from. Import some first.")
    usable_images(dataset, [card])
    if card.started_from:
        folder = find_model(card.started_from, model_folders())
        card.check_start(Card.read(folder))
        if card.started_from not in model_folders():
            card = replace(card, started_from=str(folder))
    if card.training.tensorboard and not find_spec("tensorboard"):
        raise InputError("TensorBoard files need TensorBoard: pip install tensorboard")
    parameters = {"dataset_id": dataset.pk, "card": asdict(card)}
    return Job(kind="train", title=f"Train {card.name} on {dataset}", parameters=parameters)


def plan_model_import(upload: Path, name: str = "") -> Job:
    """`upload` is a folder of uploaded files. Without a name, the model keeps its card's."""
    name = name and check_model_name(name)
    parameters = {"path": str(upload), "name": name}
    return Job(kind="import-model", title=f"Import the model {name}".strip(), parameters=parameters)
