"""Automatic metrics, in pycocoevalcap's units. Needs no Django and no torch."""

from captioning.metrics.describing import Describer
from captioning.metrics.errors import MetricError
from captioning.metrics.lengths import usual_sentences
from captioning.metrics.method import Method
from captioning.metrics.registry import METRIC_NAMES
from captioning.metrics.scoring import References, Scores
from captioning.metrics.simple import score
from captioning.metrics.tokenizer import tokenize

__all__ = [
    "METRIC_NAMES",
    "Describer",
    "Method",
    "MetricError",
    "References",
    "Scores",
    "score",
    "tokenize",
    "usual_sentences",
]
