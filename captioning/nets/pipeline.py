"""Images to captions, for any number of models and decodings at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from captioning.nets.captioner import Captioner
from captioning.nets.encoders.base import Encoder
from captioning.nets.features import Extractor, S
from captioning.nets.settings import Decoding


@dataclass(frozen=True)
class Run:
    model: Captioner
    encoders: Sequence[Encoder]
    decoding: Decoding

    def __post_init__(self) -> None:
        self.model.check_encoders(self.encoders)


def images_a_batch(device: torch.device) -> int:
    """A GPU takes about as long over a word for 512 images as for one."""
    return 64 if device.type == "cpu" else 512


def caption_images(
    runs: Sequence[Run],
    sources: Iterable[S],
    cache: Path | None = None,
    check: Callable[[], object] = lambda: None,
) -> Iterator[tuple[list[S], list[list[str]]]]:
    """Batches of images, each with every run's captions. Runs share their encoders' work."""
    extractor = Extractor((encoder for run in runs for encoder in run.encoders), cache, check)
    labels = [[encoder.label for encoder in run.encoders] for run in runs]
    for batch, features in extractor.stream(sources, images_a_batch(runs[0].model.device)):
        images = [source.digest or source.name for source in batch]
        captions = []
        for run, own in zip(runs, labels, strict=True):
            check()
            joined = torch.cat([features[label] for label in own], dim=1)
            captions.append(run.model.caption(joined, run.decoding, images))
        yield batch, captions
