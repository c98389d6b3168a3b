"""The flat model (thesis §2.4): one RNN writes the whole caption."""

from collections.abc import Sequence
from itertools import chain

from torch import Tensor

from captioning.nets.decoder import Decoder, Encoded
from captioning.nets.layers import padded
from captioning.nets.search import search
from captioning.nets.settings import Decoding
from captioning.nets.vocabulary import END


class Flat(Decoder):
    def loss(self, features: Tensor, paragraphs: Sequence[Encoded]) -> Tensor:
        tokens = padded([[*chain(*paragraph), END] for paragraph in paragraphs], features.device)
        hidden = self.words(self.image(features), tokens)
        return self.words.loss(hidden, tokens) / len(paragraphs)

    def generate(self, features: Tensor, decoding: Decoding) -> Tensor:
        return search(self.words, self.image(features), decoding)
