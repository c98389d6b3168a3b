"""What a user chooses about a model. Needs no torch."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

from captioning.nets.errors import ModelError

# The command-line name of each family, and its class.
FAMILIES = {
    "flat": "captioning.nets.flat:Flat",
    "hierarchical": "captioning.nets.hierarchical:Hierarchical",
    "coherent": "captioning.nets.coherent:Coherent",
}
CELLS = ("lstm", "gru")
DEFAULT_ENCODER = "timm/resnet50.a1_in1k"

MAX_SENTENCES = 6
MAX_SENTENCE_WORDS = 20
MAX_PARAGRAPH_TOKENS = 80


def setting(
    default: object,
    meaning: str,
    within: tuple[float, float] | None = None,
    choices: Collection[str] | None = None,
) -> Any:
    """A field from which its check, its flag and its form field are all made."""
    return field(default=default, metadata={"help": meaning, "within": within, "choices": choices})


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for each in fields(self):
            value, label = getattr(self, each.name), each.name.replace("_", " ").capitalize()
            within, choices = each.metadata["within"], each.metadata["choices"]
            if within and not within[0] <= value <= within[1]:
                raise ModelError(f"{label} must be from {within[0]} to {within[1]}, not {value}.")
            if choices and value not in choices:
                raise ModelError(f"{label} must be one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True)
class Architecture(Settings):
    family: str = setting("flat", "The kind of decoder.", choices=FAMILIES)
    cell: str = setting("lstm", "The recurrent cell.", choices=CELLS)
    embedding_size: int = setting(256, "E: the size of word, image and topic vectors.", (1, 4096))
    hidden_size: int = setting(384, "H: the size of the recurrent state.", (1, 4096))
    dropout: float = setting(0.3, "On features, embeddings and outputs.", (0, 0.9))
    image_at_every_word: bool = setting(False, "Add the image or topic to every word's input.")


@dataclass(frozen=True)
class Training(Settings):
    epochs: int = setting(10, "The one with the best validation CIDEr-D is kept.", (1, 1000))
    batch_size: int = setting(128, "Captions or paragraphs a step.", (2, 4096))
    learning_rate: float = setting(0.002, "Adam's first; it falls linearly to zero.", (1e-7, 1))
    min_count: int = setting(4, "Rarer words are left out of the vocabulary.", (1, 1000))
    join_references: bool = setting(False, "Join each image's references into a paragraph.")
    seed: int = setting(0, "The same seed gives the same model.", (0, 2**31))


@dataclass(frozen=True)
class Decoding(Settings):
    sentences: int = setting(MAX_SENTENCES, "The most sentences to write.", (1, MAX_SENTENCES))
    beam: int = setting(3, "The width of the search; 1 is greedy.", (1, 20))
    length_penalty: float = setting(1.0, "Rank beams by log probability / length ** this.", (0, 2))
    block_trigrams: bool = setting(False, "Never repeat three words within a caption.")
