"""ROUGE-L (Lin 2004), from the best precision and the best recall over the references."""

from collections.abc import Sequence

from captioning.metrics.metric import Measured, Segment, Tokens, averaged

BETA = 1.2


def rouge_l(
    segments: Sequence[Segment], documents: Sequence[Sequence[Tokens]]
) -> dict[str, Measured]:
    return {"rouge_l": averaged([_score(segment) for segment in segments])}


def _score(segment: Segment) -> float:
    common = [(_longest_common(segment.caption, r), len(r)) for r in segment.references]
    longest = max(length for length, _ in common)
    if not longest:
        return 0.0
    precision = longest / len(segment.caption)
    recall = max(length / whole for length, whole in common if whole)
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def _longest_common(first: Tokens, second: Tokens) -> int:
    """The length of the longest common subsequence, with a row of the table in one integer."""
    places: dict[str, int] = {}
    for position, token in enumerate(first):
        places[token] = places.get(token, 0) | 1 << position
    row = ones = (1 << len(first)) - 1
    for token in second:
        matches = row & places.get(token, 0)
        row = ((row + matches) | (row - matches)) & ones
    return len(first) - row.bit_count()
