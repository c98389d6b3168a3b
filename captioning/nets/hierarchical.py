"""The hierarchical model (thesis §3.2, §3.3): one RNN plans sentences, another writes them."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioning.nets.decoder import Decoder, Encoded
from captioning.nets.layers import padded, recurrent, two_layer_net
from captioning.nets.search import search
from captioning.nets.settings import MAX_SENTENCES, Architecture, Decoding
from captioning.nets.vocabulary import PAD

SENTENCE_WEIGHT, WORD_WEIGHT = 5.0, 1.0  # the λs of equation 3.2


class Hierarchical(Decoder):
    def __init__(self, shape: Architecture, feature_size: int, words: int) -> None:
        super().__init__(shape, feature_size, words)
        self.sentences = recurrent(shape, layers=1)
        self.stop = nn.Linear(shape.hidden_size, 2)  # continue, stop
        self.topic = two_layer_net(shape)

    def plan(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The topics (B, 6, E) and the stop classifier's logits (B, 6, 2)."""
        image = self.image(features)[:, None].repeat(1, MAX_SENTENCES, 1)
        hidden = self.sentences(image)[0]
        return self.topic(hidden), self.stop(hidden)

    def context(
        self, topics: Tensor, present: Tensor, index: int, before: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        """The WordRNN's first input (B, E) for one sentence.

        `present` (B, 6) marks the paragraph's own sentences. `before` is the previous
        sentence's hidden outputs (B, T, H) and tokens (B, T).
        """
        return topics[:, index]

    def loss(self, features: Tensor, paragraphs: Sequence[Encoded]) -> Tensor:
        topics, stops = self.plan(features)
        counts = torch.tensor([len(paragraph) for paragraph in paragraphs], device=features.device)
        numbers = torch.arange(1, MAX_SENTENCES + 1, device=features.device)
        present, is_last = numbers <= counts[:, None], numbers == counts[:, None]
        loss = SENTENCE_WEIGHT * functional.cross_entropy(
            stops[present], is_last[present].long(), reduction="sum"
        )
        before = None
        for index in range(max(map(len, paragraphs))):
            sentences = [p[index] if index < len(p) else [PAD] for p in paragraphs]
            tokens = padded(sentences, features.device)
            hidden = self.words(self.context(topics, present, index, before), tokens)
            loss = loss + WORD_WEIGHT * self.words.loss(hidden, tokens)
            before = hidden, tokens
        return loss / len(paragraphs)

    def generate(self, features: Tensor, decoding: Decoding) -> Tensor:
        topics, stops = self.plan(features)
        stopping = (stops.softmax(-1)[..., 1] > 0.5).long()
        # The sentence that stops is still written. The plan ignores `decoding.sentences`,
        # so a shortened paragraph is the start of the whole one.
        present = stopping.cumsum(1) - stopping == 0
        paragraph = torch.empty(len(features), 0, dtype=torch.long, device=features.device)
        before = None
        for index in range(min(decoding.sentences, int(present.sum(1).max()))):
            context = self.context(topics, present, index, before)
            tokens = search(self.words, context, replace(decoding, sentences=1), paragraph)
            before = self.words(context, tokens), tokens
            paragraph = torch.cat([paragraph, tokens.where(present[:, index, None], PAD)], dim=1)
        return paragraph
