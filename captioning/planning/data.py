from dataclasses import asdict
from pathlib import Path

from captioning.formats import InputError, Reading
from captioning.models import Dataset, Job, System
from captioning.models.published import checked_name
from captioning.own_metrics import check_names


def check_dataset_name(name: str) -> str:
    if Dataset.objects.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"A dataset is already called {name!r}. Choose another name.")
    return name


def check_system_name(dataset: Dataset, name: str) -> str:
    if dataset.systems.filter(name=(name := checked_name(name))).exists():
        raise InputError(f"{dataset} already has a system called {name!r}. Choose another name.")
    return name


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


def existing(path: Path) -> str:
    try:
        return str(path.expanduser().resolve(strict=True))
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: no such file or folder can be read") from error
