"""BLEU-1 to 4 (Papineni et al. 2002), with the closest reference length."""

from functools import partial

import numpy as np

from captioning.metrics.arrays import Floats, starts
from captioning.metrics.metric import Batch, Measured
from captioning.metrics.overlap import ORDERS, Overlap

# pycocoevalcap's smoothing. Most sentence BLEU-4 scores are ranked by these constants alone.
TINY, SMALL = 1e-15, 1e-9


def bleu(batch: Batch) -> dict[str, Measured]:
    statistics = _statistics(batch.overlap)
    return {f"bleu{n}": Measured.of(statistics, partial(_formula, n)) for n in ORDERS}


def _statistics(overlap: Overlap) -> Floats:
    """The caption's length, the reference length, four matched counts and four totals."""
    ours, theirs = overlap.lengths[overlap.caption], overlap.lengths[overlap.reference]
    by_closeness = np.lexsort((theirs, np.abs(theirs - ours), overlap.segment))
    closest = by_closeness[starts(np.bincount(overlap.segment))]
    length, matched = ours[closest], []
    for order in overlap.orders:
        # An n-gram counts as often as in the one reference that has it most.
        segment = overlap.segment[order.pair]
        found, place = np.unique(segment * len(order.text) + order.ours, return_inverse=True)
        most = np.zeros(len(found), np.int64)
        np.maximum.at(most, place, np.minimum(order.count[order.ours], order.count[order.theirs]))
        matched.append(np.bincount(found // len(order.text), most, len(length)))
    totals = [np.maximum(0, length - n + 1) for n in ORDERS]
    return np.column_stack([length, theirs[closest], *matched, *totals]).astype(float)


def _formula(n: int, statistics: Floats) -> Floats:
    length, closest = statistics[..., 0], statistics[..., 1]
    matched, total = statistics[..., 2 : 2 + n], statistics[..., 6 : 6 + n]
    precision = np.prod((matched + TINY) / (total + SMALL), axis=-1) ** (1 / n)
    ratio = (length + TINY) / (closest + SMALL)
    return precision * np.exp(np.minimum(0, 1 - 1 / ratio)) * (length > 0)
