"""The metrics' scores for every caption in a table."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from annotations.report.table import Table
from captioning.formats import RatingRecord
from captioning.metrics import METRIC_NAMES, References, tokenize
from captioning.metrics.scoring import Pair

LENGTH, GAP = "length", "length_gap"
BASELINES = {LENGTH: "Length", GAP: "Length gap"}


@dataclass(frozen=True)
class Metric:
    key: str
    name: str
    lower_is_better: bool = False

    @property
    def label(self) -> str:
        """For a correlation, where such a metric is negated so that higher is always better."""
        return f"{self.name} (negated)" if self.lower_is_better else self.name

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1

    @property
    def is_baseline(self) -> bool:
        return self.key in BASELINES

    @property
    def factor(self) -> int:
        """What its scores are multiplied by in print."""
        return 100 if self.key in METRIC_NAMES else 1


@dataclass
class TableScores:
    signature: str = ""
    captions: dict[Pair, dict[str, float]] = field(default_factory=dict)
    corpus: dict[str, dict[str, float]] = field(default_factory=dict)  # by system
    leaked: set[Pair] = field(default_factory=set)
    missing: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)  # by system

    def of(self, record: RatingRecord) -> dict[str, float]:
        return self.captions.get((record.image, record.caption), {}) | record.own_scores


def captions_by_system(table: Table) -> dict[str, list[Pair]]:
    pairs = defaultdict(set)
    for record in table.work:
        pairs[record.system].add((record.image, record.caption))
    return {system: sorted(pairs[system]) for system in sorted(pairs)}


def score_captions(
    captions: Mapping[str, Sequence[Pair]],
    texts: Mapping[str, Sequence[str]],
    metrics: Collection[str] = tuple(METRIC_NAMES),
    documents: Collection[str] | None = None,
) -> TableScores:
    """Score every system with the same CIDEr-D documents: by default, the captioned images."""
    references, result = References(texts), TableScores()
    if documents is None:
        documents = references.documents(image for pairs in captions.values() for image, _ in pairs)
    for system, pairs in captions.items():
        for image, text in pairs:
            values = result.captions[image, text] = {LENGTH: len(tokenize(text))}
            if (usual := references.mean_length(image)) is not None:
                values[GAP] = round(abs(values[LENGTH] - usual), 9)
        if not any(texts.get(image) for image, _ in pairs):
            result.warnings[system] = [
                "No image has a reference, so the usual metrics are missing."
            ]
            continue
        scores = references.score(pairs, metrics, documents)
        result.signature, result.corpus[system] = scores.signature, scores.corpus
        result.warnings[system] = [w for w in scores.warnings if w not in scores.missing.values()]
        result.leaked |= scores.leaked
        result.missing |= scores.missing
        for pair, values in scores.captions.items():
            result.captions[pair] |= values
    return result


def metrics_of(table: Table, scores: TableScores) -> list[Metric]:
    found = {key for values in scores.captions.values() for key in values}
    return [
        *(Metric(key, name) for key, name in METRIC_NAMES.items() if key in found),
        *(Metric(name, name, name in table.lower_is_better) for name in table.own_metrics),
        *(Metric(key, name, key == GAP) for key, name in BASELINES.items() if key in found),
    ]
