from itertools import product

import pytest
import torch

from captioning.nets import Architecture, Decoding
from captioning.nets.layers import WordRNN
from captioning.nets.search import search
from captioning.nets.vocabulary import FULL_STOP, PAD


@pytest.fixture(params=["lstm", "gru"])
def words(request):
    torch.manual_seed(3)
    made = WordRNN(Architecture(cell=request.param, embedding_size=5, hidden_size=6), words=6)
    for parameter in made.eval().requires_grad_(False).parameters():
        parameter.normal_(std=1.5)
    return made


def unpadded(row):
    return [token for token in row.tolist() if token != PAD]


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_wide_beam_equals_exhaustive_search(words, monkeypatch, penalty):
    monkeypatch.setattr("captioning.nets.search.MAX_SENTENCE_WORDS", 3)
    contexts = torch.randn(8, 5)
    sentences = [[*some, FULL_STOP] for n in (1, 2, 3) for some in product([4, 5], repeat=n)]

    def cost(context, sentence):
        tokens = torch.tensor([sentence])
        return words.loss(words(context[None], tokens), tokens) / len(sentence) ** penalty

    best = [min(sentences, key=lambda s, c=context: cost(c, s)) for context in contexts]
    found = search(words, contexts, Decoding(1, beam=20, length_penalty=penalty))
    assert [unpadded(row) for row in found] == best


def test_blocking_repeats_no_trigram_of_the_paragraph(words):
    words.output.bias[FULL_STOP] = -50
    earlier = torch.tensor([[4, 4, 4, FULL_STOP, PAD]] * 8)
    for row in search(words, torch.randn(8, 5), Decoding(1, block_trigrams=True), earlier):
        tokens = unpadded(row)
        trigrams = [(4, 4, 4), *zip(tokens, tokens[1:], tokens[2:], strict=False)]
        assert len(set(trigrams)) == len(trigrams) > 3
