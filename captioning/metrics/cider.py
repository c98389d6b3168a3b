"""CIDEr-D (Vedantam, Zitnick and Parikh 2015), from 0 to 10."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

from captioning.metrics.errors import Unavailable
from captioning.metrics.metric import Measured, Segment, Tokens, averaged, ngrams

ORDERS = (1, 2, 3, 4)
SIGMA = 6.0


def cider_d(
    segments: Sequence[Segment], documents: Sequence[Sequence[Tokens]]
) -> dict[str, Measured]:
    if len(documents) < 2:
        raise Unavailable("it weighs words by how many images use them, and one image cannot tell")
    frequency = Counter(
        gram
        for references in documents
        for gram in {gram for tokens in references for n in ORDERS for gram in ngrams(tokens, n)}
    )
    log_documents = math.log(len(documents))

    @cache
    def vector(tokens: Tokens, n: int) -> tuple[dict[Tokens, float], float]:
        weights = {
            gram: count * (log_documents - math.log(frequency.get(gram, 1)))
            for gram, count in ngrams(tokens, n).items()
        }
        return weights, math.sqrt(sum(weight * weight for weight in weights.values()))

    def similarity(caption: Tokens, reference: Tokens, n: int) -> float:
        (ours, our_norm), (theirs, their_norm) = vector(caption, n), vector(reference, n)
        clipped = sum(
            min(w, theirs[gram]) * theirs[gram] for gram, w in ours.items() if gram in theirs
        )
        penalty = math.exp(-((len(caption) - len(reference)) ** 2) / (2 * SIGMA**2))
        return penalty * clipped / (our_norm * their_norm) if clipped else 0.0

    def score(segment: Segment) -> float:
        parts = [similarity(segment.caption, r, n) for r in segment.references for n in ORDERS]
        return 10 * sum(parts) / len(parts)

    return {"cider_d": averaged([score(segment) for segment in segments])}
