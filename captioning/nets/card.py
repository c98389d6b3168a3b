"""A model's card: what it is and where it came from. Needs no torch."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from captioning.nets.encoders import parse_encoder
from captioning.nets.errors import ModelError
from captioning.nets.presets import PRESETS
from captioning.nets.settings import (
    DEFAULT_ENCODER,
    SCHEDULES,
    Architecture,
    Decoding,
    Search,
    Settings,
    Training,
)

FORMAT_VERSION = 1
CARD_FILE, VOCABULARY_FILE, WEIGHTS_FILE = MODEL_FILES = (
    "card.json",
    "vocabulary.json",
    "weights.safetensors",
)
# The settings that are chosen for a training, by their place on the card.
GROUPS: dict[str, type[Settings]] = {
    "architecture": Architecture,
    "training": Training,
    "decoding": Search,
}
CHOSEN_TEXTS = ("name", "encoder", "started_from", "notes")
TEXTS = (*CHOSEN_TEXTS, "encoder_digest", "weights_digest", "data", "command")


@dataclass(frozen=True)
class Card:
    name: str
    architecture: Architecture = Architecture()
    training: Training = Training()
    decoding: Decoding = Decoding()
    encoder: str = DEFAULT_ENCODER
    encoder_digest: str = ""
    weights_digest: str = ""  # SHA-256 of the file; blank if it is not to be checked
    data: str = ""
    notes: str = ""
    started_from: str = ""
    command: str = ""
    epoch: int = 0
    scores: dict[str, Any] = field(default_factory=dict)  # by split

    def __post_init__(self) -> None:
        for name, kind in (dict.fromkeys(TEXTS, str) | {"epoch": int, "scores": dict}).items():
            if not isinstance(value := getattr(self, name), kind):
                raise ModelError(f"A card's {name} cannot be {value!r}.")
        parse_encoder(self.encoder)

    @property
    def encoder_variants(self) -> list[str]:
        return [part.variant for part in parse_encoder(self.encoder)]

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        groups = GROUPS | {"decoding": Decoding}
        settings: dict[str, Any] = {key: group(**values[key]) for key, group in groups.items()}
        return cls(**values | settings)

    @classmethod
    def from_choices(cls, choices: Mapping[str, Any]) -> Self:
        """The card of a model to be trained, from a form's or a command's flat values.

        What is absent or None comes from the `preset`, if there is one, or is the default.
        """
        if (preset := choices.get("preset")) and preset not in PRESETS:
            raise ModelError(f"No preset is called {preset!r}. Use {', '.join(PRESETS)}.")
        chosen: dict[str, Any] = dict(PRESETS[preset]) if preset else {}
        chosen |= {key: value for key, value in choices.items() if value is not None}
        if chosen.get("schedule") in SCHEDULES:
            chosen.setdefault("learning_rate", SCHEDULES[chosen["schedule"]])
        own = {key: chosen[key] for key in CHOSEN_TEXTS if key in chosen}
        settings = {
            key: {each.name: chosen[each.name] for each in fields(group) if each.name in chosen}
            for key, group in GROUPS.items()
        }
        return cls.from_dict(own | settings)

    def flags(self) -> str:
        """Those of the training command that make these choices."""
        words = ["--encoder", self.encoder] * (self.encoder != DEFAULT_ENCODER)
        words += ["--start-from", self.started_from] * bool(self.started_from)
        usual = {"learning_rate": SCHEDULES[self.training.schedule]}
        for key, group in GROUPS.items():
            for each in fields(group):
                value = getattr(getattr(self, key), each.name)
                if value != usual.get(each.name, each.default):
                    words.append(f"--{each.name.replace('_', '-')}")
                    words += [str(value)] * (value is not True)
        return shlex.join(words)

    def check_start(self, source: "Card") -> None:
        """The WordRNN of `source` must fit in this model's place."""
        ours, theirs = self.architecture, source.architecture
        sizes = ("cell", "embedding_size", "hidden_size")
        if any(getattr(ours, name) != getattr(theirs, name) for name in sizes):
            raise ModelError(
                f"To start from {source.name}, use its cell ({theirs.cell}), embedding size "
                f"({theirs.embedding_size}) and hidden size ({theirs.hidden_size})."
            )

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / CARD_FILE
        try:
            values = json.loads(path.read_bytes())
            if (version := values.pop("format_version")) != FORMAT_VERSION:
                raise ModelError(f"format version {version} needs a newer Caption Jury")
            return cls.from_dict(values)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is not a model's card: {error}") from error

    def write(self, folder: Path) -> None:
        values = {"format_version": FORMAT_VERSION, **asdict(self)}
        (folder / CARD_FILE).write_text(json.dumps(values, indent=2) + "\n")
