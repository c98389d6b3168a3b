"""The three learned metrics."""

import re
from dataclasses import replace

import numpy as np

from captioning.metrics.arrays import Floats
from captioning.metrics.errors import Unavailable
from captioning.metrics.learned.learner import LANGUAGE_MODEL, TEXT_MODEL, Model
from captioning.metrics.metric import Batch, Measured

GUESSING = -np.log(50_257)  # the log-likelihood of a guess among the language model's tokens
DOWNLOADS = {"image_text": 816, "text_similarity": 92, "lm_fluency": 356}  # MB, for pages to tell


def image_text(batch: Batch) -> dict[str, Measured]:
    """The cosine between the image and each sentence of its caption, averaged."""
    files, images = batch.learner.pictures, [s.image for s in batch.segments]
    if lacking := sorted({image for image in images if image not in files}):
        raise Unavailable(
            f"it needs every image's file, and lacks {len(lacking):,}, such as {lacking[0]}"
            + ". On the command line, give --images" * (not files)
        )
    model = batch.learner.model(batch.image_model, "ImageText")
    pieces, sums = model.texts([s.text for s in batch.segments])
    cosines = (sums * model.pictures([files[image] for image in images])).sum(1) / pieces
    return _measured("image_text", cosines * _worded(batch), model, pieces)


def text_similarity(batch: Batch) -> dict[str, Measured]:
    """The cosine between the caption and each reference, averaged."""
    model = batch.learner.model(TEXT_MODEL, "SentenceEncoder")
    texts = list({text for s in batch.segments for text in (s.text, *s.reference_texts)})
    pieces, sums = model.texts(texts)
    vector = dict(zip(texts, sums / np.linalg.norm(sums, axis=1, keepdims=True), strict=True))
    cosines = [
        np.mean([vector[s.text] @ vector[text] for text in s.reference_texts])
        for s in batch.segments
    ]
    return _measured("text_similarity", np.array(cosines) * _worded(batch), model, pieces)


def lm_fluency(batch: Batch) -> dict[str, Measured]:
    """The log-likelihood a token, in nats. An empty caption gets that of guessing."""
    model = batch.learner.model(LANGUAGE_MODEL, "LanguageModel")
    pieces, sums = model.texts([as_written(s.text) for s in batch.segments])
    scores = np.where(_worded(batch), sums[:, 0] / sums[:, 1].clip(1), GUESSING)
    return _measured("lm_fluency", scores, model, pieces)


def as_written(text: str) -> str:
    """Cased and spaced one way, or a system would be judged by its habits of output."""
    text = re.sub(r" (?=[.,;:!?]|'s\b|n't\b)", "", " ".join(text.lower().split()))
    text = re.sub(r"(^|[.!?] )\w", lambda start: start[0].upper(), text)
    return text + "." * text[-1:].isalnum()


def _worded(batch: Batch) -> Floats:
    return np.array([any(map(str.isalnum, s.text)) for s in batch.segments], float)


def _measured(key: str, scores: Floats, model: Model, pieces: Floats) -> dict[str, Measured]:
    split = int((pieces > 1).sum())
    caution = f"Texts that {key} took sentence by sentence: {split:,}." * bool(split)
    return {key: replace(Measured.averaged(scores), model=model.label, caution=caution)}
