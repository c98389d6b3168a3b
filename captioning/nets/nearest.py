"""The consensus caption of the most similar training images (Devlin et al. 2015)."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from captioning.nets.decoder import Decoder, Pair
from captioning.nets.features import Rows
from captioning.nets.layers import Centring, padded
from captioning.nets.settings import Architecture, Decoding
from captioning.nets.vocabulary import END, FULL_STOP, PAD

ORDERS = 4
ROWS_A_READ = 1024


class NearestNeighbour(Decoder):
    """N is the training images, and C their captions."""

    directions: Tensor  # (N, F), of length 1
    captions: Tensor  # (C, T)
    owners: Tensor  # (C,): each caption's image

    def __init__(self, shape: Architecture, feature_size: int, words: int) -> None:
        super().__init__()
        self.image, self.neighbours, self._words = Centring(feature_size), shape.neighbours, words
        self.register_buffer("directions", torch.zeros(0, feature_size))
        self.register_buffer("captions", torch.zeros(0, 0, dtype=torch.int32))
        self.register_buffer("owners", torch.zeros(0, dtype=torch.int32))
        self.register_load_state_dict_pre_hook(NearestNeighbour._make_room)

    def begin(self, features: Rows, pairs: Sequence[Pair]) -> None:
        images, owners = torch.tensor([image for image, _ in pairs]).unique(return_inverse=True)
        parts = [self._direction(features[some.tolist()]) for some in images.split(ROWS_A_READ)]
        self.directions, self.owners = torch.cat(parts), owners.int()
        self.captions = padded(
            [[*chain(*paragraph)] for _, paragraph in pairs], owners.device
        ).int()

    def generate(self, features: Tensor, decoding: Decoding, draws: Tensor | None) -> Tensor:
        likeness = self._direction(features) @ self.directions.T
        nearest = likeness.topk(min(self.neighbours, len(self.directions))).indices.cpu().numpy()
        tokens = self.captions[[self._consensus(images) for images in nearest]].long()
        stops = (tokens == FULL_STOP).long()
        return tokens.masked_fill(stops.cumsum(1) - stops >= decoding.sentences, PAD)

    def _direction(self, features: Tensor) -> Tensor:
        return functional.normalize(self.image(features))

    def _consensus(self, images: np.ndarray) -> int:
        """Of these images' captions, the one most like the half of the others that it is nearest.

        Of equals, the nearest image's.
        """
        vectors, by_image = self._index
        candidates = by_image[images].indices
        likeness = (vectors[candidates] @ vectors[candidates].T).toarray()
        np.fill_diagonal(likeness, 0)
        support = np.sort(likeness)[:, len(candidates) // 2 :].sum(1)
        return int(candidates[support.round(9).argmax()])

    @cached_property
    def _index(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Each caption's vector, and which captions (N, C) each image has."""
        owners = self.owners.cpu().numpy()
        by_image = sparse.csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
        return cider_vectors(self.captions.cpu().numpy(), by_image), by_image

    def _make_room(self, weights: dict[str, Tensor], *others: Any) -> None:
        """Only the stored weights say how many images and captions there are."""
        directions, captions, owners = (weights[k] for k in ("directions", "captions", "owners"))
        if not (captions.dim() == 2 and 0 <= captions.min() <= captions.max() < self._words):
            raise ValueError("its captions are not in its vocabulary")
        if owners.unique().tolist() != list(range(len(directions))):
            raise ValueError("its captions are not those of its images")
        self.directions = self.directions.new_empty(len(directions), len(self.image.centre))
        self.captions = self.captions.new_empty(captions.shape)
        self.owners = self.owners.new_empty(len(captions))


def cider_vectors(tokens: np.ndarray, by_image: sparse.csr_array) -> sparse.csr_array:
    """A row for each caption, such that the product of two is their CIDEr, without the -D."""
    caption, place = np.nonzero(tokens > END)
    words = tokens[caption, place].astype(np.int64)
    starts, grams, blocks = np.arange(len(words)), words, []
    for order in range(1, ORDERS + 1):
        shape = (len(tokens), grams.max(initial=0) + 1)
        counts = sparse.csr_array((np.ones(len(grams)), (caption[starts], grams)), shape)
        images = ((by_image @ counts) > 0).sum(0).clip(min=1)
        weights = counts * np.log(by_image.shape[0] / images)
        norms = np.sqrt(ORDERS * (weights * weights).sum(1)).clip(min=1e-12)
        blocks.append(weights / norms[:, None])
        fits = np.append(caption, [-1] * order)[starts + order] == caption[starts]
        starts = starts[fits]
        longer = grams[fits] * (words.max() + 1) + words[starts + order]
        grams = np.unique(longer, return_inverse=True)[1]
    return sparse.csr_array(sparse.hstack(blocks))
