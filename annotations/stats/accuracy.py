"""How often a metric orders two things as people do: captions of one image, or systems."""

import numpy as np

from annotations.stats.correlation import FEWEST_PAIRS
from annotations.stats.resampling import Draws, Floats, Integers, ratio, weighted_mean


def image_accuracy(
    x: Floats, y: Floats, image: Integers, weights: Floats
) -> tuple[Draws, tuple[float, float]]:
    """Pairwise accuracy with tie calibration (Deutsch, Foster and Freitag 2023).

    Scores no further apart than the threshold are a tie. It is the one that gives the sample
    the best accuracy, averaged over images, and the resamples keep it. Also returns
    the threshold, and the accuracy of calling every pair a tie.
    """
    whole = np.flatnonzero(~(np.isnan(x) | np.isnan(y)))
    whole = whole[np.argsort(image[whole], kind="stable")]
    groups = np.split(whole, np.flatnonzero(np.diff(image[whole])) + 1)
    pairs = [group[np.array(np.triu_indices(len(group), 1))] for group in groups]
    first, second = np.concatenate(pairs, axis=1)
    gap, people, image = x[first] - x[second], np.sign(y[first] - y[second]), image[first]
    why = "No image has two rated captions." if not len(gap) else "The ratings are all the same."
    if not len(gap) or np.ptp(y[whole]) == 0:
        return Draws(np.full(weights.shape[1], np.nan), len(gap), 0, why), (0.0, 0.0)

    share = 1 / np.bincount(image)[image]
    thresholds, step = np.unique(np.append(np.abs(gap), 0), return_inverse=True)
    gain_as_tie = share * ((people == 0).astype(float) - (np.sign(gap) == people))
    gains = np.bincount(step[:-1], gain_as_tie, len(thresholds)).cumsum()
    threshold = float(thresholds[gains.round(9).argmax()])

    right = np.where(np.abs(gap) <= threshold, 0, np.sign(gap)) == people
    images = np.unique(image)
    all_ties = float(share[people == 0].sum() / len(images))
    draws = weighted_mean(np.bincount(image, share * right)[images], images, weights)
    return Draws(draws.values, len(gap), len(images)), (threshold, all_ties)


def system_correlations(scores: Floats, means: Floats, weights: Floats) -> dict[str, Draws]:
    """Corpus scores (systems,) against mean ratings (images, systems; NaN where unrated).

    Resampling moves the ratings. The scores, which cover unrated images too, stay.
    """
    known = ~np.isnan(scores) & ~np.isnan(means).all(0)
    scores, rated = scores[known], ~np.isnan(means[:, known])
    people = ratio(np.nan_to_num(means[:, known]).T @ weights, rated.T @ weights).round(12)
    x, y, n = scores[:, None, None], people[:, None], len(scores)
    x_gaps, y_gaps = x - x.swapaxes(0, 1), y - y.swapaxes(0, 1)  # (systems, systems, resamples)
    x_signs, y_signs = np.sign(x_gaps), np.sign(y_gaps)

    def cosine(a: Floats, b: Floats) -> Floats:
        a, b = (v.reshape(v[..., 0].size, v.shape[-1]) for v in (a, b))
        return ratio((a * b).sum(0), np.sqrt((a**2).sum(0) * (b**2).sum(0))).clip(-1, 1)

    levels = np.minimum(len(set(scores)), 1 + (np.diff(np.sort(people, 0), axis=0) > 0).sum(0))
    same = np.where(np.isnan(y_signs), np.nan, x_signs == y_signs).sum((0, 1))
    values = {
        "pearson": cosine(x_gaps, y_gaps),
        "spearman": cosine(x_signs.sum(1), y_signs.sum(1)),  # which are the centred ranks, doubled
        "kendall_b": cosine(x_signs, y_signs),
        "kendall_c": ratio((x_signs * y_signs).sum((0, 1)) * levels, n**2 * (levels - 1.0)),
        "pairwise_accuracy": ratio(same - n, np.array(n * (n - 1.0))),
    }
    images, draws = int(rated.any(1).sum()), {}
    for name, row in values.items():
        fewest = 2 if name == "pairwise_accuracy" else FEWEST_PAIRS
        why = "The systems' scores, or their mean ratings, are all the same."
        if n < fewest:
            why = f"This needs {fewest} systems with scores, and there are {n}."
        undefined = n < fewest or np.ptp(people[:, 0]) == 0
        draws[name] = Draws(row * (np.nan if undefined else 1), n, images, why)
    return draws
