"""Measures that need no reference, and explain a paragraph model's scores."""

from collections.abc import Iterable, Mapping
from statistics import fmean

import numpy as np

from captioning.metrics.arrays import Texts, Tokens
from captioning.metrics.method import Method
from captioning.metrics.tokenizer import split_sentences

COUNTS = {"words": "Words", "sentences": "Sentences"}  # means over the captions
SHARES = {
    "repeated_3": "Repeated 3-grams",
    "distinct_1": "Distinct words",
    "distinct_2": "Distinct 2-grams",
    "copied": "Copied captions",
    "copied_sentences": "Copied sentences",
}
MEASURES = COUNTS | SHARES
TRAINING_SPLITS = ("train", "restval")


def described(description: Mapping[str, float]) -> dict[str, str]:
    """In print."""
    return {k: format(value, ".1f" if k in COUNTS else ".1%") for k, value in description.items()}


class Describer:
    """`training` is the captions that the systems learnt from, prepared once for all of them."""

    def __init__(self, training: Iterable[str] = (), method: Method | None = None) -> None:
        self._method, training = method or Method(), list(training)
        self._known = {self._method.tokenize(text) for text in training}
        self._known_sentences = set(self._sentences(training))

    def describe(self, captions: Iterable[str]) -> dict[str, float]:
        """A measure is absent where there is nothing to count."""
        texts = [self._method.cut(text) for text in captions]
        tokens = list(map(self._method.tokenize, texts))
        found = {
            "words": fmean(map(len, tokens)),
            "sentences": fmean(len(split_sentences(text)) for text in texts),
        }
        for n, (text, _, hashes) in enumerate(Texts.of(tokens).ngrams(3), start=1):
            grams, gram = np.unique(hashes, return_inverse=True)
            if len(hashes) and n < 3:
                found[f"distinct_{n}"] = len(grams) / len(hashes)
            elif len(hashes):
                first_uses, _ = np.unique(text * len(grams) + gram, return_counts=True)
                found["repeated_3"] = 1 - len(first_uses) / len(hashes)
        if self._known:
            found["copied"] = fmean(bool(each) and each in self._known for each in tokens)
            if sentences := self._sentences(texts):
                found["copied_sentences"] = fmean(s in self._known_sentences for s in sentences)
        return {key: found[key] for key in MEASURES if key in found}

    def _sentences(self, texts: Iterable[str]) -> list[Tokens]:
        return [self._method.tokenize(part) for text in texts for part in split_sentences(text)]
