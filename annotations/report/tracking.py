"""Which metric can stand in for people, on one criterion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from annotations.report.columns import Columns
from annotations.report.results import (
    Correlation,
    Disagreement,
    HumanBaseline,
    MetricComparison,
    Sections,
)
from annotations.report.scores import GAP, Metric
from annotations.report.systems import known
from annotations.report.trust import BOTH_RATINGS
from annotations.stats import Draws, correlations, holm
from annotations.stats.accuracy import image_accuracy, system_correlations
from annotations.stats.agreement import NO_OVERLAP, others_mean
from annotations.stats.correlation import partial
from annotations.stats.resampling import Floats, percentiles
from annotations.stats.significance import ALPHA, bootstrap_test

ACCURACY = "pairwise_accuracy"
OTHER_RATERS = "other_raters"
DISAGREEMENTS = 3  # in each direction


class Tracking:
    """Scores are turned so that higher is better, and everything shares the same resamples."""

    def __init__(
        self, criterion: str, columns: Columns, metrics: Sequence[Metric], weights: Floats
    ) -> None:
        self.criterion, self.columns, self.metrics, self.weights = (
            criterion,
            columns,
            metrics,
            weights,
        )
        self.scores = {metric.key: metric.sign * columns.scores(metric) for metric in metrics}
        self.draws: dict[str, dict[str, dict[str, Draws]]] = {}  # by level, metric, coefficient
        self.ties: dict[str, tuple[float, float]] = {}
        for key, x in self.scores.items():
            accuracy, self.ties[key] = image_accuracy(
                x, columns.item_mean, columns.item_image, weights
            )
            found = {
                "rating": self._correlate("rating", x, columns.value),
                "caption": self._correlate("caption", x, columns.item_mean),
                "image": {ACCURACY: accuracy},
            }
            for level, draws in found.items():
                self.draws.setdefault(level, {})[key] = draws

    def add_systems(self, corpus: Mapping[str, Mapping[str, float]], means: Floats) -> None:
        self.draws["system"] = {
            metric.key: system_correlations(
                metric.sign * np.array([each.get(metric.key, np.nan) for each in corpus.values()]),
                means,
                self.weights,
            )
            for metric in self.metrics
        }

    def write(self, sections: Sections) -> None:
        sections.correlations += self._correlations()
        sections.metric_comparisons += self._comparisons()
        sections.gap_held_constant += self._gap_held_constant()
        sections.human_baseline += self._human_baseline()
        sections.disagreements += self._disagreements()

    def _correlate(self, level: str, of_items: Floats, y: Floats) -> dict[str, Draws]:
        if level == "rating":
            return correlations(of_items[self.columns.item], y, self.columns.image, self.weights)
        return correlations(of_items, y, self.columns.item_image, self.weights)

    def _correlations(self) -> Iterator[Correlation]:
        for level, by_metric in self.draws.items():
            for key, by_coefficient in by_metric.items():
                ties = self.ties[key] if level == "image" else ()
                for coefficient, draws in by_coefficient.items():
                    place = key, self.criterion, level, coefficient
                    estimate = draws.estimate()
                    yield Correlation(*place, estimate, *(() if estimate.value is None else ties))

    def _comparisons(self) -> Iterator[MetricComparison]:
        """Not at system level, where only the ratings are resampled and not the scores."""
        for level in ("rating", "caption", "image") if self.metrics else ():
            for coefficient in self.draws[level][self.metrics[0].key]:
                draws = {}
                for metric in self.metrics:
                    each = self.draws[level][metric.key][coefficient]
                    if metric.is_baseline and each.values[0] < 0:  # whichever way suits it
                        each = replace(each, values=-each.values)
                    if not np.isnan(each.values[0]):
                        draws[metric.key] = each
                ranked = sorted(draws, key=lambda key: -draws[key].values[0])
                pairs = [pair for pair in combinations(ranked, 2) if self._same_items(*pair)]
                gaps = [draws[better] - draws[worse] for better, worse in pairs]
                tests = holm(np.array([bootstrap_test(gap) for gap in gaps]))
                for (better, worse), gap, p in zip(pairs, gaps, tests, strict=True):
                    place = self.criterion, level, coefficient
                    yield MetricComparison(
                        *place, better, worse, gap.estimate(), known(p), bool(p < ALPHA)
                    )

    def _same_items(self, first: str, second: str) -> bool:
        return np.array_equal(np.isnan(self.scores[first]), np.isnan(self.scores[second]))

    def _gap_held_constant(self) -> Iterator[Correlation]:
        if GAP not in self.scores:
            return
        gap, columns = self.scores[GAP], self.columns
        equally_rated = len(set(np.bincount(columns.item))) == 1
        for key in (metric.key for metric in self.metrics if not metric.is_baseline):
            x = self.scores[key]
            with_gap = self._correlate("caption", x, gap)
            for level, y in (("caption", columns.item_mean), ("rating", columns.value)):
                if level == "rating" and not equally_rated:  # or the weights are in proportion
                    with_gap = self._correlate(level, x, gap[columns.item])
                xy, zy = self.draws[level][key], self.draws[level][GAP]
                if not self._same_items(key, GAP):
                    xy, zy = (self._correlate(level, a + 0 * b, y) for a, b in ((x, gap), (gap, x)))
                for name in ("pearson", "spearman", "kendall_b"):
                    held = partial(xy[name], with_gap[name], zy[name])
                    yield Correlation(key, self.criterion, level, name, held.estimate())

    def _human_baseline(self) -> Iterator[HumanBaseline]:
        """By tau-b and Pearson only: tau-c would punish the raters for their ties."""
        columns = self.columns
        others = others_mean(columns.value, columns.item)
        held_out = np.where(np.isnan(others), np.nan, columns.value)
        people = correlations(others, held_out, columns.image, self.weights, BOTH_RATINGS)
        if np.isnan(others).all():
            people = {
                name: replace(each, why_undefined=NO_OVERLAP) for name, each in people.items()
            }
        by_metric = self.draws.get("rating", {})
        if np.isnan(others).any():
            by_metric = {
                key: self._correlate("rating", x, held_out) for key, x in self.scores.items()
            }
        for name in ("kendall_b", "pearson"):
            yield HumanBaseline(self.criterion, name, OTHER_RATERS, people[name].estimate())
            for key, draws in by_metric.items():
                if people[name].n and draws[name].n == people[name].n:
                    gap = (draws[name] - people[name]).estimate()
                    yield HumanBaseline(self.criterion, name, key, draws[name].estimate(), gap)

    def _disagreements(self) -> Iterator[Disagreement]:
        """The items whose places in the two rankings are furthest apart, each way round."""
        for metric in self.metrics:
            scored = np.flatnonzero(~np.isnan(self.scores[metric.key]))
            x, y = self.scores[metric.key][scored], self.columns.item_mean[scored]
            if not len(scored) or np.ptp(x) == 0 or np.ptp(y) == 0:
                continue
            by_metric, by_people = percentiles(x), percentiles(y)
            for excess in (by_metric - by_people, by_people - by_metric):
                for row in np.argsort(-excess, kind="stable")[
                    : min(DISAGREEMENTS, (excess > 0).sum())
                ]:
                    item = self.columns.items[scored[row]]
                    yield Disagreement(
                        metric.key,
                        self.criterion,
                        item.image,
                        item.caption,
                        item.systems,
                        item.ratings,
                        item.scores[metric.key],
                        float(by_people[row]),
                        float(by_metric[row]),
                    )
