"""Finding an encoder's weights, on the Hugging Face hub or in a folder."""

import hashlib
from pathlib import Path

from huggingface_hub import hf_hub_download

from captioning.nets.errors import ModelError

WEIGHTS = "model.safetensors"


def find_file(source: str, file: str, offline: Path | None) -> Path:
    """A file of `source`, a folder or a hub name. `offline` stands in for the hub."""
    if Path(source).is_absolute() or Path(source).is_dir():
        folder, advice = Path(source), ""
    else:
        advice = (
            f" Download https://huggingface.co/{source}/resolve/main/{file} into a folder, "
            "and name that folder in CAPTIONJURY_ENCODER_DIR."
        )
        if not offline:
            try:
                return Path(hf_hub_download(source, file))
            except (OSError, ValueError) as error:
                raise ModelError(
                    f"The weights of {source} could not be fetched from the Hugging Face hub "
                    f"({type(error).__name__}).{advice}"
                ) from error
        own = offline / Path(source).name
        folder = own if own.is_dir() else offline
    if not (folder / file).is_file():
        raise ModelError(f"{folder} has no {file}.{advice}")
    return folder / file


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
