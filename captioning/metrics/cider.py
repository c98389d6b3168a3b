"""CIDEr-D (Vedantam, Zitnick and Parikh 2015), from 0 to 10."""

import numpy as np

from captioning.metrics.errors import Unavailable
from captioning.metrics.metric import Batch, Measured
from captioning.metrics.overlap import ORDERS

SIGMA = 6.0


def cider_d(batch: Batch) -> dict[str, Measured]:
    require_documents(batch)
    overlap = batch.overlap
    similarity = np.zeros(pairs := len(overlap.segment))
    for n, order in zip(ORDERS, overlap.orders, strict=True):
        weight = order.count * batch.documents.rarity(n, order.grams)[order.gram]
        norm = np.sqrt(np.bincount(order.text, weight**2, len(overlap.lengths)))
        ours, theirs = weight[order.ours], weight[order.theirs]
        clipped = np.bincount(order.pair, np.minimum(ours, theirs) * theirs, pairs)
        norms = norm[overlap.caption] * norm[overlap.reference]
        similarity += clipped / np.where(norms, norms, 1)
    gap = overlap.lengths[overlap.caption] - overlap.lengths[overlap.reference]
    similarity *= 10 / len(ORDERS) * np.exp(-(gap**2) / (2 * SIGMA**2))
    scores = np.bincount(overlap.segment, similarity) / np.bincount(overlap.segment)
    return {"cider_d": Measured.averaged(scores)}


def require_documents(batch: Batch) -> None:
    if len(batch.documents) < 2:
        raise Unavailable("it weighs words by how many images use them, and one image cannot tell")
