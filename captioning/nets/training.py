"""Training (thesis §4.3). Each epoch is seeded alone, so a resumed run equals an unbroken one."""

import random
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from captioning.metrics import References, usual_sentences
from captioning.nets.captioner import Captioner
from captioning.nets.card import Card
from captioning.nets.decoder import Encoded
from captioning.nets.errors import ModelError
from captioning.nets.joining import join
from captioning.nets.settings import MAX_SENTENCES
from captioning.nets.vocabulary import END, SPECIAL, Vocabulary, parse

POOL = 20  # batches that are sorted by length together


@dataclass(frozen=True)
class Examples:
    features: Tensor  # (images, values)
    references: Sequence[Sequence[str]]  # for each image


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float  # a token
    cider_d: float  # on the validation images
    sample: str


class Trainer:
    """Iterate over `epochs()`, then take `best()`."""

    def __init__(
        self,
        card: Card,
        train: Examples,
        validation: Examples,
        device: torch.device,
        start_from: Captioner | None = None,
    ) -> None:
        self._settings, self._device = card.training, device
        self._features, self._validation = train.features, validation
        self._references = [
            [p for text in texts if (p := parse(text))] for texts in train.references
        ]
        vocabulary = Vocabulary.count(
            (p for paragraphs in self._references for p in paragraphs), self._settings.min_count
        )
        if len(vocabulary) == len(SPECIAL):
            raise ModelError(
                f"No word occurs {self._settings.min_count} times in the training references. "
                "Lower the minimum count, or train on more images."
            )
        if min(sum(map(bool, self._references)), len(validation.references)) < 2:
            raise ModelError("Training and validation each need two images with references.")
        self._judge = References({str(n): texts for n, texts in enumerate(validation.references)})

        torch.manual_seed(self._settings.seed)
        self.model = Captioner.untrained(card, vocabulary, train.features.shape[1])
        examples = self._examples(random.Random(self._settings.seed))
        self._initialise(examples)
        if start_from:
            _transfer(start_from, self.model)
        longest = min(card.decoding.sentences, max(len(paragraph) for _, paragraph in examples))
        if not self._settings.join_references:
            longest = min(longest, usual_sentences(train.references))
        self.model.card = replace(card, decoding=replace(card.decoding, sentences=longest))
        self._optimiser = torch.optim.Adam(self.model.decoder.to(device).parameters())
        self.steps_an_epoch = max(1, len(examples) // self._settings.batch_size)
        self.history: list[Epoch] = []
        self._best_weights: dict[str, Tensor] = {}

    def epochs(self, progress: Callable[[int], None] = lambda step: None) -> Iterator[Epoch]:
        """Run the epochs that are left. `progress` hears each step, and may raise to stop."""
        for number in range(len(self.history) + 1, self._settings.epochs + 1):
            epoch = Epoch(number, self._train(number, progress), *self._validate())
            self.history.append(epoch)
            if epoch is self._best_epoch():
                self._best_weights = deepcopy(self.model.decoder.state_dict())
            yield epoch

    def best(self) -> Captioner:
        """The model of the epoch with the best validation CIDEr-D."""
        model = deepcopy(self.model)
        model.decoder.load_state_dict(self._best_weights)
        model.card = replace(model.card, epoch=self._best_epoch().number)
        return model

    def save_checkpoint(self, path: Path) -> None:
        draft = path.with_suffix(".draft")
        state = {
            "weights": self.model.decoder.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "best": self._best_weights,
            "history": [vars(epoch) for epoch in self.history],
        }
        torch.save(state, draft)
        draft.replace(path)

    def load_checkpoint(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        self.model.decoder.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._best_weights = state["best"]
        self.history = [Epoch(**fields) for fields in state["history"]]

    def _best_epoch(self) -> Epoch:
        return max(self.history, key=lambda epoch: (epoch.cider_d, epoch.number))

    def _examples(self, rng: random.Random) -> list[tuple[int, Encoded]]:
        """(image, paragraph) pairs. References are joined afresh for each epoch."""
        return [
            (image, self.model.vocabulary.encode(paragraph[:MAX_SENTENCES]))
            for image, references in enumerate(self._references)
            if references
            for paragraph in (
                [join(references, rng)] if self._settings.join_references else references
            )
        ]

    def _initialise(self, examples: list[tuple[int, Encoded]]) -> None:
        """Centre the features, and start the output bias at the words' log frequencies."""
        decoder = self.model.decoder
        decoder.image.centre_on(self._features)
        tokens = [token for _, paragraph in examples for words in paragraph for token in words]
        counts = torch.tensor(tokens + [END] * len(examples)).bincount(
            minlength=len(self.model.vocabulary)
        )
        decoder.words.output.bias.data = ((counts + 1) / counts.sum()).log()

    def _batches(self, rng: random.Random) -> list[list[tuple[int, Encoded]]]:
        """Batches of like length, which waste little time on padding."""
        examples = self._examples(rng)
        rng.shuffle(examples)
        pool = POOL * self._settings.batch_size
        order = sorted(
            range(len(examples)),
            key=lambda n: (n // pool, _length(examples[n][1])),
        )
        batches = [
            [examples[n] for n in rows] for rows in np.array_split(order, self.steps_an_epoch)
        ]
        rng.shuffle(batches)
        return batches

    def _train(self, epoch: int, progress: Callable[[int], None]) -> float:
        rng = random.Random(f"{self._settings.seed} {epoch}")
        batches = self._batches(rng)
        torch.manual_seed(rng.getrandbits(32))
        decoder = self.model.decoder.train()
        total, tokens = torch.zeros((), device=self._device), 0
        for step, batch in enumerate(batches, start=(epoch - 1) * self.steps_an_epoch):
            left = 1 - step / (self.steps_an_epoch * self._settings.epochs)
            self._optimiser.param_groups[0]["lr"] = self._settings.learning_rate * left
            images, paragraphs = zip(*batch, strict=True)
            loss = decoder.loss(self._features[list(images)].to(self._device), paragraphs)
            self._optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
            self._optimiser.step()
            total += loss.detach() * len(batch)
            tokens += sum(map(_length, paragraphs))
            progress(step + 1)
        return float(total) / tokens

    def _validate(self) -> tuple[float, str]:
        """CIDEr-D punishes a gap in length, so write as many sentences as the references have."""
        decoding = self.model.card.decoding
        sentences = min(decoding.sentences, usual_sentences(self._validation.references))
        captions = self.model.caption(
            self._validation.features, replace(decoding, sentences=sentences)
        )
        scores = self._judge.score([(str(n), text) for n, text in enumerate(captions)], ["cider_d"])
        return scores.corpus["cider_d"], captions[0]


def _length(paragraph: Encoded) -> int:
    return sum(map(len, paragraph))


def _transfer(source: Captioner, target: Captioner) -> None:
    """Start from a model's WordRNN, word by word, and the image projection that feeds it."""
    weights = target.decoder.state_dict()
    shared = [word for word in target.vocabulary.words if word in source.vocabulary.ids]
    rows, source_rows = ([m.vocabulary.ids[word] for word in shared] for m in (target, source))
    for name, tensor in source.decoder.state_dict().items():
        by_word = name.startswith(("words.embedding", "words.output"))
        if not name.startswith(("image.", "words.")):
            continue
        if tensor.shape[by_word:] != weights[name].shape[by_word:]:
            raise ModelError(
                f"To start from {source.card.name}, use its encoder, cell, embedding size "
                "and hidden size."
            )
        if by_word:
            weights[name][rows] = tensor[source_rows].cpu()
        else:
            weights[name].copy_(tensor)
