"""Models and images small enough to work out by hand."""

from dataclasses import dataclass

import torch
from PIL import Image

from captioning.nets import Captioner
from captioning.nets.card import Card
from captioning.nets.settings import Architecture
from captioning.nets.vocabulary import SPECIAL, Vocabulary

CPU = torch.device("cpu")
FEATURES = torch.rand(3, 8, generator=torch.Generator().manual_seed(0)) * 20


def model(family, cell="lstm", **shape):
    torch.manual_seed(1)
    card = Card("tiny", Architecture(family, cell, embedding_size=6, hidden_size=7, **shape))
    made = Captioner.untrained(card, Vocabulary([*SPECIAL, "a", "b", "c"]), feature_size=8)
    made.decoder.eval().requires_grad_(False)
    return made


def lively(family, cell="lstm", **shape):
    """With weights so large that each image gets a caption of its own."""
    made = model(family, cell, **shape)
    for parameter in made.decoder.parameters():
        parameter.normal_(std=0.9)
    return made


def fix_output(layer, bias):
    layer.weight.zero_()
    layer.bias.copy_(torch.as_tensor(bias))


@dataclass(frozen=True)
class Noise:
    """An image."""

    name: str
    source_id: str = ""

    @property
    def digest(self):
        return f"digest of {self.name}"

    def picture(self):
        generator = torch.Generator().manual_seed(sum(self.name.encode()))
        pixels = torch.randint(256, (6, 8, 3), dtype=torch.uint8, generator=generator)
        return Image.fromarray(pixels.numpy()).resize((80, 60))
