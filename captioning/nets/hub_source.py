"""Which image-to-text model of the Hugging Face hub is meant, and what it is asked. No torch."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from huggingface_hub import snapshot_download

from captioning.nets.encoders.weights import file_digest
from captioning.nets.errors import ModelError

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")
# Neither code nor pickles are even downloaded.
SETTINGS, WEIGHTS = ("*.json", "*.jinja", "*.txt", "*.model"), "*.safetensors"
ONE_SENTENCE = "Describe this image in one short sentence."
PARAGRAPH = "Describe this image in one short paragraph."


@dataclass(frozen=True)
class HubSource:
    model: str  # a name on the hub, or a folder's absolute path
    revision: str  # the commit, or a SHA-256 of the folder's files
    prompt: str

    @classmethod
    def find(cls, name: str, prompt: str, sentences: int) -> Self:
        """`name` is a folder, OWNER/NAME or OWNER/NAME@REVISION."""
        if Path(name).is_dir():
            model = str(folder := Path(name).resolve())
            files = sorted(file for kind in (*SETTINGS, WEIGHTS) for file in folder.glob(kind))
            revision = hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()
        else:
            model, _, wanted = name.partition("@")
            folder = _download(model, wanted or "main", SETTINGS)
            revision = folder.name
        if not (prompt := prompt.strip()) and _chats(folder):
            prompt = ONE_SENTENCE if sentences == 1 else PARAGRAPH
        return cls(model, revision, prompt)

    def folder(self) -> Path:
        if Path(self.model).is_absolute():
            return Path(self.model)
        return _download(self.model, self.revision, (*SETTINGS, WEIGHTS))


def _download(model: str, revision: str, kinds: tuple[str, ...]) -> Path:
    try:
        return Path(
            snapshot_download(
                model, revision=revision, allow_patterns=list(kinds), ignore_patterns="*/*"
            )
        )
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{model} is no folder here, and its revision {revision} could not be fetched from the "
            f"Hugging Face hub ({type(error).__name__}). Check the name; or download the model, "
            "and name its folder."
        ) from error


def _chats(folder: Path) -> bool:
    """Whether it takes instructions. Others go on from the prompt's words, if there are any."""
    try:
        configs = [json.loads(file.read_bytes()) for file in folder.glob("*_config.json")]
    except ValueError as error:
        raise ModelError(f"The model in {folder} is damaged: {error}") from error
    return any(folder.glob("chat_template.*")) or any("chat_template" in each for each in configs)
