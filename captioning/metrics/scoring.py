"""Captions and references in, scores with a signature out."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from captioning.metrics.bleu import bleu
from captioning.metrics.cider import cider_d
from captioning.metrics.errors import MetricError, Unavailable
from captioning.metrics.lengths import far_apart
from captioning.metrics.meteor import meteor
from captioning.metrics.metric import Measured, Metric, Segment
from captioning.metrics.rouge import rouge_l
from captioning.metrics.tokenizer import tokenize

# Each metric's key, its name in print, and what computes it.
REGISTRY: dict[str, tuple[str, Metric]] = {
    "bleu1": ("BLEU-1", bleu),
    "bleu2": ("BLEU-2", bleu),
    "bleu3": ("BLEU-3", bleu),
    "bleu4": ("BLEU-4", bleu),
    "meteor": ("METEOR", meteor),
    "rouge_l": ("ROUGE-L", rouge_l),
    "cider_d": ("CIDEr-D", cider_d),
}
METRIC_NAMES = {key: name for key, (name, _) in REGISTRY.items()}

VERSION = 1  # raise it with any change that moves a score
ENOUGH_DOCUMENTS = 100
LEAKED = "Captions that equal one of their own references, which inflates every metric"

Pair = tuple[str, str]  # an image and a caption


@dataclass(frozen=True)
class Scores:
    signature: str
    corpus: dict[str, float]
    captions: dict[Pair, dict[str, float]]  # then by metric
    missing: dict[str, str]  # why each absent metric is absent
    leaked: set[Pair]  # captions that are one of their own references
    warnings: list[str]


class References:
    """Each image's references, tokenized once for any number of systems."""

    def __init__(self, texts: Mapping[str, Sequence[str]]) -> None:
        self._tokens = {
            image: [tokenize(text) for text in references]
            for image, references in texts.items()
            if references
        }

    def mean_length(self, image: str) -> float | None:
        return fmean(map(len, self._tokens[image])) if image in self._tokens else None

    def documents(self, images: Iterable[str]) -> list[str]:
        """CIDEr-D's usual documents: these images, or all images when these are too few."""
        known = self._tokens.keys() & set(images)
        return sorted(known if len(known) >= ENOUGH_DOCUMENTS else self._tokens)

    def score(
        self,
        captions: Iterable[Pair],
        metrics: Collection[str] = tuple(REGISTRY),
        documents: Iterable[str] | None = None,
    ) -> Scores:
        """Score (image, caption) pairs. `documents` are the images that weigh CIDEr-D's words."""
        if unknown := sorted(set(metrics) - set(REGISTRY)):
            raise MetricError(f"No metric is called {unknown[0]!r}. Use {', '.join(REGISTRY)}.")
        captions = list(captions)
        segments = {
            (image, text): Segment(tokenize(text), self._tokens[image])
            for image, text in captions
            if image in self._tokens
        }
        if not segments:
            raise MetricError("None of the captioned images has a reference.")
        if documents is None:
            documents = self.documents(image for image, _ in segments)
        documents = sorted(self._tokens.keys() & set(documents))

        measured: dict[str, Measured] = {}
        missing: dict[str, str] = {}
        wanted = [key for key in REGISTRY if key in metrics]
        for key in wanted:
            try:
                if key not in measured:
                    measured |= REGISTRY[key][1](
                        list(segments.values()), [self._tokens[image] for image in documents]
                    )
            except Unavailable as reason:
                missing[key] = f"{METRIC_NAMES[key]} is missing: {reason}."
        found = [key for key in wanted if key in measured]

        leaked = {pair for pair, s in segments.items() if s.caption and s.caption in s.references}
        warnings = _warnings(list(segments.values()), len(captions) - len(segments), len(leaked))
        if "cider_d" in found and len(documents) < ENOUGH_DOCUMENTS:
            warnings.append(
                f"CIDEr-D weighs words by the references of only {len(documents)} images, "
                "too few to compare with published scores."
            )
        return Scores(
            signature=(
                f"tok:ptb|refs:{self._digest}|docs:{len(documents)}-{_digest(documents)}"
                f"|engine:captionjury|v:{VERSION}"
            ),
            corpus={key: measured[key].corpus for key in found},
            captions={
                pair: {key: float(measured[key].captions[row]) for key in found}
                for row, pair in enumerate(segments)
            },
            missing=missing,
            leaked=leaked,
            warnings=[*missing.values(), *warnings],
        )

    @cached_property
    def _digest(self) -> str:
        return _digest(sorted(self._tokens.items()))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def _warnings(segments: Sequence[Segment], unreferenced: int, leaked: int) -> list[str]:
    counts = {
        "Captions left unscored because their image has no reference": unreferenced,
        "Captions that are empty or only punctuation, and score 0": sum(
            not segment.caption for segment in segments
        ),
        LEAKED: leaked,
    }
    warnings = [f"{label}: {count:,}." for label, count in counts.items() if count]
    words = fmean(len(segment.caption) for segment in segments)
    reference_words = fmean(len(tokens) for segment in segments for tokens in segment.references)
    if far_apart(words, reference_words):
        warnings.append(
            f"The captions average {words:.1f} words and the references {reference_words:.1f}. "
            "The metrics, CIDEr-D above all, punish that gap whatever the captions say."
        )
    return warnings
