"""The shape of a metric: statistics for each caption, from which every score follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from captioning.metrics.arrays import Floats, Tokens
from captioning.metrics.documents import Documents
from captioning.metrics.learned.learner import Learner
from captioning.metrics.overlap import Overlap

Formula = Callable[[Floats], Floats]  # from statistics, along the last axis, to scores


@dataclass(frozen=True)
class Segment:
    image: str
    text: str
    caption: Tokens
    references: Sequence[Tokens]
    reference_texts: Sequence[str]


@dataclass(frozen=True)
class Batch:
    """What a metric is given."""

    segments: Sequence[Segment]
    documents: Documents
    english: bool  # whether the tokens are the Penn Treebank's
    learner: Learner
    image_model: str

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap([(segment.caption, segment.references) for segment in self.segments])

    def joined(self) -> list[tuple[str, list[str]]]:
        """Each caption and its references, as the strings that other libraries take."""
        return [(" ".join(s.caption), list(map(" ".join, s.references))) for s in self.segments]


@dataclass(frozen=True)
class Measured:
    """Any set of the captions is scored by the formula on the sum of their statistics."""

    captions: Floats
    corpus: float
    statistics: Floats  # a row a caption
    formula: Formula
    model: str = ""  # the name and revision of a learned metric's network
    caution: str = ""

    @classmethod
    def of(cls, statistics: Floats, formula: Formula) -> "Measured":
        return cls(formula(statistics), float(formula(statistics.sum(0))), statistics, formula)

    @classmethod
    def averaged(cls, scores: Sequence[float] | Floats) -> "Measured":
        return cls.of(np.column_stack([scores, np.ones(len(scores))]), _mean)


def _mean(statistics: Floats) -> Floats:
    return statistics[..., 0] / statistics[..., 1]


# Gives its results by key, and may give several, or raise Unavailable.
Measure = Callable[[Batch], dict[str, Measured]]


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Measure
    optional: bool = False  # computed only on request
    lower_is_better: bool = False
    needs_references: bool = True
    learned: bool = False  # it runs a model, so it has no place on the quick queue
    factor: int = 100  # what its scores are multiplied by in print

    @property
    def heading(self) -> str:
        """For a table of scores ×100."""
        unscaled = " (not ×100)" * (self.factor != 100)
        return self.name + " (lower is better)" * self.lower_is_better + unscaled
