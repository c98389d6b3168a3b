"""A model's card: what it is and where it came from. Needs no torch."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from captioning.nets.errors import ModelError
from captioning.nets.settings import DEFAULT_ENCODER, Architecture, Decoding, Settings, Training

FORMAT_VERSION = 1
CARD_FILE = "card.json"
GROUPS: dict[str, type[Settings]] = {
    "architecture": Architecture,
    "training": Training,
    "decoding": Decoding,
}


@dataclass(frozen=True)
class Card:
    name: str
    architecture: Architecture = Architecture()
    training: Training = Training()
    decoding: Decoding = Decoding()
    encoder: str = DEFAULT_ENCODER
    encoder_digest: str = ""
    data: str = ""
    notes: str = ""
    started_from: str = ""
    command: str = ""
    epoch: int = 0
    scores: dict[str, Any] = field(default_factory=dict)  # by split

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        settings: dict[str, Any] = {key: group(**fields[key]) for key, group in GROUPS.items()}
        return cls(**fields | settings)

    @classmethod
    def from_choices(cls, choices: Mapping[str, Any]) -> Self:
        """The card of a model to be trained, from a form's or a command's flat values."""
        own = {key: choices[key] for key in ("name", "encoder", "started_from", "notes")}
        settings = {
            key: {name: choices[name] for name in asdict(group())} for key, group in GROUPS.items()
        }
        return cls.from_dict(own | settings)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / CARD_FILE
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format_version")) != FORMAT_VERSION:
                raise ModelError(f"format version {version} needs a newer Caption Jury")
            return cls.from_dict(fields)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is not a model's card: {error}") from error

    def write(self, folder: Path) -> None:
        fields = {"format_version": FORMAT_VERSION, **asdict(self)}
        (folder / CARD_FILE).write_text(json.dumps(fields, indent=2) + "\n")
