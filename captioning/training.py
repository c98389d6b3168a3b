"""The train job: features, epochs with a checkpoint after each, then the model and its card."""

import random
import shlex
from dataclasses import asdict, fields, replace
from typing import Any

from django.urls import reverse

from captioning.catalogue import find_model, model_folders
from captioning.encoding import device_for, feature_cache
from captioning.formats import InputError
from captioning.jobs.work import Outcome, Work
from captioning.metrics import References, usual_sentences
from captioning.metrics.tokenizer import split_sentences
from captioning.models import Dataset, Image, TrainedModel
from captioning.nets import Captioner, Card, Examples, Trainer
from captioning.nets.card import GROUPS
from captioning.planning.models import check_model_name, images_with_files

FEWEST_IMAGES = 4
JOINED = "Each image's captions were joined into a paragraph: these are not real paragraphs."


def train(work: Work, dataset_id: int, card: dict[str, Any]) -> Outcome:
    if not TrainedModel.objects.filter(job=work.job).exists():
        _train(work, Dataset.objects.get(pk=dataset_id), Card.from_dict(card))
    return Outcome(reverse("models"))


def _train(work: Work, dataset: Dataset, card: Card) -> None:
    device = device_for(work)
    cache = feature_cache(work, card.encoder, device)
    start = None
    if card.started_from:
        start = Captioner.load(find_model(card.started_from, model_folders()))
        start.check_encoder(cache.encoder)

    references = dataset.reference_texts()
    usable = [image for image in images_with_files(dataset) if image.name in references]
    examples = {}
    for split, images in _splits(usable, card.training.seed).items():
        progress = work.phase(f"Encoding the {split} images", len(images), "images")
        texts = [references[image.name] for image in images]
        examples[split] = Examples(cache.features(images, progress), texts)

    sizes = ", ".join(f"{len(each.references):,} {split}" for split, each in examples.items())
    card = replace(
        card,
        encoder_digest=cache.encoder.digest,
        data=f"{dataset}: {sizes} images. {JOINED * card.training.join_references}".strip(),
        command=_command(dataset, card),
    )
    trainer = Trainer(card, examples["train"], examples["dev"], device, start)
    _run_epochs(work, trainer)

    work.phase("Scoring the best epoch")
    row = TrainedModel(name=card.name, job=work.job, directory=f"models/{work.job.pk}")
    trainer.best().save(row.folder)
    model = Captioner.load(row.folder, device)  # so that the scores are the stored weights' own
    scores = {split: _scores(model, each) for split, each in examples.items() if split != "train"}
    replace(model.card, scores=scores).write(row.folder)
    check_model_name(card.name)
    row.save()
    work.log(f"Kept epoch {model.card.epoch}, in {row.folder}")


def _splits(images: list[Image], seed: int) -> dict[str, list[Image]]:
    """Without a train split, train on the unsplit images; without a dev split, hold out a tenth."""
    splits = {key: [i for i in images if i.split == key] for key in ("train", "dev", "test", "")}
    unsplit = splits.pop("")
    pool = splits["train"] = splits["train"] or unsplit
    if len(pool) < FEWEST_IMAGES:
        raise InputError(
            f"Training needs {FEWEST_IMAGES} training images with a file and references, "
            f"and there are {len(pool)}."
        )
    if not splits["dev"]:
        random.Random(seed).shuffle(pool)
        held = max(2, len(pool) // 10)
        splits["dev"], splits["train"] = pool[:held], pool[held:]
    return {split: members for split, members in splits.items() if members}


def _run_epochs(work: Work, trainer: Trainer) -> None:
    checkpoint = work.job.folder / "checkpoint.pt"
    work.job.folder.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        trainer.load_checkpoint(checkpoint)
        work.log(f"Going on after epoch {len(trainer.history)}.")
    steps, epochs = trainer.steps_an_epoch, trainer.model.card.training.epochs
    progress = work.phase("Training", steps * epochs, "steps", start=steps * len(trainer.history))
    for epoch in trainer.epochs(progress):
        trainer.save_checkpoint(checkpoint)
        work.log(
            f"Epoch {epoch.number}: loss {epoch.loss:.3f}, dev CIDEr-D {epoch.cider_d:.3f}. "
            f"Sample: {epoch.sample}"
        )


def _scores(model: Captioner, examples: Examples) -> dict[str, Any]:
    """Scores at the references' length, and how long the model writes when left to itself."""
    decoding = model.card.decoding
    held = replace(
        decoding, sentences=min(decoding.sentences, usual_sentences(examples.references))
    )
    captions = {each: model.caption(examples.features, each) for each in {decoding, held}}
    references = References({str(n): texts for n, texts in enumerate(examples.references)})
    scores = references.score((str(n), text) for n, text in enumerate(captions[held]))
    lengths = [len(split_sentences(text)) for text in captions[decoding]]
    return {
        "scored_sentences": held.sentences,
        "signature": scores.signature,
        "corpus": scores.corpus,
        "captions_by_sentences": {str(n): lengths.count(n) for n in sorted(set(lengths))},
    }


def _command(dataset: Dataset, card: Card) -> str:
    """The command that trains this model again."""
    words = ["captionjury", "train", card.name, "--dataset", dataset.name]
    words += ["--encoder", card.encoder] * (card.encoder != Card.encoder)
    words += ["--start-from", card.started_from] * bool(card.started_from)
    for key, group in GROUPS.items():
        values = asdict(getattr(card, key))
        for field in fields(group):
            if (value := values[field.name]) != field.default:
                words += [f"--{field.name.replace('_', '-')}", *[str(value)] * (value is not True)]
    return shlex.join(words)
