"""From a table and its scores to a report."""

from collections.abc import Callable, Iterator, Sequence

from annotations.report import trust
from annotations.report.columns import Columns, Item, gather_items, sort_out
from annotations.report.results import Report, Sections, SystemScore
from annotations.report.scores import TableScores, captions_by_system, metrics_of
from annotations.report.systems import corpus_scores, inversions, rate_systems
from annotations.report.table import Options, Table
from annotations.report.tracking import Tracking
from annotations.stats import resample
from captioning.metrics.scoring import LEAKED

FEW_IMAGES = 30


def analyse(
    whole: Table,
    scores: TableScores,
    options: Options = Options(),
    progress: Callable[[int], None] = lambda criteria_done: None,
) -> Report:
    table = options.apply(whole)
    metrics, sections = metrics_of(table, scores), Sections()
    images = {name: n for n, name in enumerate(sorted({record.image for record in table.rated}))}
    weights = resample(len(images), options.resamples, options.seed)
    items: dict[str, list[Item]] = {}
    columns: dict[str, Columns] = {}
    repeats = 0

    for done, criterion in enumerate(table.criteria, start=1):
        records = [record for record in table.rated if record.criterion == criterion]
        checks = [
            r for r in table.records if r.criterion == criterion and r.check_passed is not None
        ]
        rows = sort_out(records)
        repeats += len(rows.repeats)
        items[criterion] = gather_items(records, rows.once, scores)
        kept = [item for item in items[criterion] if options.keep_leaked or not item.leaked]
        these = columns[criterion] = Columns(kept, rows.once, images)

        corpus = corpus_scores(table, scores, criterion)
        means, summaries, comparisons = rate_systems(
            table, criterion, rows.by_system, rows.once, images, options
        )
        sections.systems += summaries
        sections.system_comparisons += comparisons
        sections.inversions += inversions(comparisons, metrics, corpus)

        scale = sorted({point for record in records for point in record.scale})
        sections.agreement += trust.agreement(criterion, these, scale, weights)
        sections.raters += trust.raters(criterion, these, rows, checks, images, weights)

        tracking = Tracking(criterion, these, metrics, weights)
        tracking.add_systems(corpus, means)
        tracking.write(sections)
        progress(done)

    sections.halo += trust.halo(columns, weights)
    sections.system_scores += _system_scores(table, scores, [metric.key for metric in metrics])
    every_item = {item.key: item for each in items.values() for item in each}
    counts = {
        "ratings": sum(len(item.ratings) for each in items.values() for item in each),
        "items": len(every_item),
        "images": len(images),
        "raters": len(table.raters),
        "systems": len(table.systems),
        "leaked_items": sum(item.leaked for item in every_item.values()),
        "repeats": repeats,
    }
    warnings = list(_warnings(table, scores, options, counts))
    return Report(
        table,
        options,
        scores,
        metrics,
        whole.systems,
        whole.raters,
        items,
        counts,
        sections,
        warnings,
    )


def _system_scores(table: Table, scores: TableScores, keys: Sequence[str]) -> Iterator[SystemScore]:
    for system, corpus in corpus_scores(table, scores).items():
        rows = [
            (record.image, scores.of(record)) for record in table.work if record.system == system
        ]
        for key in keys:
            if key in corpus:
                images = {image for image, values in rows if key in values}
                yield SystemScore(system, key, corpus[key], len(images))


def _warnings(
    table: Table, scores: TableScores, options: Options, counts: dict[str, int]
) -> Iterator[str]:
    yield from table.warnings
    yield from scores.missing.values()
    if 0 < counts["images"] < FEW_IMAGES:
        yield f"With fewer than {FEW_IMAGES} rated images, the intervals are rough."
    if leaked := counts["leaked_items"]:
        fate = "are kept in" if options.keep_leaked else "are left out of"
        yield (
            f"Rated captions that are one of their own references: {leaked:,}. They {fate} the "
            "correlations and agreement, and always count in a system's mean and corpus score."
        )
    if counts["repeats"]:
        yield (
            f"Ratings by a rater who had rated the item before: {counts['repeats']:,}. Agreement "
            "and correlations use a rater's first."
        )
    if table.raters and not all(record.rater for record in table.rated):
        yield "Some ratings name no rater, so differences are not tested against raters' tastes."

    captions = captions_by_system(table)
    if len({frozenset(image for image, _ in captions[system]) for system in table.systems}) > 1:
        yield (
            "The systems cover different images, so their means and corpus scores are not strictly "
            "comparable. Each difference uses only the images that both systems have."
        )
    by_warning: dict[str, list[str]] = {}
    for system in captions:
        for warning in scores.warnings.get(system, []):
            if system or LEAKED not in warning:
                by_warning.setdefault(warning, []).append(system)
    for warning, systems in by_warning.items():
        yield warning if len(systems) == len(captions) else f"{', '.join(systems)}: {warning}"
