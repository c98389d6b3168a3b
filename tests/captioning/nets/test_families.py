import math

import pytest
import torch

from captioning.nets import Architecture, Captioner, Card, Decoding
from captioning.nets.coherent import fuse, global_topic, second_last
from captioning.nets.settings import FAMILIES
from captioning.nets.vocabulary import END, FULL_STOP, PAD, SPECIAL, UNKNOWN, Vocabulary, parse

STOP = FULL_STOP
PARAGRAPHS = [[[4, 5, 6, STOP], [5, STOP]], [[6, STOP]], [[4, STOP], [4, 4, STOP], [6, 5, STOP]]]
FEATURES = torch.rand(3, 8, generator=torch.Generator().manual_seed(0)) * 20


def model(family, cell="lstm"):
    torch.manual_seed(1)
    card = Card("tiny", Architecture(family, cell, embedding_size=6, hidden_size=7))
    made = Captioner.untrained(card, Vocabulary([*SPECIAL, "a", "b", "c"]), feature_size=8)
    made.decoder.eval().requires_grad_(False)
    return made


def fix_output(layer, bias):
    layer.weight.zero_()
    layer.bias.copy_(torch.as_tensor(bias))


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("flat", (16 + 3) * math.log(7) / 3),  # 16 tokens and an <end> a paragraph, among 7 words
        ("hierarchical", (5 * 6 * math.log(2) + 16 * math.log(7)) / 3),  # 6 sentences
        ("coherent", (5 * 6 * math.log(2) + 16 * math.log(7)) / 3),
    ],
)
def test_the_loss_is_summed_over_a_paragraph_and_averaged_over_the_batch(family, expected):
    decoder = model(family).decoder
    fix_output(decoder.words.output, 0.0)
    if family != "flat":
        fix_output(decoder.stop, 0.0)
    assert decoder.loss(FEATURES, PARAGRAPHS).item() == pytest.approx(expected)


def test_only_the_last_sentence_should_stop():
    decoder = model("hierarchical").decoder
    fix_output(decoder.words.output, 0.0)
    fix_output(decoder.stop, [math.log(0.9), math.log(0.1)])
    expected = -5 * (2 * math.log(0.9) + math.log(0.1)) + 8 * math.log(7)
    assert decoder.loss(FEATURES[2:], PARAGRAPHS[2:]).item() == pytest.approx(expected)


@pytest.mark.parametrize("cell", ["lstm", "gru"])
@pytest.mark.parametrize("family", FAMILIES)
def test_padding_changes_no_loss_and_no_caption(family, cell):
    tiny = model(family, cell)
    alone = [tiny.decoder.loss(FEATURES[[n]], [PARAGRAPHS[n]]).item() for n in range(3)]
    assert tiny.decoder.loss(FEATURES, PARAGRAPHS).item() == pytest.approx(sum(alone) / 3, rel=1e-5)
    assert tiny.caption(FEATURES) == [tiny.caption(FEATURES[[n]])[0] for n in range(3)]


def test_the_global_topic_weighs_the_paragraphs_own_topics_by_their_norms():
    topics = torch.tensor([[[3.0, 4.0], [0.0, 15.0], [99.0, 99.0]]])
    found = global_topic(topics, torch.tensor([[True, True, False]]))
    assert found[0].tolist() == pytest.approx([0.25 * 3, 0.25 * 4 + 0.75 * 15])


def test_fusion_weighs_coherence_one_and_a_half_times():
    assert fuse(torch.tensor(10.0), torch.tensor(5.0)).item() == pytest.approx(7.0)


def test_coherence_reads_the_second_last_output():
    hidden = torch.arange(8.0).view(2, 4, 1)
    tokens = torch.tensor([[4, 5, 6, STOP], [4, STOP, PAD, PAD]])
    assert second_last(hidden, tokens).flatten().tolist() == [2, 4]


def test_the_first_sentence_is_gated_with_no_coherence_and_the_global_topic_as_state():
    decoder = model("coherent").decoder
    topics, present = decoder.plan(FEATURES)[0], torch.ones(3, 6, dtype=torch.bool)
    expected = decoder.gate(input=topics[:, 0] / 2.5, hx=global_topic(topics, present))
    assert torch.allclose(decoder.context(topics, present, 0, None), expected)


@pytest.mark.parametrize("family", ["hierarchical", "coherent"])
@pytest.mark.parametrize(("stop", "most", "written"), [(1, 6, 1), (-1, 6, 6), (-1, 2, 2)])
def test_the_sentence_that_stops_is_still_written(family, stop, most, written):
    tiny = model(family)
    fix_output(tiny.decoder.stop, [0.0, stop])
    assert {text.count(".") for text in tiny.caption(FEATURES, Decoding(most))} == {written}


@pytest.mark.parametrize(("sentences", "words"), [(1, 20), (6, 79)])
def test_it_never_writes_unk_and_stops_at_the_limit(sentences, words):
    tiny = model("flat")
    bias = torch.zeros(7)
    bias[UNKNOWN], bias[4], bias[END] = 9, 5, 7
    fix_output(tiny.decoder.words.output, bias)
    assert tiny.caption(FEATURES, Decoding(sentences, beam=1))[0] == "A" + " a" * (words - 1) + "."


def test_text_survives_the_vocabulary():
    paragraph = parse("The dog's owner isn't (here). A T-shirt!")
    vocabulary = Vocabulary.count([paragraph], min_count=1)
    tokens = [token for sentence in vocabulary.encode(paragraph) for token in sentence]
    assert vocabulary.decode(tokens) == "The dog's owner isn't here. A t-shirt."
