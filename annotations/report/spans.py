"""How often each system makes each kind of error."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from statistics import fmean

import numpy as np

from annotations.report.results import ErrorRate
from annotations.stats.resampling import Estimate, t_interval
from captioning.formats import RatingRecord

ANY = "Any"


def error_rates(criterion: str, by_system: Sequence[RatingRecord]) -> Iterator[ErrorRate]:
    marked: dict[str, dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for record in by_system:
        if record.error_spans is not None:
            marked[record.system][record.image].append([span[2] for span in record.error_spans])
    kinds = sorted({span[2] for record in by_system for span in record.error_spans or ()})
    for system, images in sorted(marked.items()):
        for kind in (None, *kinds):
            counts = [
                [len(marks) if kind is None else marks.count(kind) for marks in raters]
                for raters in images.values()
            ]
            share = image_mean(([count > 0 for count in each] for each in counts), most=1)
            yield ErrorRate(system, criterion, kind or ANY, share, image_mean(counts))


def image_mean(images: Iterable[Sequence[float]], most: float = inf) -> Estimate:
    """Of values that cannot be negative: over each image's raters, then over images."""
    return t_interval(np.array([fmean(each) for each in images])).within(0, most)
