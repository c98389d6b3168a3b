"""The report's tables as text, which the page, LaTeX and the terminal all print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from annotations.report.findings import best_metric
from annotations.report.results import Correlation, Report, select
from annotations.report.tracking import OTHER_RATERS
from annotations.report.wording import (
    AGREEMENTS,
    COEFFICIENTS,
    UNDEFINED,
    View,
    number,
    p_value,
    percent,
    series,
    written,
)
from annotations.stats import Estimate

ABSENT = "\N{EN DASH}"


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def _grid(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = ""
) -> Grid:
    """Estimates are written with their intervals; why any is undefined goes into the note."""
    rows = list(rows)
    reasons = {
        f"Where {UNDEFINED}: {cell.note}" if cell.value is None else cell.note: None
        for row in rows
        for cell in row
        if isinstance(cell, Estimate)
    }
    cells = [
        [
            written(cell) if isinstance(cell, Estimate) else ABSENT if cell is None else str(cell)
            for cell in row
        ]
        for row in rows
    ]
    return Grid(title, list(header), cells, " ".join(filter(None, [note, *reasons])))


def sizes(estimates: Iterable[Estimate]) -> str:
    counts = [estimate.n for estimate in estimates] or [0]
    return f"{min(counts):,}" + f" to {max(counts):,}" * (max(counts) > min(counts))


def system_means(report: Report) -> Grid:
    means = {(row.system, row.criterion): row.estimate for row in report.sections.systems}
    scores = {(row.system, row.metric, row.criterion): row for row in report.sections.system_scores}
    rows: list[list[object]] = [
        [criterion, *(means.get((system, criterion)) for system in report.table.systems)]
        for criterion in report.criteria
    ]
    for key, criterion in dict.fromkeys((key, criterion) for _, key, criterion in scores):
        metric = report.metric(key)
        found = [scores.get((system, key, criterion)) for system in report.table.systems]
        digits = 1 if metric.factor > 1 or metric.is_baseline else 3
        label = (
            metric.name
            + f", {criterion}" * bool(criterion)
            + " (lower is better)" * metric.lower_is_better
        )
        rows.append([label, *(s and number(s.value * metric.factor, digits) for s in found)])
    scaled = [metric.name for metric in report.metrics if metric.factor == 100]
    covered = sizes(Estimate(row.value, n=row.n) for row in scores.values())
    note = (
        f"Mean {'z-scores' if report.options.standardise else 'ratings'} with 95% intervals "
        f"(images: {sizes(means.values())}), and corpus scores (images: {covered}). Lengths are in "
        "words." + f" Multiplied by 100: {series(scaled)}." * bool(scaled)
    )
    return _grid(
        "Ratings and scores of each system", ["", *report.table.systems], rows * bool(scores), note
    )


def system_comparisons(report: Report) -> Grid:
    rows = [
        [
            pair.criterion,
            pair.better,
            pair.worse,
            pair.estimate,
            pair.estimate.n,
            p_value(pair.p),
            "rests on these raters"
            if pair.rests_on_raters
            else "differ"
            if pair.significant
            else "not told apart",
        ]
        for pair in report.sections.system_comparisons
    ]
    header = ["Criterion", "Higher", "Lower", "Difference", "Images", "p", "Verdict"]
    return _grid("System against system", header, rows, _tests(report, "Permutation tests"))


def _tests(report: Report, kind: str) -> str:
    if report.table.planned:
        return "Paired by image. p and the intervals allow for every look, and for the other pairs."
    return f"{kind} paired by image. p is corrected by Holm's method; the intervals are not."


def sharper_means(report: Report) -> Grid:
    found = report.sections.sharper_systems
    rows = [[r.criterion, r.system, r.plain, r.estimate, percent(r.saving)] for r in found]
    note = (
        f"Both from the ratings of the same {sizes(r.estimate for r in found)} images; the sharper "
        "one also uses the scores of the unrated. To be as precise, the plain one would need "
        "more ratings: the saving is the share of those that was spared."
    )
    header = ["Criterion", "System", "Plain", "Sharper", "Saving"]
    return _grid("Means, sharpened by the metrics", header, rows, note)


def sharper_comparisons(report: Report) -> Grid:
    rows = [
        [r.criterion, r.better, r.worse, r.plain, r.estimate, percent(r.saving), p_value(r.p)]
        for r in report.sections.sharper_comparisons
    ]
    header = ["Criterion", "Higher", "Lower", "Plain", "Sharper", "Saving", "p"]
    note = (
        f"{_tests(report, 't-tests of the sharper estimates,')} The findings use the plain tests: "
        "choose one kind before you look."
    )
    return _grid("Differences, sharpened by the metrics", header, rows, note)


def fitted_metric(report: Report) -> Grid:
    rows = [
        [
            *(r.criterion, str(View(r.level, r.coefficient)), r.estimate),
            *(report.metric(r.best_metric).label, r.gain),
        ]
        for r in report.sections.fitted_metric
    ]
    header = ["Criterion", "Coefficient", "Predicted against rated", "Best single metric", "Gain"]
    note = (
        "Each caption's value is predicted from its scores, by a fit that saw no rating of its "
        "image. Predicted values are not ratings, and enter no other table."
    )
    return _grid("The fitted metric, on held-out images", header, rows, note)


def strengths(report: Report) -> Grid:
    rows = [
        [row.criterion, row.system, row.win_rate, row.bradley_terry, f"{row.win_rate.n:,}"]
        for row in report.sections.strengths
    ]
    header = ["Criterion", "System", "Win rate", "Bradley–Terry strength", "Contests"]
    note = (
        "From the raters' choices"
        if report.sections.preferences
        else "On each image, the higher mean rating of two systems wins"
    )
    return _grid("Head to head", header, rows, f"{note}; a tie is half a win for each.")


def preferences(report: Report) -> Grid:
    pairs = report.sections.preferences
    rows = [
        [
            *(row.criterion, row.first, row.second, row.estimate),
            *(row.first_chosen, row.second_chosen, row.both, row.neither, row.identical),
        ]
        for row in pairs
    ]
    header = ["Criterion", "First", "Second", "First's share of wins", "First chosen"]
    header += ["Second chosen", "Both", "Neither", "Identical"]
    decided = sum(row.first_chosen + row.second_chosen for row in pairs)
    note = (
        "Both, neither and identical captions are half a win for each. Of the "
        f"{decided:,} with a winner, side A won {sum(row.side_a_chosen for row in pairs):,}."
    )
    return _grid("The raters' choices", header, rows, note)


def error_rates(report: Report) -> Grid:
    rows = [
        [row.criterion, row.system, row.kind, row.estimate, row.per_caption, f"{row.estimate.n:,}"]
        for row in report.sections.error_rates
    ]
    header = ["Criterion", "System", "Error", "Share of captions", "Marks a caption", "Images"]
    return _grid("Error rates", header, rows, "Over an item's raters first, then over images.")


def correlations(report: Report, view: View) -> Grid:
    return _by_metric(report, f"Metrics against people: {view}", report.sections.correlations, view)


def gap_held_constant(report: Report, view: View) -> Grid:
    title = f"With the gap in length to the references held constant: {view}"
    return _by_metric(report, title, report.sections.gap_held_constant, view)


def _by_metric(report: Report, title: str, source: list[Correlation], view: View) -> Grid:
    found = {(row.metric, row.criterion): row.estimate for row in select(source, **vars(view))}
    rows = [
        [metric.label, *(found.get((metric.key, criterion)) for criterion in report.criteria)]
        for metric in report.metrics
        if any(key == metric.key for key, _ in found)
    ]
    note = f"95% intervals; n = {sizes(found.values())}."
    chosen = select(source, **vars(view))
    if floors := {row.criterion: row.all_ties for row in chosen if row.all_ties is not None}:
        shown = ", ".join(f"{criterion} {number(floor)}" for criterion, floor in floors.items())
        note += f" Calling every pair a tie would score: {shown}."
    return _grid(title, ["Metric", *report.criteria], rows, note)


def metric_comparisons(report: Report, view: View) -> Grid:
    pairs = select(report.sections.metric_comparisons, **vars(view))

    def beaten(metric: str, criterion: str) -> str | None:
        wins = select(pairs, criterion=criterion, better=metric, significant=True)
        return ", ".join(report.metric(pair.worse).name for pair in wins) or None

    rows = [[m.name, *(beaten(m.key, c) for c in report.criteria)] for m in report.metrics if pairs]
    note = (
        "Each cell lists what that metric beats significantly, by a paired bootstrap with Holm's "
        "correction. A baseline is taken with the sign that suits it."
    )
    return _grid(f"Metric against metric: {view}", ["Metric", *report.criteria], rows, note)


def rivals(report: Report, view: View, metric: str, criterion: str) -> Grid:
    """One metric against each other."""
    rows = [
        [*(report.metric(key).name for key in (p.better, p.worse)), p.estimate, p_value(p.p)]
        for p in select(report.sections.metric_comparisons, criterion=criterion, **vars(view))
        if metric in (p.better, p.worse)
    ]
    note = "p is corrected by Holm's method over all pairs of metrics; the intervals are not."
    title = f"{report.metric(metric).name} against the other metrics, on {criterion}: {view}"
    return _grid(title, ["Higher", "Lower", "Difference", "p"], rows, note)


def human_baseline(report: Report, coefficient: str = "kendall_b") -> Grid:
    source = select(report.sections.human_baseline, coefficient=coefficient)
    found = {(row.predictor, row.criterion): row.estimate for row in source}
    labels = {OTHER_RATERS: "The other raters"} | {m.key: m.label for m in report.metrics}
    rows = [
        [labels[key], *(found.get((key, criterion)) for criterion in report.criteria)]
        for key in dict.fromkeys(key for key, _ in found)
    ]
    note = (
        "Each rating of an item that several rated is predicted by the others' mean, and by each "
        f"metric; n = {sizes(found.values())}. A metric may exceed the raters."
    )
    title = f"The human baseline: {COEFFICIENTS[coefficient]}"
    return _grid(title, ["Predictor", *report.criteria], rows, note)


def agreement(report: Report) -> Grid:
    found = {(row.criterion, row.coefficient): row.estimate for row in report.sections.agreement}
    rows = [
        [
            criterion,
            *(found[criterion, key] for key in AGREEMENTS),
            f"{found[criterion, 'gwet_ac2'].n:,}",
        ]
        for criterion in report.criteria
    ]
    return _grid("Agreement between raters", ["Criterion", *AGREEMENTS.values(), "Items"], rows)


def raters(report: Report) -> Grid:
    rows = [
        [
            row.rater,
            row.criterion,
            f"{row.ratings:,}",
            row.agreement,
            row.leniency,
            row.repeats_equal if row.repeats_equal.n else None,
            f"{row.checks_passed} of {row.checks}" if row.checks else None,
            None if row.median_seconds is None else number(row.median_seconds, 1),
        ]
        for row in sorted(report.sections.raters, key=lambda row: row.rater)
    ]
    header = [
        "Rater",
        "Criterion",
        "Ratings",
        "Agreement",
        "Leniency",
        "Repeats equal",
        "Checks passed",
        "Seconds",
    ]
    note = (
        "Agreement is Pearson's r with the others' mean, and leniency the mean gap to it. "
        "Seconds are the median for a rating."
    )
    return _grid("Each rater", header, rows, note)


def halo(report: Report) -> Grid:
    rows = [
        [row.criterion, row.other, row.estimate, f"{row.estimate.n:,}"]
        for row in select(report.sections.halo, coefficient="spearman")
    ]
    note = "Near 1, raters are not telling two criteria apart."
    return _grid(
        "The halo between criteria", ["Criterion", "With", "Spearman's rho", "Items"], rows, note
    )


def for_print(report: Report) -> list[Grid]:
    """The tables that a paper would use."""
    views = [View("rating", c) for c in ("kendall_b", "kendall_c")]
    views += [View("caption", c) for c in ("pearson", "spearman")]
    views += [View("image", "pairwise_accuracy")]
    views += [View("system", "pairwise_accuracy")] * bool(report.sections.system_comparisons)
    grids = [
        system_means(report),
        system_comparisons(report),
        sharper_means(report),
        sharper_comparisons(report),
        strengths(report),
        preferences(report),
        error_rates(report),
        *(correlations(report, view) for view in views),
        *(
            rivals(report, View(), best.metric, c)
            for c in report.criteria
            if (best := best_metric(report, c))
        ),
        gap_held_constant(report, View()),
        human_baseline(report),
        fitted_metric(report),
        agreement(report),
        halo(report),
        raters(report),
    ]
    return [grid for grid in grids if grid.rows]
