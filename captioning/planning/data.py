import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from captioning.formats import InputError, Reading
from captioning.formats.errors import listing
from captioning.formats.files import File, is_picture
from captioning.formats.reading import USUAL
from captioning.formats.text import clean
from captioning.models import Dataset, Job, System
from captioning.models.published import checked_name
from captioning.own_metrics import check_names
from captioning.uploads import is_upload, received


def check_dataset_name(name: str) -> str:
    if Dataset.objects.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"A dataset is already called {name!r}. Choose another name.")
    return name


def check_system_name(dataset: Dataset, name: str) -> str:
    if dataset.systems.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"{dataset} already has a system called {name!r}. Choose another name.")
    return name


def plan_dataset_import(
    name: str,
    path: Path,
    images: Path | None = None,
    reading: Reading = USUAL,
    *,
    in_place: bool = False,
    skip_broken: bool = False,
    skip_missing: bool = False,
) -> Job:
    parameters = {
        "name": (name := check_dataset_name(name)),
        "path": existing(path),
        "images": images and existing(images),
        "reading": asdict(reading),
        "in_place": in_place,
        "skip_broken": skip_broken,
        "skip_missing": skip_missing,
    }
    if in_place:
        check_in_place(Path(existing(images or path)))
    return Job(kind="import-dataset", title=f"Import {name}", parameters=parameters)


def plan_references_import(dataset: Dataset, path: Path, reading: Reading = USUAL) -> Job:
    parameters = {"dataset_id": dataset.pk, "path": existing(path), "reading": asdict(reading)}
    title = f"Replace the references of {dataset}"
    return Job(kind="import-references", title=title, parameters=parameters)


def plan_system_import(
    dataset: Dataset, name: str, path: Path, skip_unmatched: bool = False, **choices: Any
) -> Job:
    """With no name, the file names its systems. `choices` are more fields of Reading."""
    name = clean(name) and check_system_name(dataset, name)
    parameters = {
        "dataset_id": dataset.pk,
        "name": name,
        "path": existing(path),
        "reading": asdict(Reading(skip_unmatched=skip_unmatched, **choices)),
    }
    title = f"Import {name or path.name} into {dataset}"
    return Job(kind="import-system", title=title, parameters=parameters)


def plan_scores_import(system: System, path: Path, reading: Reading) -> Job:
    if not check_names(reading).metric_columns:
        raise InputError("Name the columns that hold your scores (--own-metrics).")
    parameters = {"system_id": system.pk, "path": existing(path), "reading": asdict(reading)}
    return Job(kind="import-scores", title=f"Attach scores to {system}", parameters=parameters)


def existing(path: Path) -> str:
    try:
        return str(path.expanduser().resolve(strict=True))
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: no such file or folder can be read") from error


def server_path(text: str) -> Path:
    """A path that came over the web. A laptop's owner may name any; a server's users may not."""
    if settings.IMPORT_FOLDERS or settings.PUBLIC_URL:
        # Before anything is said about whether it exists.
        _check_allowed(Path(os.path.realpath(os.path.expanduser(text.replace("\0", "")))), "read")  # noqa: PTH111
    return Path(existing(Path(text)))


@contextmanager
def source(uploads: Sequence[UploadedFile], path: str) -> Iterator[Path]:
    """What an import over the web is to read. Uploads are kept unless the block raises."""
    if bool(uploads) == bool(path):
        raise InputError("Either upload files or give a path on the server.")
    if path:
        yield server_path(path)
        return
    with received(uploads) as folder:
        first, *others = folder.iterdir()
        yield folder if others or is_picture(first.name) else first


def check_in_place(file: File) -> Path:
    """Where the file really lies, since a link may lead elsewhere."""
    if not isinstance(file, Path) or is_upload(file):
        raise InputError("Images in a zip or an upload cannot be used in place.")
    return _check_allowed(file.resolve(), "used in place")


def _check_allowed(path: Path, use: str) -> Path:
    if not any(path.is_relative_to(folder.resolve()) for folder in settings.IMPORT_FOLDERS):
        raise InputError(
            f"{path} cannot be {use}: it is not in a folder that CAPTIONJURY_IMPORT_DIRS allows "
            f"({listing(settings.IMPORT_FOLDERS) or 'there is none'})."
        )
    return path
