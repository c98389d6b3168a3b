"""The parts that the three families share. B is the batch, T time, E and H as in the thesis."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from captioning.nets.settings import Architecture
from captioning.nets.vocabulary import PAD

State = Tensor | tuple[Tensor, Tensor]  # a GRU's or an LSTM's; each is (layers, B, H)


def recurrent(shape: Architecture, layers: int) -> nn.RNNBase:
    rnn = {"lstm": nn.LSTM, "gru": nn.GRU}[shape.cell](
        shape.embedding_size,
        shape.hidden_size,
        layers,
        batch_first=True,
        dropout=min(0.1, shape.dropout) if layers > 1 else 0,
    )
    # Open the gate that keeps the state (the second of both cells), so that the
    # image given at step 0 survives a sentence from the start of training.
    keep = slice(shape.hidden_size, 2 * shape.hidden_size)
    for layer in range(layers):
        getattr(rnn, f"bias_ih_l{layer}").data[keep].uniform_(1, 20).log_()
        getattr(rnn, f"bias_hh_l{layer}").data[keep].zero_()
    return rnn


def two_layer_net(shape: Architecture) -> nn.Sequential:
    """H to E, with a ReLU between the layers."""
    size = shape.embedding_size
    return nn.Sequential(nn.Linear(shape.hidden_size, size), nn.ReLU(), nn.Linear(size, size))


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=PAD).to(device)


class ImageProjection(nn.Module):
    """Encoder features (B, F) to the image vector (B, E)."""

    centre: Tensor

    def __init__(self, shape: Architecture, feature_size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(feature_size))
        self.dropout = nn.Dropout(shape.dropout)
        self.linear = nn.Linear(feature_size, shape.embedding_size)
        self.norm = nn.BatchNorm1d(shape.embedding_size)

    def centre_on(self, features: Tensor) -> None:
        self.centre.copy_(features.sqrt().mean(0))

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(self.linear(self.dropout(features.sqrt() - self.centre)))


class WordRNN(nn.Module):
    """Words from a context vector, the image or a topic, which is the input at step 0 (§2.4)."""

    def __init__(self, shape: Architecture, words: int) -> None:
        super().__init__()
        self.context_at_every_word = shape.image_at_every_word
        self.embedding = nn.Embedding(words, shape.embedding_size)
        self.rnn = recurrent(shape, layers=2)
        self.output = nn.Linear(shape.hidden_size, words)
        self.dropout = nn.Dropout(shape.dropout)
        nn.init.normal_(self.embedding.weight, std=0.3)

    def forward(self, context: Tensor, tokens: Tensor) -> Tensor:
        """Teacher forcing. Output t of the (B, T, H) predicts token t of the (B, T)."""
        context = context[:, None]
        return self.rnn(torch.cat([context, self._inputs(context, tokens[:, :-1])], dim=1))[0]

    def loss(self, hidden: Tensor, tokens: Tensor) -> Tensor:
        """Equation 2.31, summed over every token that is not padding."""
        real = tokens != PAD
        logits = self.output(self.dropout(hidden[real]))
        return functional.cross_entropy(logits, tokens[real], reduction="sum")

    def step(self, context: Tensor, tokens: Tensor, state: State | None) -> tuple[Tensor, State]:
        """The log probabilities (B, V) of what follows the tokens (B, T) written so far."""
        context = context[:, None]
        inputs = context if state is None else self._inputs(context, tokens[:, -1:])
        hidden, after = self.rnn(inputs, state)
        return self.output(hidden[:, 0]).log_softmax(-1), after

    def _inputs(self, context: Tensor, tokens: Tensor) -> Tensor:
        embedded = self.dropout(self.embedding(tokens))
        return embedded + context if self.context_at_every_word else embedded
