"""Every metric, by its key. A new one is a file and a line here."""

from collections.abc import Collection

from captioning.metrics.bleu import bleu
from captioning.metrics.cider import cider_d
from captioning.metrics.errors import MetricError
from captioning.metrics.learned.measures import image_text, lm_fluency, text_similarity
from captioning.metrics.meteor import meteor
from captioning.metrics.metric import Metric
from captioning.metrics.rouge import rouge_l, rouge_su4
from captioning.metrics.sacre import sentence_bleu, ter
from captioning.metrics.spice import spice

METRICS = {
    "bleu1": Metric("BLEU-1", bleu),
    "bleu2": Metric("BLEU-2", bleu),
    "bleu3": Metric("BLEU-3", bleu),
    "bleu4": Metric("BLEU-4", bleu),
    "meteor": Metric("METEOR", meteor),
    "rouge_l": Metric("ROUGE-L", rouge_l),
    "cider_d": Metric("CIDEr-D", cider_d),
    "sentence_bleu": Metric("Sentence BLEU", sentence_bleu, optional=True),
    "ter": Metric("TER", ter, optional=True, lower_is_better=True),
    "rouge_su4": Metric("ROUGE-SU4", rouge_su4, optional=True),
    "spice": Metric("SPICE", spice, optional=True),
    "image_text": Metric(
        "Image–text", image_text, optional=True, needs_references=False, learned=True
    ),
    "text_similarity": Metric("Text similarity", text_similarity, optional=True, learned=True),
    "lm_fluency": Metric(
        "LM fluency", lm_fluency, optional=True, needs_references=False, learned=True, factor=1
    ),
}
METRIC_NAMES = {key: metric.name for key, metric in METRICS.items() if not metric.optional}
OPTIONAL_NAMES = {key: metric.name for key, metric in METRICS.items() if metric.optional}
DEFAULT = "default"


def metric_keys(asked: Collection[str]) -> list[str]:
    """In the registry's order. A name does for a key, and `default` for all but the optional."""
    asked = [asked] if isinstance(asked, str) else asked
    known = {DEFAULT: list(METRIC_NAMES), "cider": ["cider_d"]}  # as papers and pycocoevalcap say
    known |= {_plain(name): [key] for key, metric in METRICS.items() for name in (key, metric.name)}
    if unknown := [name for name in asked if _plain(name) not in known]:
        raise MetricError(
            f"No metric is called {unknown[0]!r}. Use {', '.join(METRICS)} or {DEFAULT}."
        )
    return [key for key in METRICS if any(key in known[_plain(name)] for name in asked)]


def any_learned(keys: Collection[str]) -> bool:
    return any(METRICS[key].learned for key in keys)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
