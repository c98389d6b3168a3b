"""The choices that move a score, beyond its references and documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from captioning.metrics import coco
from captioning.metrics.arrays import Tokens
from captioning.metrics.errors import MetricError
from captioning.metrics.learned.learner import IMAGE_MODEL
from captioning.metrics.metric import Measure
from captioning.metrics.registry import METRICS
from captioning.metrics.scripts import tokenize_unicode
from captioning.metrics.sentences import split_sentences
from captioning.metrics.tokenizer import tokenize

VERSION = 3  # raise it with any change that moves a score
PTB, NATIVE = "ptb", "native"
TOKENIZERS = {PTB: tokenize, "unicode": tokenize_unicode}
ENGINES = (NATIVE, "pycocoevalcap")


@dataclass(frozen=True)
class Method:
    tokenizer: str = PTB
    engine: str = NATIVE
    first_sentence: bool = False
    image_model: str = IMAGE_MODEL  # of image_text: a hub name or a folder

    def __post_init__(self) -> None:
        for kind, known in ("tokenizer", list(TOKENIZERS)), ("engine", list(ENGINES)):
            if (chosen := getattr(self, kind)) not in known:
                raise MetricError(f"No {kind} is called {chosen!r}. Use {' or '.join(known)}.")
        if self.engine != NATIVE and self.tokenizer != PTB:
            raise MetricError(f"The {self.engine} engine has only the {PTB} tokenizer.")

    def signature(self, references: str, documents: str, models: Mapping[str, str]) -> str:
        part = "|sentences:first" * self.first_sentence
        learned = "".join(f"|{key}:{model}" for key, model in models.items())
        return (
            f"tok:{self.tokenizer}{part}|refs:{references}|docs:{documents}"
            f"|engine:{self.engine}{learned}|v:{VERSION}"
        )

    def cut(self, text: str) -> str:
        return "".join(split_sentences(text)[:1]) if self.first_sentence else text

    def tokenize(self, text: str) -> Tokens:
        """For counting words, which is not worth starting Java."""
        return TOKENIZERS[self.tokenizer](text)

    def tokenize_all(self, texts: Sequence[str]) -> list[Tokens]:
        if self.engine == NATIVE or not texts:
            return list(map(cache(TOKENIZERS[self.tokenizer]), texts))
        return coco.tokenize_all(texts)

    def measure(self, key: str) -> Measure:
        own = METRICS[key].measure
        return own if self.engine == NATIVE else coco.MEASURES.get(key, own)


def is_outdated(signature: str) -> bool:
    """Whether the metrics have changed since this signature was made."""
    return not signature.endswith(f"|v:{VERSION}")
