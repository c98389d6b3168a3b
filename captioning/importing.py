"""The import jobs: check the files, write a hidden copy in batches, then publish it."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from captioning.deleting import discard
from captioning.formats import ImageRecord, InputError, read_dataset, read_results
from captioning.formats.archives import unzip
from captioning.formats.datasets import locate_pictures
from captioning.formats.errors import listing
from captioning.formats.pictures import decode_picture
from captioning.formats.text import read_bytes
from captioning.jobs.work import Outcome, Released, Work
from captioning.metrics.lengths import mean_words, usual_sentences
from captioning.models import Caption, Dataset, Image, Reference, System
from captioning.planning.data import check_dataset_name, check_system_name
from captioning.planning.scores import plan_scoring
from captioning.uploads import consumed, is_upload


def import_dataset(work: Work, name: str, path: str, images: str | None) -> Outcome:
    source = Path(path)
    with consumed(source):
        if not (dataset := Dataset.objects.filter(job=work.job).first()):
            work.phase("Reading the references")
            for archive in list(source.glob("*.[zZ][iI][pP]")) if is_upload(source) else []:
                unzip(archive, source)
            records = read_dataset(source)
            beside = source if source.is_dir() else source.parent
            files = locate_pictures(records, Path(images) if images else beside)
            if images and not files:
                names = listing(record.name for record in records)
                raise InputError(f"{images} holds none of the images ({names}).")
            dataset = store_dataset(work, name, records, files)
    return Outcome(dataset.get_absolute_url())


def store_dataset(
    work: Work, name: str, records: Sequence[ImageRecord], files: Mapping[str, Path], note: str = ""
) -> Dataset:
    for leftover in Dataset.with_hidden.filter(job=work.job, published=False):
        discard(leftover)
    dataset = Dataset.with_hidden.create(name=name, note=note, job=work.job)
    try:
        _store_images(work, dataset, records, files)
        _store_references(work, dataset, records)
        check_dataset_name(name)
        dataset.published = True
        dataset.save()
    except Released:  # whoever claims the job next clears up
        raise
    except Exception:
        discard(dataset)
        raise
    references = sum(len(record.references) for record in records)
    work.log(f"Imported {len(records):,} images and {references:,} references.")
    if lacking := [record.name for record in records if record.name not in files]:
        work.log(
            "Images without a file, which can be scored but not captioned or shown: "
            f"{len(lacking):,} ({listing(lacking)})."
        )
    return dataset


def _store_images(
    work: Work, dataset: Dataset, records: Sequence[ImageRecord], files: Mapping[str, Path]
) -> None:
    progress = work.phase("Checking and copying images", len(records), "images")
    images, broken = [], []
    for done, record in enumerate(records, start=1):
        image = Image(
            dataset=dataset, name=record.name, source_id=record.source_id, split=record.split
        )
        if path := files.get(record.name):
            data = read_bytes(path)
            try:
                decode_picture(data, record.name)
            except InputError as error:
                broken.append(error)
            image.digest = hashlib.sha256(data).hexdigest()
            image.file = default_storage.save(f"{dataset.folder}/{done}", ContentFile(data))
        images.append(image)
        progress(done)
    if broken:
        raise InputError(f"{listing(broken)}. Replace or remove such files, and import again.")
    work.store(images)


def _store_references(work: Work, dataset: Dataset, records: Sequence[ImageRecord]) -> None:
    if not (texts := [text for record in records for text in record.references]):
        return
    work.phase("Storing the references")
    dataset.references = dataset.reference_sets.create(
        sentences=usual_sentences([texts]), mean_words=mean_words(texts)
    )
    ids = dict(dataset.images.values_list("name", "pk"))
    work.store(
        Reference(
            reference_set=dataset.references,
            image_id=ids[record.name],
            text=text,
            source_id=source_id,
        )
        for record in records
        for text, source_id in zip_longest(record.references, record.reference_ids, fillvalue="")
    )


def import_system(
    work: Work, dataset_id: int, name: str, path: str, skip_unmatched: bool
) -> Outcome:
    dataset, source = Dataset.objects.get(pk=dataset_id), Path(path)
    with consumed(source):
        if not (system := dataset.systems.filter(job=work.job).first()):
            system = _store_system(work, dataset, name, source, skip_unmatched)
    return Outcome(dataset.get_absolute_url(), plan_scoring([system]))


def _store_system(
    work: Work, dataset: Dataset, name: str, path: Path, skip_unmatched: bool
) -> System:
    work.phase("Storing the captions")
    images = {image.name: image for image in dataset.images.all()}
    results = read_results(path, images.values(), skip_unmatched)
    hidden = System.with_hidden.filter(job=work.job, published=False)
    hidden.delete()
    system = hidden.create(dataset=dataset, name=name, job=work.job, origin={"file": path.name})
    try:
        work.store(
            Caption(system=system, image=images[image], text=text)
            for image, text in results.captions.items()
        )
        check_system_name(dataset, name)
    except Exception:
        hidden.filter(pk=system.pk).delete()
        raise
    hidden.update(published=True, mean_words=mean_words(results.captions.values()))
    work.log(*results.warnings, f"Imported {len(results.captions):,} captions.")
    return system
