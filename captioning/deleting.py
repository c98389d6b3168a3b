"""Deleting a dataset or a system that no study uses."""

from django.core.files.storage import default_storage
from django.db import transaction

from captioning.formats import InputError
from captioning.formats.errors import listing
from captioning.models import Dataset, Job, System


def delete_system(system: System) -> None:
    with transaction.atomic():
        _check_unused(system, system.dataset)
        system.delete()


def delete_dataset(dataset: Dataset) -> None:
    with transaction.atomic():
        _check_unused(dataset, dataset)
        System.with_hidden.filter(dataset=dataset).delete()
        Dataset.objects.filter(pk=dataset.pk).update(published=False)
    discard(dataset)


def discard(dataset: Dataset) -> None:
    """A hidden dataset, with its files."""
    if default_storage.exists(dataset.folder):
        for name in default_storage.listdir(dataset.folder)[1]:
            default_storage.delete(f"{dataset.folder}/{name}")
        default_storage.delete(dataset.folder)
    dataset.delete()


def _check_unused(thing: Dataset | System, dataset: Dataset) -> None:
    if studies := list(thing.studies.all()):
        raise InputError(f"{thing} cannot be deleted: it is in the study {listing(studies)}.")
    systems = set(dataset.systems.values_list("pk", flat=True))
    for job in Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]):
        used = {job.parameters.get("system_id"), *job.parameters.get("system_ids", [])}
        if job.parameters.get("dataset_id") == dataset.pk or used & systems:
            raise InputError(f"Wait for the job “{job.title}”, or cancel it.")
