"""Features computed once, and cached by image content and encoder."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from captioning.nets.encoder import Encoder

T = TypeVar("T")


class Source(Protocol):
    """An image file that is decoded only if its features are not cached."""

    @property
    def digest(self) -> str: ...

    def picture(self) -> Image: ...


class FeatureCache:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.encoder = encoder
        self._folder = folder / f"{encoder.digest[:16]}-centre"
        self._folder.mkdir(parents=True, exist_ok=True)

    def features(
        self, sources: Sequence[Source], progress: Callable[[int], None] = lambda done: None
    ) -> Tensor:
        """(sources, values). `progress` hears how many are done, and may raise to stop."""
        rows: list[np.ndarray] = []
        for batch in batches(sources, self.encoder.batch_size):
            if new := [source for source in batch if not self._path(source).exists()]:
                computed = self.encoder([source.picture() for source in new])
                for source, row in zip(new, computed.numpy(), strict=True):
                    # Renaming is atomic, so another worker never reads half a file.
                    draft = self._folder / f"{uuid.uuid4()}.draft.npy"
                    np.save(draft, row)
                    draft.replace(self._path(source))
            rows += [np.load(self._path(source)) for source in batch]
            progress(len(rows))
        return torch.from_numpy(np.stack(rows))

    def _path(self, source: Source) -> Path:
        return self._folder / f"{source.digest}.npy"


def batches(things: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (things[start : start + size] for start in range(0, len(things), size))
