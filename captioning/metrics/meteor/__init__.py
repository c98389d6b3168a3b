"""METEOR 1.5 for English (Denkowski and Lavie 2014), with its parameters for ranking."""

import numpy as np

from captioning.metrics.arrays import Floats, Integers, Texts, batches, starts
from captioning.metrics.meteor.lexicon import function_words
from captioning.metrics.meteor.matching import Matcher
from captioning.metrics.meteor.normalising import normalise
from captioning.metrics.meteor.search import align
from captioning.metrics.metric import Batch, Measured
from captioning.metrics.overlap import paired

ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase
WORDS_A_BATCH = 2**15


def meteor(batch: Batch) -> dict[str, Measured]:
    segments = [(s.caption, s.references) for s in batch.segments]
    if batch.english:  # it would cut most other scripts into single letters
        segments = [(normalise(ours), list(map(normalise, theirs))) for ours, theirs in segments]
    texts, segment, captions, references = paired(segments)
    rows = _statistics(texts, captions, references)
    best = np.lexsort((-formula(rows), segment))[starts(np.bincount(segment))]
    return {"meteor": Measured.of(rows[best], formula)}


def _statistics(texts: Texts, captions: Integers, references: Integers) -> Floats:
    """For each pair: the weight matched in the caption and its whole weight, the same for the
    reference, the chunks, and the mean number of words matched."""
    matcher, rows = Matcher(texts), np.empty((len(captions), 6))
    is_function = np.array([word in function_words() for word in texts.vocabulary], bool)
    weight_before = np.append(0, np.where(is_function, 1 - DELTA, DELTA)[texts.words].cumsum())
    first_word = starts(texts.lengths)

    def weigh(text: Integers, start: Integers | int, length: Integers) -> Floats:
        first = first_word[text] + start
        return weight_before[first + length] - weight_before[first]

    order = np.argsort(-texts.lengths[references], kind="stable")
    for batch in batches(
        (texts.lengths[captions] + texts.lengths[references])[order] + 1, WORDS_A_BATCH
    ):
        ours, theirs = captions[order[batch]], references[order[batch]]
        our_words, their_words = texts.lengths[ours], texts.lengths[theirs]
        m = matcher.matches(ours, theirs)
        chosen, chunks = align(m, our_words, their_words)
        our_match, their_match, words = (
            np.bincount(m.pair[chosen], values[chosen], len(ours))
            for values in (
                WEIGHTS[m.matcher] * weigh(ours[m.pair], m.caption_start, m.caption_length),
                WEIGHTS[m.matcher] * weigh(theirs[m.pair], m.reference_start, m.reference_length),
                m.caption_length + m.reference_length,
            )
        )
        # A whole match is no fragment.
        chunks[(chunks == 1) & (words == our_words + their_words)] = 0
        our_whole, their_whole = weigh(ours, 0, our_words), weigh(theirs, 0, their_words)
        rows[order[batch]] = np.column_stack(
            [our_match, our_whole, their_match, their_whole, chunks, words / 2]
        )
    return rows


def formula(statistics: Floats) -> Floats:
    our_match, our_whole, their_match, their_whole, chunks, words = np.moveaxis(statistics, -1, 0)
    with np.errstate(invalid="ignore"):
        precision, recall = our_match / our_whole, their_match / their_whole
        mean = precision * recall / (ALPHA * precision + (1 - ALPHA) * recall)
        return np.nan_to_num(mean * (1 - GAMMA * (chunks / words) ** BETA))
