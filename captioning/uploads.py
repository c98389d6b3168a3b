"""Uploaded files, which wait in the data folder until their import is done."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from captioning.formats import InputError


def _root() -> Path:
    return settings.DATA_FOLDER / "uploads"


def is_upload(folder: Path) -> bool:
    return folder.parent == _root()


@contextmanager
def received(files: Sequence[UploadedFile]) -> Iterator[Path]:
    """A folder that holds the files. It is kept unless the block raises."""
    folder = _root() / uuid.uuid4().hex
    folder.mkdir(parents=True)
    try:
        for file in files:
            if (path := folder / str(file.name)).exists():
                raise InputError(f"Two of the files are called {file.name}.")
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        yield folder
    except BaseException:
        shutil.rmtree(folder)
        raise


@contextmanager
def consumed(path: Path) -> Iterator[None]:
    """Delete an upload once it is imported or refused. After any other end it can be retried."""
    try:
        yield
    except InputError:
        _discard(path)
        raise
    _discard(path)


def _discard(path: Path) -> None:
    for folder in (path, path.parent):
        if is_upload(folder):
            shutil.rmtree(folder, ignore_errors=True)
