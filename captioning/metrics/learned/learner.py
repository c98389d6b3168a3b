"""What the learned metrics need beyond texts: pictures, networks and a way to tell of progress."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from captioning.metrics.arrays import Floats
from captioning.metrics.learned.cache import cached
from captioning.metrics.learned.hub import fetch, revision

if TYPE_CHECKING:
    from PIL.Image import Image

VERSION = 1  # raise it with any change that moves a cached row
IMAGE_MODEL = "google/siglip-base-patch16-224"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LANGUAGE_MODEL = "distilbert/distilgpt2"

Phase = Callable[[str, int, str], Callable[[int], None]]  # from a name, a total and its unit


class Picture(Protocol):
    """An image file, which is decoded only if its embedding is not cached."""

    @property
    def digest(self) -> str: ...

    def picture(self) -> "Image": ...


@dataclass
class Learner:
    pictures: Mapping[str, Picture] = field(default_factory=dict)  # by image
    announce: Callable[[str], None] = lambda text: print(text, file=sys.stderr)
    phase: Phase = lambda name, total, unit: lambda done: None
    _models: dict[tuple[str, str], "Model"] = field(default_factory=dict, init=False, repr=False)

    def model(self, name: str, kind: str) -> "Model":
        """`kind` names a class in `networks`."""
        if (name, kind) not in self._models:
            self._models[name, kind] = Model(name, kind, self)
        return self._models[name, kind]


class Model:
    """A network behind the cache. It is loaded only when something is not in there."""

    def __init__(self, name: str, kind: str, learner: Learner) -> None:
        self.name, self.kind, self.learner = name, kind, learner
        self.folder = fetch(name, learner.announce)
        self.label = f"{name}@{revision(self.folder)}"

    @cached_property
    def network(self) -> Any:
        from captioning.metrics.learned import networks

        device = os.environ.get("CAPTIONJURY_DEVICE", "auto")  # `score` runs without the settings
        return getattr(networks, self.kind)(self.folder, device)

    def texts(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """How many pieces each was cut into, and the sum of their rows."""
        rows = self._cached("texts", texts, lambda new: self.network.texts(new))
        return rows[:, 0], rows[:, 1:]

    def pictures(self, pictures: Sequence[Picture]) -> Floats:
        digests = [picture.digest for picture in pictures]
        files = dict(zip(digests, pictures, strict=True))
        return self._cached(
            "images", digests, lambda new: self.network.pictures([files[d].picture() for d in new])
        )

    def _cached(
        self, unit: str, keys: Sequence[str], compute: Callable[[Sequence[str]], Floats]
    ) -> Floats:
        return cached(
            f"{self.label} {self.kind} {unit} {VERSION}",
            keys,
            compute,
            lambda total: self.learner.phase(f"Running {self.name}", total, unit),
        )
