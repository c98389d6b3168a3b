"""BLEU-1 to 4 (Papineni et al. 2002), with the closest reference length."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from captioning.metrics.metric import Floats, Measured, Segment, Tokens, ngrams

ORDERS = (1, 2, 3, 4)
# pycocoevalcap's smoothing. Most sentence BLEU-4 scores are ranked by these constants alone.
TINY, SMALL = 1e-15, 1e-9


def bleu(segments: Sequence[Segment], documents: Sequence[Sequence[Tokens]]) -> dict[str, Measured]:
    statistics = np.array([_statistics(segment) for segment in segments], dtype=float)
    captions, corpus = _scores(statistics), _scores(statistics.sum(0, keepdims=True))
    return {f"bleu{n}": Measured(captions[:, n - 1], float(corpus[0, n - 1])) for n in ORDERS}


def _statistics(segment: Segment) -> list[int]:
    """The caption's length, the reference length, four matched counts and four totals."""
    length = len(segment.caption)
    closest = min(map(len, segment.references), key=lambda other: (abs(other - length), other))
    matched = [
        (
            ngrams(segment.caption, n) & reduce(or_, (ngrams(r, n) for r in segment.references))
        ).total()
        for n in ORDERS
    ]
    return [length, closest, *matched, *(max(0, length - n + 1) for n in ORDERS)]


def _scores(statistics: Floats) -> Floats:
    length, closest, matched, total = np.split(statistics, [1, 2, 6], axis=1)
    precision = np.cumprod((matched + TINY) / (total + SMALL), axis=1) ** np.divide(1, ORDERS)
    ratio = (length + TINY) / (closest + SMALL)
    return precision * np.exp(np.minimum(0, 1 - 1 / ratio)) * (length > 0)
