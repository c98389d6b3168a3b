"""Sampling with temperature and top-p (Holtzman et al. 2020), seeded by image."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from captioning.nets.settings import MAX_SENTENCE_WORDS, MAX_SENTENCES, Decoding

DRAWS = MAX_SENTENCES * (MAX_SENTENCE_WORDS + 1)  # more than any caption has tokens


def draws_for(images: Sequence[str], seed: int) -> Tensor:
    """Uniform numbers (B, DRAWS), one a token. An image's are the same in any batch or process."""
    generators = (random.Random(f"{seed} {image}") for image in images)
    return torch.tensor([[rng.random() for _ in range(DRAWS)] for rng in generators])


def sample(scores: Tensor, draws: Tensor, decoding: Decoding) -> Tensor:
    """A word (B, 1) for each row of log probabilities (B, V), where its draw (B,) falls."""
    chances, words = (scores / decoding.temperature).softmax(-1).sort(descending=True, stable=True)
    likelier = chances.cumsum(-1) - chances
    mass = chances.masked_fill(likelier >= decoding.top_p, 0).cumsum(-1)
    return words.gather(1, (mass < draws[:, None] * mass[:, -1:]).sum(1, keepdim=True))
