"""Smoothed sentence BLEU and TER, by sacreBLEU on our tokens. It is imported only on request."""

import numpy as np

from captioning.metrics.arrays import Floats
from captioning.metrics.metric import Batch, Measured


def sentence_bleu(batch: Batch) -> dict[str, Measured]:
    """With exponential smoothing (Chen and Cherry 2014, method 3). The corpus gets the mean."""
    from sacrebleu.metrics import BLEU

    metric = BLEU(tokenize="none", effective_order=True)
    scores = [metric.sentence_score(*texts).score / 100 for texts in batch.joined()]
    return {"sentence_bleu": Measured.averaged(scores)}


def ter(batch: Batch) -> dict[str, Measured]:
    """Edits for each word of the references (Snover et al. 2006)."""
    from sacrebleu.metrics import TER

    metric = TER()
    scores = [metric.sentence_score(*texts) for texts in batch.joined()]
    statistics = np.array([(score.num_edits, score.ref_length) for score in scores], float)
    return {"ter": Measured.of(statistics, _edit_rate)}


def _edit_rate(statistics: Floats) -> Floats:
    edits, words = statistics[..., 0], statistics[..., 1]
    return np.where(words > 0, edits / np.where(words > 0, words, 1), edits > 0)
