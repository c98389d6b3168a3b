"""The report's findings in plain sentences, written from its numbers."""

from collections.abc import Callable, Iterator
from math import inf, isclose
from statistics import fmean, mode

from annotations.report.results import Correlation, Report, select
from annotations.report.tracking import OTHER_RATERS
from annotations.report.wording import View, p_value, percent, series, written
from annotations.stats.significance import ALPHA
from captioning.formats.wording import counted

# The first two are Krippendorff's thresholds.
VERDICTS = (
    (0.8, "well"),
    (0.667, "well enough for tentative conclusions"),
    (0.4, "moderately, below the usual bar of 0.667"),
    (-inf, "poorly"),
)
LOPSIDED = 0.8
ALL_LEAKED = "every rated caption is one of its own references, and so is left out."
ON_RATERS = "which rests on these raters"


def findings(report: Report) -> dict[str, list[str]]:
    if not report.criteria:
        return {"No ratings": ["There is no finished rating to analyse, with these filters."]}
    main, errors = list(_main(report)), list(_errors(report))
    unrated = report.sections.systems and any(r.rating is None for r in report.table.work)
    return {
        **({"The comparison declared at opening": main} if main else {}),
        "Which system is better?": _by_criterion(report, _systems)
        if report.sections.system_comparisons
        else [_too_few_systems(report)],
        **({"Which errors do they make?": errors} if errors else {}),
        **({"What did the metrics save?": _by_criterion(report, _saving)} if unrated else {}),
        "Can the ratings be trusted?": _by_criterion(report, _agreement),
        "Which metric can stand in for people?": _by_criterion(report, _metrics),
        "Where do people and a metric pick different winners?": list(_inversions(report)),
    }


def _by_criterion(report: Report, say: Callable[[Report, str], Iterator[str]]) -> list[str]:
    """What holds for several criteria is said once."""
    criteria: dict[str, list[str]] = {}
    for criterion in report.criteria:
        criteria.setdefault(" ".join(say(report, criterion)), []).append(criterion)
    return [f"On {series(names)}, {text}" for text, names in criteria.items()]


def best_metric(report: Report, criterion: str) -> Correlation | None:
    rows = [
        row
        for row in select(report.sections.correlations, criterion=criterion, **vars(View()))
        if row.estimate.value is not None and not report.metric(row.metric).is_baseline
    ]
    return max(rows, key=lambda row: row.estimate.value or 0, default=None)


def _main(report: Report) -> Iterator[str]:
    for pair in report.sections.main_comparison:
        names, gap = f"{pair.better} from {pair.worse}", written(pair.estimate)
        if pair.criterion in report.table.pairwise:
            gap += " in the share of wins against each other"
        verdict = (
            f"{pair.better} beats {pair.worse} by {gap}" + f", {ON_RATERS}" * pair.rests_on_raters
            if pair.significant
            else f"the ratings cannot tell {names}: the difference is {gap}"
        )
        images = counted(pair.estimate.n, "image")
        yield f"On {pair.criterion}, {verdict} (p: {p_value(pair.p)}, tested alone, on {images})."
    if (main := report.table.main_comparison) and not report.sections.main_comparison:
        yield f"{main[1]} against {main[2]} on {main[0]} lacks ratings, with these filters."


def _errors(report: Report) -> Iterator[str]:
    rates = report.sections.error_rates
    for criterion, system in dict.fromkeys((row.criterion, row.system) for row in rates):
        rows = select(rates, criterion=criterion, system=system)
        any_error, *kinds = rows
        most = max((row.estimate.value or 0 for row in kinds), default=0)
        worst = [
            f"{row.kind.lower()}, {written(row.estimate)}"
            for row in kinds
            if most and isclose(row.estimate.value or 0, most)
        ]
        lead = "The commonest kinds, in a tie" if len(worst) > 1 else "The commonest kind"
        yield (
            f"On {criterion}, the share of {system}'s captions with an error is "
            f"{written(any_error.estimate)}." + f" {lead}: {'; '.join(worst)}." * bool(worst)
        )


def _too_few_systems(report: Report) -> str:
    rated = series(sorted({row.system for row in report.sections.systems}))
    return f"Comparing needs two systems rated on one criterion. Rated here: {rated or 'none'}."


def _systems(report: Report, criterion: str) -> Iterator[str]:
    pairs = select(report.sections.system_comparisons, criterion=criterion)
    rivals = "all the systems" if len(report.table.systems) > 2 else "each other"
    measure = f" in the share of wins against {rivals}" * (criterion in report.table.pairwise)
    wins = [
        f"{pair.better} beats {pair.worse} by {written(pair.estimate)}{measure}"
        + f", {ON_RATERS}" * pair.rests_on_raters
        for pair in pairs
        if pair.significant
    ]
    ties = [f"{p.better} from {p.worse}" for p in pairs if p.p is not None and not p.significant]
    if wins:
        yield f"{'; '.join(wins)}."
        if ties:
            yield f"The ratings cannot tell {series(ties, 'or')}."
    elif not ties:
        yield "no two systems can be compared."
    elif (most := max(pair.estimate.n for pair in pairs)) and len(ties) * 2 * 0.5**most >= ALPHA:
        yield f"no difference could reach significance with only {counted(most, 'image')}."
    else:
        yield "the ratings cannot tell any system from another."
    yield from dict.fromkeys(
        p.estimate.note if p.estimate.n else f"{p.better} and {p.worse} share no rated image."
        for p in pairs
        if p.p is None
    )


def _saving(report: Report, criterion: str) -> Iterator[str]:
    if reason := report.unsharpened.get(criterion):
        yield f"there are no sharper estimates. {reason}"
        return
    sections, parts = report.sections, []
    for noun, rows in (
        ("means", sections.sharper_systems),
        ("differences", sections.sharper_comparisons),
    ):
        if savings := [r.saving for r in rows if r.criterion == criterion and r.saving is not None]:
            parts.append(f"{percent(fmean(savings))} of the ratings for the {noun}")
    yield f"the sharper estimates saved {series(parts) or 'nothing, as the ratings never vary'}."


def _agreement(report: Report, criterion: str) -> Iterator[str]:
    rows = select(report.sections.agreement, criterion=criterion)
    estimates = {row.coefficient: row.estimate for row in rows}
    pairwise = criterion in report.table.pairwise
    alpha, ac2 = estimates["krippendorff_ordinal"], estimates["gwet_ac2"]
    if not (ratings := report.agreed_on[criterion]):
        yield "no choice is left, with these filters." if pairwise else ALL_LEAKED
        return
    if alpha.value is None:
        yield f"Krippendorff's alpha is undefined. {alpha.note}"
        if ac2.value is not None:
            yield f"Gwet's AC2 is {written(ac2)}."
        return
    verdict = next(words for least, words in VERDICTS if alpha.value >= least)
    yield (
        f"raters agree {verdict}: Krippendorff's alpha is {written(alpha)} and Gwet's AC2 "
        f"{written(ac2)}, on {counted(alpha.n, 'item')} that several rated."
    )
    if (share := ratings.count(mode(ratings)) / len(ratings)) >= LOPSIDED and alpha.value < 0.8:
        noun = "choices" if pairwise else "ratings"
        yield f"Alpha is held down because {share:.0%} of the {noun} are the same."


def _metrics(report: Report, criterion: str) -> Iterator[str]:
    sections, view = report.sections, View()
    if not (best := best_metric(report, criterion)):
        rows = select(sections.correlations, criterion=criterion, **vars(view))
        notes = [row.estimate.note for row in rows if not report.metric(row.metric).is_baseline]
        yield "no correlation can be computed."
        yield notes[0] if notes else "No metric has scores."
        return
    label, estimate = report.metric(best.metric).label, best.estimate
    if estimate.low is None:
        yield f"{label} is highest: {view}, {written(estimate)}. {estimate.note}"
        return
    if estimate.low <= 0:
        yield "no metric is shown to track people."
        yield f"The highest is {label}: {view}, {written(estimate)}."
    else:
        yield f"{label} tracks people best: {view}, {written(estimate)}."
    if contrary := [
        report.metric(row.metric).label
        for row in select(sections.correlations, criterion=criterion, **vars(view))
        if (row.estimate.high or 0) < 0 and not report.metric(row.metric).is_baseline
    ]:
        yield f"Running against people: {series(contrary)}."
    if estimate.low <= 0:
        return

    pairs = select(sections.metric_comparisons, criterion=criterion, **vars(view))
    if lost := [
        report.metric(p.better).label for p in select(pairs, worse=best.metric, significant=True)
    ]:
        yield f"It loses to {series(lost)}."
    unbeaten = [
        report.metric(pair.worse if pair.better == best.metric else pair.better)
        for pair in select(pairs, significant=False)
        if best.metric in (pair.better, pair.worse)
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
            f"It {verdict} the human baseline, the other raters' {written(people)}: on the same "
            f"ratings the difference is {written(gap)}."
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
