"""Zip files, which are how a browser uploads a folder."""

import shutil
import zipfile
import zlib
from pathlib import Path

from captioning.formats.errors import InputError


def unzip(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped:
            size = sum(member.file_size for member in zipped.infolist())
            if size > shutil.disk_usage(archive).free / 2:  # the import copies the images again
                raise InputError(f"{archive.name}: no room on the disk for {size / 1e9:,.1f} GB")
            zipped.extractall(folder)  # which keeps every member inside the folder
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        raise InputError(f"{archive.name}: the zip cannot be unpacked ({error})") from error
