"""Which system is better, and where a metric says otherwise."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import inf

import numpy as np

from annotations.report.results import Inversion, Strength, SystemComparison, SystemMean
from annotations.report.scores import Metric
from annotations.report.table import Options, Table
from annotations.stats.pairwise import bradley_terry, win_rates
from annotations.stats.resampling import Floats, Integers
from annotations.stats.significance import ALPHA
from annotations.stats.systems import Ratings, differences, mean_of, standardised
from captioning.formats import RatingRecord

MOST_POINTS = 11
BINS = 5

Results = tuple[Integers, Integers, Floats, Integers]  # two systems, the outcome and the image


def known(number: float) -> float | None:
    return None if np.isnan(number) else float(number)


def limits(records: Sequence[RatingRecord], options: Options) -> tuple[float, float]:
    """Of a mean rating. There are none unless every rating states its scale."""
    scales = {record.scale for record in records}
    if options.standardise or not scales or () in scales:
        return -inf, inf
    return min(map(min, scales)), max(map(max, scales))


def rate_systems(
    table: Table,
    criterion: str,
    records: Sequence[RatingRecord],
    once: Sequence[RatingRecord],
    images: Mapping[str, int],
    options: Options,
) -> tuple[Floats, list[SystemMean], list[SystemComparison]]:
    """The mean ratings (images, systems), each system's mean, and each pair's difference."""
    names, shape = table.systems, (len(images), len(table.systems))
    if table.draw and table.planned:  # what gets finished out of turn may be what is easy to rate
        records = [record for record in records if record.image in table.draw.whole]
    raters = {name: number for number, name in enumerate(table.raters)}

    def arrays(rows: Sequence[RatingRecord]) -> tuple[Floats, Integers]:
        rater = np.array([raters.get(row.rater, -1) for row in rows], dtype=np.intp)
        return np.array([row.rating for row in rows], dtype=float), rater

    value, rater = arrays(records)
    least, most = limits(records, options)
    ratings = Ratings(
        standardised(value, rater, *arrays(once)) if options.standardise else value,
        np.array([names.index(record.system) for record in records], dtype=np.intp),
        np.array([images[record.image] for record in records], dtype=np.intp),
        rater,
    )
    comparisons = [
        SystemComparison(
            criterion,
            names[each.better],
            names[each.worse],
            each.estimate.within(least - most, most - least),
            known(each.p),
            each.significant,
            known(each.p_raters),
            rests_on_raters=each.significant
            and bool((rater >= 0).all())
            and not each.p_raters < ALPHA,
        )
        for each in differences(ratings, shape, options.seed, table.planned)
    ]
    beaten = Counter(each.worse for each in comparisons if each.significant)
    means = ratings.means(shape)
    points = np.union1d(value, [point for record in records for point in record.scale])
    summaries = [
        SystemMean(
            names[system],
            criterion,
            mean_of(means[~np.isnan(means[:, system]), system], table.planned).within(least, most),
            rank=1 + beaten[names[system]],
            distribution=_distribution(value[ratings.system == system], points),
        )
        for system in np.unique(ratings.system)
    ]
    return means, summaries, comparisons


def _distribution(values: Floats, points: Floats) -> dict[str, int]:
    if len(points) <= MOST_POINTS:
        return {f"{point:g}": int((values == point).sum()) for point in points}
    counts, edges = np.histogram(values, BINS, (points[0], points[-1]))
    return {f"{a:g} to {b:g}": int(n) for n, a, b in zip(counts, edges, edges[1:], strict=False)}


def contests_of(means: Floats) -> Results:
    """On each image, the higher mean rating of two systems wins."""
    first, second = np.triu_indices(means.shape[1], 1)
    gaps = (means[:, first] - means[:, second]).round(10)
    image, pair = np.nonzero(~np.isnan(gaps))
    return first[pair], second[pair], (np.sign(gaps[image, pair]) + 1) / 2, image


def strengths(
    criterion: str, systems: Sequence[str], results: Results, weights: Floats
) -> Iterator[Strength]:
    first, second, outcome, image = results
    if len(image):
        met, sides = np.unique([first, second], return_inverse=True)
        contests = sides[0], sides[1], outcome, image, weights
        for n, *draws in zip(met, win_rates(*contests), bradley_terry(*contests), strict=True):
            yield Strength(systems[int(n)], criterion, *(each.estimate() for each in draws))


def inversions(
    comparisons: Sequence[SystemComparison],
    metrics: Sequence[Metric],
    corpus: Mapping[str, Mapping[str, float]],
) -> list[Inversion]:
    return [
        Inversion(metric.key, each.criterion, each.better, each.worse, each.rests_on_raters)
        for each in comparisons
        if each.significant
        for metric in metrics
        if not metric.is_baseline
        for better, worse in [
            [corpus[s].get(metric.key, np.nan) for s in (each.better, each.worse)]
        ]
        if metric.sign * (worse - better) > 0
    ]
