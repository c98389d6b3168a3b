"""Automatic metrics, in pycocoevalcap's units. Needs no Django and no torch."""

from captioning.metrics.errors import MetricError
from captioning.metrics.lengths import usual_sentences
from captioning.metrics.scoring import METRIC_NAMES, References, Scores
from captioning.metrics.tokenizer import tokenize

__all__ = ["METRIC_NAMES", "MetricError", "References", "Scores", "tokenize", "usual_sentences"]
