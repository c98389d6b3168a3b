import random

import pytest
import torch

from captioning.nets import Architecture, Captioner, Card, Examples, ModelError, Trainer, Training
from captioning.nets.joining import join
from captioning.nets.settings import FAMILIES
from captioning.nets.vocabulary import parse

CPU = torch.device("cpu")
TEXTS = ["A dog runs. It is fast.", "A cat sleeps.", "A bird sings. It is small. It is blue."]
EXAMPLES = Examples(torch.eye(3).repeat(4, 1), [[text] for text in TEXTS * 4])


def trainer(family="flat", epochs=3, examples=EXAMPLES, start=None, size=24, dropout=0.3):
    shape = Architecture(family, embedding_size=size, hidden_size=size, dropout=dropout)
    card = Card("tiny", shape, Training(epochs, batch_size=12, learning_rate=0.03, min_count=1))
    return Trainer(card, examples, examples, CPU, start)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_learns_what_to_say_and_when_to_stop(family, tmp_path):
    made = trainer(family, epochs=80, dropout=0)
    list(made.epochs())
    made.best().save(tmp_path)
    assert Captioner.load(tmp_path).caption(torch.eye(3)) == TEXTS


def test_a_resumed_training_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    unbroken, first = trainer("coherent"), trainer("coherent")
    list(unbroken.epochs())
    next(first.epochs())
    first.save_checkpoint(tmp_path / "checkpoint")
    second = trainer("coherent")
    second.load_checkpoint(tmp_path / "checkpoint")
    assert [epoch.number for epoch in second.epochs()] == [2, 3]
    weights = second.model.decoder.state_dict()
    assert all(w.equal(weights[name]) for name, w in unbroken.model.decoder.state_dict().items())


def test_it_keeps_the_epoch_with_the_best_score():
    made = trainer(epochs=8)
    scores = [epoch.cider_d for epoch in made.epochs()]
    assert scores[made.best().card.epoch - 1] == max(scores) > min(scores)


def test_a_word_rnn_is_transferred_word_by_word():
    source = trainer(examples=Examples(torch.eye(3), [["A dog."]] * 3)).model
    target = trainer("hierarchical", start=source).model
    assert source.vocabulary.ids["dog"] != target.vocabulary.ids["dog"]
    rows = [m.decoder.words.embedding.weight[m.vocabulary.ids["dog"]] for m in (source, target)]
    assert rows[0].equal(rows[1])
    assert source.decoder.words.rnn.weight_hh_l1.equal(target.decoder.words.rnn.weight_hh_l1)
    with pytest.raises(ModelError, match="use its encoder, cell"):
        trainer(start=source, size=8)


def test_joining_drops_a_caption_that_adds_almost_nothing():
    texts = ["A brown dog runs fast", "The brown dog runs fast", "Tall trees line a river"]
    assert len(join([parse(text) for text in texts], random.Random(0))) == 2


@pytest.mark.parametrize("file", ["card.json", "vocabulary.json", "weights.safetensors"])
def test_a_damaged_model_is_named(tmp_path, file):
    trainer().model.save(tmp_path)
    (tmp_path / file).write_text("[1, 2]")
    with pytest.raises(ModelError, match=str(tmp_path)):
        Captioner.load(tmp_path)
