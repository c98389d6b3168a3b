"""Training (thesis §4.3). Each epoch is seeded alone, so a resumed run equals an unbroken one."""

import math
import random
import zipfile
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor

from captioning.metrics import References, usual_sentences
from captioning.nets.batching import BatchSize
from captioning.nets.captioner import Captioner
from captioning.nets.card import Card
from captioning.nets.corpus import Corpus, Examples, Pair, tokens_in
from captioning.nets.devices import precision, send
from captioning.nets.errors import ModelError
from captioning.nets.history import SAMPLES, Epoch, best_epoch, epochs_without_gain
from captioning.nets.schedules import learning_rate
from captioning.nets.transfer import transfer
from captioning.nets.vocabulary import END, SPECIAL, Vocabulary

WATCHED = ("bleu4", "cider_d")  # each epoch, beside the metric that chooses the best


class Trainer:
    """Iterate over `epochs()`, then take `best()`."""

    def __init__(
        self,
        card: Card,
        train: Examples,
        dev: Examples,
        device: torch.device,
        start_from: Captioner | None = None,
        mixed: bool = False,
    ) -> None:
        self._settings, self._device, self._mixed = card.training, device, mixed
        self._train, self._dev = Corpus(train, card.training), Corpus(dev, card.training)
        if min(self._train.images, self._dev.images) < 2:
            raise ModelError("Training and validation each need two images with references.")
        self._judge = References({str(n): texts for n, texts in enumerate(dev.references)})
        self._scores(["a"] * len(dev.references))  # a missing metric should not cost an epoch

        torch.manual_seed(self._settings.seed)
        self.model = self._untrained(card, usual_sentences(train.references))
        if start_from:
            transfer(start_from, self.model)
        # CIDEr-D punishes a gap in length, so write as many sentences as the references have.
        self._dev_decoding = self.model.card.decoding.at_most(usual_sentences(dev.references))
        on_cuda = device.type == "cuda"
        parameters = self.model.decoder.to(device).parameters()
        self._optimiser = torch.optim.Adam(parameters, fused=on_cuda)
        self._scaler = torch.GradScaler(device.type, enabled=mixed)
        self._at_once = BatchSize(2 * self._settings.batch_size)  # no batch is as large
        self.steps_an_epoch = self._train.steps
        self.history: list[Epoch] = []
        self._best_weights: dict[str, Tensor] = {}

    @property
    def stopped_early(self) -> bool:
        waited = epochs_without_gain(self.history, self._settings.metric)
        return 0 < self._settings.patience <= waited and len(self.history) < self._settings.epochs

    def epochs(self, progress: Callable[[int], None] = lambda step: None) -> Iterator[Epoch]:
        """Run the epochs that are left. `progress` hears each step, and may raise to stop."""
        while len(self.history) < self._settings.epochs and not self.stopped_early:
            number = len(self.history) + 1
            loss = self._run_epoch(number, progress)
            if not math.isfinite(loss):
                raise ModelError(f"The loss is {loss} in epoch {number}. Lower the learning rate.")
            captions = self.model.caption(self._dev.features, self._dev_decoding)
            rate = self._optimiser.param_groups[0]["lr"]
            epoch = Epoch(
                number, loss, rate, self._dev_loss(), self._scores(captions), captions[:SAMPLES]
            )
            self.history.append(epoch)
            if epoch is best_epoch(self.history, self._settings.metric):
                self._best_weights = deepcopy(self.model.decoder.state_dict())
            yield epoch

    def best(self) -> Captioner:
        """The model of the epoch with the best score on the dev images."""
        model = deepcopy(self.model)
        model.decoder.load_state_dict(self._best_weights)
        epoch = best_epoch(self.history, self._settings.metric)
        model.card = replace(model.card, epoch=epoch.number)
        return model

    def save_checkpoint(self, path: Path) -> None:
        draft = path.with_suffix(".draft")
        state = {
            "words": self.model.vocabulary.words,
            "weights": self.model.decoder.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
            "at_once": self._at_once.size,
            "best": self._best_weights,
            "history": [asdict(epoch) for epoch in self.history],
        }
        torch.save(state, draft)
        draft.replace(path)

    def load_checkpoint(self, path: Path) -> None:
        try:
            with zipfile.ZipFile(path) as archive:  # torch.load ignores the checksums
                if archive.testzip():
                    raise zipfile.BadZipFile
        except zipfile.BadZipFile:
            raise ModelError(
                f"The checkpoint is damaged. Delete {path} and retry, to train from the start."
            ) from None
        state = torch.load(path, map_location="cpu", weights_only=True)
        if state["words"] != self.model.vocabulary.words:
            raise ModelError("The references have changed since this training began. Start anew.")
        self.model.decoder.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:  # empty if it ran in full precision
            self._scaler.load_state_dict(state["scaler"])
        self._at_once.size, self._best_weights = state["at_once"], state["best"]
        self.history = [Epoch(**fields) for fields in state["history"]]

    def _untrained(self, card: Card, usual: int) -> Captioner:
        """With the features centred, and the output bias at the words' log frequencies."""
        paragraphs = (paragraph for some in self._train.references for paragraph in some)
        vocabulary = Vocabulary.count(paragraphs, self._settings.min_count)
        if len(vocabulary) == len(SPECIAL):
            raise ModelError(
                f"No word occurs {self._settings.min_count} times in the training references. "
                "Lower the minimum count, or train on more images."
            )
        pairs = self._train.pairs(vocabulary, random.Random(self._settings.seed))
        longest = max(len(paragraph) for _, paragraph in pairs)
        most = longest if self._settings.join_references else min(longest, usual)
        card = replace(card, decoding=card.decoding.at_most(most))

        features = self._train.features
        model = Captioner.untrained(card, vocabulary, features[:1].shape[1])
        model.decoder.image.centre_on(features[n : n + 1024] for n in range(0, len(features), 1024))
        tokens = [token for _, paragraph in pairs for words in paragraph for token in words]
        counts = torch.tensor(tokens + [END] * len(pairs)).bincount(minlength=len(vocabulary))
        model.decoder.words.output.bias.data = ((counts + 1) / counts.sum()).log()
        return model

    def _run_epoch(self, number: int, progress: Callable[[int], None]) -> float:
        """Returns the loss a token."""
        rng = random.Random(f"{self._settings.seed} {number}")
        batches = self._train.batches(self.model.vocabulary, rng)
        torch.manual_seed(rng.getrandbits(32))
        decoder = self.model.decoder.train()
        dev_losses = [epoch.dev_loss for epoch in self.history]
        total = torch.zeros((), device=self._device)
        for step, batch in enumerate(batches, start=(number - 1) * self.steps_an_epoch):
            rate = learning_rate(self._settings, step, self.steps_an_epoch, dev_losses)
            self._optimiser.param_groups[0]["lr"] = rate
            total += self._backward(batch)
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
            self._scaler.step(self._optimiser)
            self._scaler.update()
            progress(step + 1)
        return float(total) / sum(map(tokens_in, batches))

    def _backward(self, batch: list[Pair]) -> Tensor:
        """Take the gradient of the batch's mean loss, in parts if memory is short for the whole."""
        while True:
            # Batch norm needs two examples in each part.
            parts = min(math.ceil(len(batch) / self._at_once.size), len(batch) // 2)
            self._optimiser.zero_grad()
            try:
                total = torch.zeros((), device=self._device)
                for part in range(parts):
                    loss = self._loss(self._train, batch[part::parts])
                    self._scaler.scale(loss / len(batch)).backward()
                    total += loss.detach()
                return total
            except torch.OutOfMemoryError as error:
                self._at_once.halve(math.ceil(len(batch) / parts), error, least=2)

    def _loss(self, corpus: Corpus, pairs: Sequence[Pair]) -> Tensor:
        features = send(corpus.features[[image for image, _ in pairs]], self._device)
        with precision(self._device, self._mixed):
            return self.model.decoder.losses(features, [paragraph for _, paragraph in pairs]).sum()

    @torch.no_grad()
    def _dev_loss(self) -> float:
        self.model.decoder.eval()
        pairs = self._dev.pairs(self.model.vocabulary, random.Random(self._settings.seed))
        pairs.sort(key=lambda pair: tokens_in([pair]))
        size = BatchSize(min(self._at_once.size, self._settings.batch_size))
        losses = size.map(lambda some: self._loss(self._dev, pairs[some]), len(pairs))
        return float(torch.stack(losses).sum()) / tokens_in(pairs)

    def _scores(self, captions: Sequence[str]) -> dict[str, float]:
        metric = self._settings.metric
        pairs = [(str(n), text) for n, text in enumerate(captions)]
        scores = self._judge.score(pairs, {*WATCHED, metric})
        if metric in scores.missing:
            raise ModelError(f"{scores.missing[metric]} So it cannot choose the best epoch.")
        return {key: float(value) for key, value in scores.corpus.items()}
