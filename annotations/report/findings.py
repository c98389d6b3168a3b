"""The report's findings in plain sentences, written from its numbers."""

from collections.abc import Iterator
from statistics import mode

from annotations.report.results import Correlation, Report, select
from annotations.report.tracking import OTHER_RATERS
from annotations.report.wording import View, series, written

RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's thresholds
ON_RATERS = "which rests on these raters"


def findings(report: Report) -> dict[str, list[str]]:
    if not report.criteria:
        return {"No ratings": ["There is no finished rating to analyse, with these filters."]}
    return {
        "Which system is better?": list(_systems(report)),
        "Can the ratings be trusted?": [_agreement(report, c) for c in report.criteria],
        "Which metric can stand in for people?": [
            " ".join(_metrics(report, c)) for c in report.criteria
        ],
        "Where do people and a metric pick different winners?": list(_inversions(report)),
    }


def best_metric(report: Report, criterion: str) -> Correlation | None:
    """Among the metrics that scored as many ratings as any did."""
    rows = [
        row
        for row in select(report.sections.correlations, criterion=criterion, **vars(View()))
        if row.estimate.value is not None and not report.metric(row.metric).is_baseline
    ]
    return max(rows, key=lambda row: (row.estimate.n, row.estimate.value), default=None)


def _systems(report: Report) -> Iterator[str]:
    if not report.sections.system_comparisons:
        rated = sorted({row.system for row in report.sections.systems})
        yield f"Comparing needs two rated systems, and there is {series(rated) or 'none'}" + (
            " alone." if len(rated) == 1 else "."
        )
        return
    for criterion in report.criteria:
        pairs = select(report.sections.system_comparisons, criterion=criterion)
        wins = [
            f"{pair.better} beats {pair.worse} by {written(pair.estimate)}"
            + f", {ON_RATERS}" * pair.rests_on_raters
            for pair in pairs
            if pair.significant
        ]
        ties = [
            f"{p.better} from {p.worse}" for p in pairs if p.p is not None and not p.significant
        ]
        apart = [f"{p.better} and {p.worse} share no rated image." for p in pairs if p.p is None]
        sentences = [f"On {criterion}, {'; '.join(wins)}."] if wins else []
        if ties and wins:
            sentences.append(f"The ratings cannot tell {series(ties, 'or')}.")
        elif ties:
            sentences.append(f"On {criterion}, the ratings cannot tell any system from another.")
        yield " ".join(sentences + apart) or f"On {criterion}, only one system was rated."


def _agreement(report: Report, criterion: str) -> str:
    rows = {
        row.coefficient: row.estimate
        for row in select(report.sections.agreement, criterion=criterion)
    }
    alpha, ac2 = rows["krippendorff_ordinal"], rows["gwet_ac2"]
    if alpha.value is None:
        beside = f" Gwet's AC2 is {written(ac2)}." if ac2.value is not None else ""
        return f"On {criterion}, Krippendorff's alpha is undefined. {alpha.note}{beside}"
    verdict = (
        "well"
        if alpha.value >= RELIABLE
        else "fairly well"
        if alpha.value >= TENTATIVE
        else "weakly"
    )
    sentence = (
        f"On {criterion}, raters agree {verdict}: Krippendorff's alpha is {written(alpha)} and "
        f"Gwet's AC2 {written(ac2)}, on the {alpha.n:,} items that several rated."
    )
    ratings = [rating for item in report.correlated_items(criterion) for rating in item.ratings]
    if alpha.value < TENTATIVE and (share := ratings.count(mode(ratings)) / len(ratings)) >= 0.8:
        sentence += f" Alpha is held down because {share:.0%} of the ratings are the same."
    return sentence


def _metrics(report: Report, criterion: str) -> Iterator[str]:
    sections, view = report.sections, View()
    if not (best := best_metric(report, criterion)):
        rows = select(sections.correlations, criterion=criterion, **vars(view))
        notes = [row.estimate.note for row in rows if not report.metric(row.metric).is_baseline]
        yield f"On {criterion}, no correlation can be computed."
        yield notes[0] if notes else "No metric has scores."
        return
    label, estimate = report.metric(best.metric).label, best.estimate
    if estimate.low is None or estimate.low <= 0:
        yield f"On {criterion}, no metric is shown to track people. The highest is {label}:"
    else:
        yield f"On {criterion}, {label} tracks people best:"
    yield f"{view}, {written(estimate)}."
    if estimate.low is None or estimate.low <= 0:
        return

    pairs = select(sections.metric_comparisons, criterion=criterion, **vars(view))
    unbeaten = [
        report.metric(pair.worse if pair.better == best.metric else pair.better)
        for pair in pairs
        if best.metric == pair.worse or (best.metric == pair.better and not pair.significant)
    ]
    if rivals := [metric.label for metric in unbeaten if not metric.is_baseline]:
        yield f"It cannot be told from {series(rivals, 'or')}."
    if baselines := [metric.name.lower() for metric in unbeaten if metric.is_baseline]:
        yield f"It is not shown to beat the baseline of {series(baselines, 'or')}."

    rows_by = select(sections.human_baseline, criterion=criterion, coefficient=view.coefficient)
    held_out = {row.predictor: row for row in rows_by}
    people = held_out[OTHER_RATERS].estimate
    if people.value is None:
        yield f"There is no human baseline. {people.note}"
    elif (row := held_out.get(best.metric)) and (gap := row.minus_raters):
        worse, better = gap.high is not None and gap.high < 0, gap.low is not None and gap.low > 0
        verdict = "falls short of" if worse else "exceeds" if better else "cannot be told from"
        yield (
            f"It {verdict} the human baseline: {written(row.estimate)} against the other "
            f"raters' {written(people)}."
        )


def _inversions(report: Report) -> Iterator[str]:
    grouped: dict[tuple[str, str, str, bool], list[str]] = {}
    for each in report.sections.inversions:
        key = each.criterion, each.people_prefer, each.metric_prefers, each.rests_on_raters
        grouped.setdefault(key, []).append(report.metric(each.metric).name)
    for (criterion, people, metric, on_raters), names in grouped.items():
        yield (
            f"On {criterion}, people prefer {people} to {metric}{f', {ON_RATERS}' * on_raters}, "
            f"but {series(names)} {'prefers' if len(names) == 1 else 'prefer'} {metric}."
        )
    if not any(pair.significant for pair in report.sections.system_comparisons):
        yield "People separate no two systems, so no metric can contradict them."
    elif not grouped:
        yield "Nowhere: no metric reverses a pair of systems that people separate."
