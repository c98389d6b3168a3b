"""What a reader should know before trusting a set of scores."""

from collections.abc import Collection
from itertools import chain
from statistics import fmean

from captioning.metrics.lengths import far_apart
from captioning.metrics.metric import Batch
from captioning.metrics.scripts import has_other_script

ENOUGH_DOCUMENTS = 100
LEAKED = "Captions that equal one of their own references, which inflates every metric"


def cautions(batch: Batch, metrics: Collection[str], unreferenced: int, leaked: int) -> list[str]:
    segments = batch.segments
    empty = "Captions that are empty or only punctuation, and score 0"
    counts = {
        "Captions left unscored because their image has no reference": unreferenced,
        empty + " (near 100 on TER)" * ("ter" in metrics): sum(not s.caption for s in segments),
        LEAKED: leaked,
    }
    warnings = [f"{label}: {count:,}." for label, count in counts.items() if count]

    texts = [s.text for s in segments]
    texts += chain.from_iterable({s.image: s.reference_texts for s in segments}.values())
    if foreign := sum(map(has_other_script, texts)):
        found = f"Captions and references with letters of a script other than Latin: {foreign:,}."
        if batch.english:
            warnings.append(
                f"{found} The tokenizer and METEOR are for English, and may drop or run together "
                "such words. Choose the Unicode tokenizer (--tokenizer unicode)."
            )
        elif "meteor" in metrics:
            warnings.append(f"{found} METEOR is for English, so it matches those only exactly.")

    words = fmean(len(s.caption) for s in segments)
    reference_words = fmean([len(tokens) for s in segments for tokens in s.references] or [words])
    if far_apart(words, reference_words):
        warnings.append(
            f"The captions average {words:.1f} words and the references {reference_words:.1f}. "
            "The metrics, CIDEr-D above all, punish that gap whatever the captions say."
        )
    if "cider_d" in metrics and len(batch.documents) < ENOUGH_DOCUMENTS:
        warnings.append(
            f"CIDEr-D weighs words by the references of only {len(batch.documents)} images, "
            "too few to compare with published scores."
        )
    return warnings
