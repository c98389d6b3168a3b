"""The shape of a metric: statistics for each caption, from which every score follows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[str, ...]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Segment:
    caption: Tokens
    references: Sequence[Tokens]


@dataclass(frozen=True)
class Measured:
    captions: Floats
    corpus: float


class Metric(Protocol):
    def __call__(
        self, segments: Sequence[Segment], documents: Sequence[Sequence[Tokens]]
    ) -> dict[str, Measured]:
        """Scores by metric name. A document is the references of one image."""


def ngrams(tokens: Tokens, n: int) -> Counter[Tokens]:
    return Counter(tokens[start : start + n] for start in range(len(tokens) - n + 1))


def averaged(scores: Sequence[float]) -> Measured:
    """For metrics whose corpus score is the mean of their captions' scores."""
    return Measured(np.array(scores), float(np.mean(scores)))
