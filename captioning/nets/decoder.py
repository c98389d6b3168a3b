"""What every family offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from captioning.nets.layers import ImageProjection, WordRNN
from captioning.nets.settings import Architecture, Decoding

Encoded = list[list[int]]  # a paragraph: sentences of token numbers


class Decoder(nn.Module, ABC):
    def __init__(self, shape: Architecture, feature_size: int, words: int) -> None:
        super().__init__()
        self.image = ImageProjection(shape, feature_size)
        self.words = WordRNN(shape, words)

    @abstractmethod
    def losses(self, features: Tensor, paragraphs: Sequence[Encoded]) -> Tensor:
        """Each paragraph's loss (B,), summed over its tokens. Training takes their mean."""

    @abstractmethod
    def generate(self, features: Tensor, decoding: Decoding, draws: Tensor | None) -> Tensor:
        """Tokens (B, T), with padding anywhere. They are sampled if there are `draws`."""
