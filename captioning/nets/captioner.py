"""A model: its card, vocabulary and weights, kept together in a folder."""

import json
import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from captioning.nets.card import Card
from captioning.nets.decoder import Decoder
from captioning.nets.encoder import Encoder
from captioning.nets.errors import ModelError
from captioning.nets.settings import FAMILIES, Decoding
from captioning.nets.vocabulary import Vocabulary

WEIGHTS_FILE, VOCABULARY_FILE = "weights.safetensors", "vocabulary.json"
BATCH = 64


@dataclass
class Captioner:
    card: Card
    vocabulary: Vocabulary
    decoder: Decoder

    @classmethod
    def untrained(cls, card: Card, vocabulary: Vocabulary, feature_size: int) -> Self:
        family = pkgutil.resolve_name(FAMILIES[card.architecture.family])
        return cls(card, vocabulary, family(card.architecture, feature_size, len(vocabulary)))

    @classmethod
    def load(cls, folder: Path, device: torch.device | str = "cpu") -> Self:
        card = Card.read(folder)
        try:
            vocabulary = Vocabulary(json.loads((folder / VOCABULARY_FILE).read_bytes()))
            weights = load_file(folder / WEIGHTS_FILE)
            model = cls.untrained(card, vocabulary, len(weights["image.centre"]))
            model.decoder.load_state_dict(weights)
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise ModelError(f"The model in {folder} is damaged: {error}") from error
        model.decoder.to(device)
        return model

    def save(self, folder: Path) -> None:
        """Weights are stored in float16."""
        folder.mkdir(parents=True, exist_ok=True)
        weights = {
            name: (tensor.half() if tensor.is_floating_point() else tensor).cpu()
            for name, tensor in self.decoder.state_dict().items()
        }
        (folder / WEIGHTS_FILE).write_bytes(save(weights))
        (folder / VOCABULARY_FILE).write_text(json.dumps(self.vocabulary.words) + "\n")
        self.card.write(folder)

    def check_encoder(self, encoder: Encoder) -> None:
        """Another encoder's features have the right shape, and give fluent nonsense."""
        if encoder.digest != self.card.encoder_digest:
            raise ModelError(
                f"{self.card.name} was trained on the features of {self.card.encoder} "
                f"(SHA-256 {self.card.encoder_digest[:12]}…), but the encoder's weights here "
                f"are others ({encoder.digest[:12]}…)."
            )

    @torch.no_grad()
    def caption(self, features: Tensor, decoding: Decoding | None = None) -> list[str]:
        """One caption for each row of features, by default with the card's decoding."""
        self.decoder.eval()
        device = self.decoder.image.centre.device
        return [
            self.vocabulary.decode(tokens)
            for batch in features.split(BATCH)
            for tokens in self.decoder.generate(
                batch.to(device), decoding or self.card.decoding
            ).tolist()
        ]
