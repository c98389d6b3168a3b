"""Tests of a difference. All are two-sided."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import special

from annotations.stats.resampling import (
    FEWEST_IMAGES,
    Draws,
    Floats,
    Integers,
    ratio,
    resample,
    tally,
)

ALPHA = 0.05
PERMUTATIONS = 2**13
BLOCK = 256
ERROR_DRAWS = 20_000


def permutation_test(differences: Floats, seed: int = 0) -> Floats:
    """A p-value for each column of paired differences, (images, pairs), by flipping signs.

    NaN is an image that the pair does not share. Up to 13 images every flip is tried.
    """
    differences = np.nan_to_num(differences)
    observed = np.abs(differences.sum(0)) - 1e-9 * np.abs(differences).sum(0)
    return (np.abs(_flipped_sums(differences, seed)) >= observed).mean(0)


def swap_test(
    first: Floats, second: Floats, formula: Callable[[Floats], Floats], seed: int = 0
) -> float:
    """The same test for scores that are a formula of summed statistics, as corpus BLEU is.

    Each system has a row of statistics an image, and the two rows of an image are swapped at
    random: approximate randomisation (Riezler and Maxwell 2005).
    """
    middle, halves = (first + second).sum(0) / 2, _flipped_sums(first - second, seed) / 2
    gaps = np.abs(formula((middle + halves).clip(0)) - formula((middle - halves).clip(0)))
    return float((gaps >= gaps[0] * (1 - 1e-9) - 1e-12).mean())


def _flipped_sums(differences: Floats, seed: int) -> Floats:
    """A row for each flip of signs. The first flips none."""
    return np.vstack([signs @ differences for signs in _signs(len(differences), seed)])


def _signs(images: int, seed: int) -> Iterator[Floats]:
    if 2**images <= PERMUTATIONS:
        yield 1.0 - 2 * (np.arange(2**images)[:, None] >> np.arange(images) & 1)
        return
    yield np.ones((1, images))
    rng = np.random.default_rng(seed)
    for _ in range(PERMUTATIONS // BLOCK):
        yield 1 - 2 * rng.integers(2, size=(BLOCK, images), dtype=np.int8).astype(float)


def holm(p: Floats) -> Floats:
    """Holm's step-down correction. A NaN is a test that was not made, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = p.copy()
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def bootstrap_test(difference: Draws) -> float:
    """Student's test on the paired bootstrap's standard error.

    Counting resamples instead could give no p small enough to survive Holm's correction.
    """
    value, images = difference.values[0], difference.images
    if np.isnan(value) or images < FEWEST_IMAGES or len(difference.resampled) < 2:
        return np.nan
    return _student(value, difference.resampled.var() * images / (images - 1), images - 1)


def raters_test(
    contribution: Floats, side: Integers, image: Integers, rater: Integers, seed: int = 0
) -> float:
    """Is the difference between two systems (side 0 and 1) more than these raters' taste?

    Each row is a rating: `contribution` is (value, weight in its system's mean). The error from
    resampling raters is added to that from resampling images, each with Student's distribution
    (the Behrens–Fisher test). With a handful of raters, Satterthwaite's shortcut passes too much.
    """
    variances, freedoms = [], []
    for cluster in (image, rater):
        members, member = np.unique(cluster, return_inverse=True)
        if (count := len(members)) < 2:
            return 1.0
        weights = resample(count, seed=seed)
        sums, sizes = (
            tally(side, member, (2, count), each) @ weights
            for each in (contribution.prod(1), contribution[:, 1])
        )
        difference = np.subtract(*ratio(sums, sizes))
        variances.append(np.nanvar(difference[1:]) * count / (count - 1))
        freedoms.append(count - 1)
    if abs(difference[0]) < 1e-12:
        return 1.0
    rng = np.random.default_rng(seed)
    errors = np.sqrt(variances) @ [rng.standard_t(each, ERROR_DRAWS) for each in freedoms]
    return float((1 + (np.abs(errors) >= abs(difference[0])).sum()) / (1 + ERROR_DRAWS))


def _student(value: float, variance: float, freedom: float) -> float:
    if abs(value) < 1e-12:
        return 1.0
    if variance < 1e-20:  # no spread at all says that the data are too few, not that it is sure
        return np.nan
    return float(2 * special.stdtr(freedom, -abs(value) / np.sqrt(variance)))
