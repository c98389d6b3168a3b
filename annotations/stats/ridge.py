"""Least squares that shrinks as far as the data ask, to nothing when the columns are useless."""

import numpy as np

from annotations.stats.resampling import Floats, Integers

PENALTIES = np.r_[np.logspace(-5, 2, 15), np.inf]  # for each row
CAUTION = 1.4  # on the degrees of freedom, without which few rows overfit (Kim and Gu 2004)


def ridge(x: Floats, y: Floats) -> Floats:
    """Slopes for centred x and y. Generalised cross-validation on these rows picks the penalty."""
    spreads, axes = np.linalg.eigh(x.T @ x)
    spreads, along = spreads.clip(0), axes.T @ (x.T @ y)
    inverse = 1 / (spreads + len(y) * PENALTIES[:, None])
    errors = y @ y - (along**2 * inverse * (2 - spreads * inverse)).sum(1)
    freedom = (len(y) - CAUTION * (spreads * inverse).sum(1)).clip(1e-9)
    return axes @ (along * inverse[np.argmin(errors.clip(1e-12) / freedom**2)])


def standard(x: Floats) -> Floats:
    """Each column (the last axis) with a mean of 0 and a spread of 1, or all 0."""
    rows = x.reshape(-1, x.shape[-1])
    return (x - rows.mean(0)) / np.where(np.ptp(rows, axis=0) > 0, rows.std(0), np.inf)


def folds(units: int, count: int, seed: int) -> Integers:
    return np.random.default_rng(seed).permutation(units) % count
