"""ROUGE-L and ROUGE-SU4 (Lin 2004)."""

from collections import Counter
from functools import lru_cache

from captioning.metrics.arrays import Tokens
from captioning.metrics.metric import Batch, Measured, Segment

BETA = 1.2
SKIP = 4  # words between the two of a skip-bigram, at most


def rouge_l(batch: Batch) -> dict[str, Measured]:
    """From the best precision and the best recall over the references, as in pycocoevalcap."""
    return {"rouge_l": Measured.averaged([_rouge_l(segment) for segment in batch.segments])}


def _rouge_l(segment: Segment) -> float:
    places: dict[str, int] = {}
    for position, token in enumerate(segment.caption):
        places[token] = places.get(token, 0) | 1 << position
    length, precision, recall = len(segment.caption), 0.0, 0.0
    for reference in segment.references:
        # The longest common subsequence, with a row of its table in one integer.
        row = ones = (1 << length) - 1
        for place in filter(None, map(places.get, reference)):
            matches = row & place
            row = ((row + matches) | (row - matches)) & ones
        if common := length - row.bit_count():
            precision = max(precision, common / length)
            recall = max(recall, common / len(reference))
    return recall and (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def rouge_su4(batch: Batch) -> dict[str, Measured]:
    """F1 over words and skip-bigrams, against the best reference."""
    scores = [max(_f1(s.caption, text) for text in s.references) for s in batch.segments]
    return {"rouge_su4": Measured.averaged(scores)}


def _f1(caption: Tokens, reference: Tokens) -> float:
    ours, theirs = _units(caption), _units(reference)
    shared = (ours & theirs).total()
    return shared and 2 * shared / (ours.total() + theirs.total())


@lru_cache(64)
def _units(tokens: Tokens) -> Counter[object]:
    units: Counter[object] = Counter(tokens)
    for step in range(1, SKIP + 2):
        units.update(zip(tokens, tokens[step:], strict=False))
    return units
