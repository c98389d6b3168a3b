"""Trying a photograph: where it and its captions are kept. The captioning is a job (trying.py)."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from captioning.catalogue import find_model, model_folders
from captioning.formats import InputError
from captioning.formats.pictures import decode_picture
from captioning.models import Image, Job
from captioning.nets import Card
from captioning.nets.encoders import parse_encoder


def plan_trial(name: str, data: bytes, models: Sequence[str], decoding: str = "") -> Job:
    decode_picture(data, name)
    runs = []
    for model in models:
        card = Card.read(find_model(model, model_folders()))
        if any(part.kind == "features" for part in parse_encoder(card.encoder)):
            raise InputError(f"{model} reads precomputed features, which a new photograph lacks.")
        runs.append({"model": model, "decoding": asdict(card.decoding.changed(decoding))})
    digest = hashlib.sha256(data).hexdigest()
    file = default_storage.save(f"trials/{digest}", ContentFile(data))
    parameters = {"photograph": {"name": name, "file": file, "digest": digest}, "runs": runs}
    return Job(kind="try", title=f"Try {name} {decoding}".strip(), parameters=parameters)


def photograph_of(job: Job) -> Image:
    """Unsaved, since it belongs to no dataset."""
    return Image(**job.parameters["photograph"])


def keep_captions(job: Job, captions: Sequence[str]) -> None:
    default_storage.delete(_captions_file(job))
    default_storage.save(_captions_file(job), ContentFile(json.dumps(captions).encode()))


def tried_captions(job: Job) -> list[tuple[str, str]]:
    """Each model, with its caption once the job is done."""
    models = [run["model"] for run in job.parameters["runs"]]
    if job.state != Job.State.DONE:
        return [(model, "") for model in models]
    with default_storage.open(_captions_file(job)) as file:
        return list(zip(models, json.load(file), strict=True))


def _captions_file(job: Job) -> str:
    return f"trials/{job.pk}.json"
