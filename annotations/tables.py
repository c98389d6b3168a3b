"""A study's ratings as the table that a report is made from."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from annotations.models import Criterion, Entry, Rating, Showing, Study
from annotations.report.table import Table
from annotations.report.wording import counted, series
from annotations.studies import cautions, common_images
from captioning.formats import RatingRecord
from captioning.models import Caption, CaptionScores, Scoring

EVIDENCE = {"none": "alone", "image": "with the image", "references": "with the references"}


def counted_ratings(study: Study) -> QuerySet[Rating]:
    """Only finished assignments that hold a slot count, so each item has just its raters."""
    return Rating.objects.filter(
        criterion__study=study,
        showing__assignment__finished=True,
        showing__assignment__slot__isnull=False,
    ).exclude(showing__purpose=Showing.Purpose.PRACTICE)


def own_scorings(study: Study) -> QuerySet[Scoring]:
    return Scoring.objects.filter(system__studies=study, reference_set=None).order_by("pk")


def study_table(study: Study) -> Table:
    finished, asked = study.progress()
    unfinished = (
        f"The study is unfinished: {finished:,} of its {asked:,} assignments so far. Only finished "
        "ones count."
    )
    lower = [name for scoring in own_scorings(study) for name in scoring.lower_is_better]
    return Table(
        study.name,
        list(_records(study)),
        study.dataset.records(study.reference_set),
        lower_is_better=(*study.lower_is_better, *lower),
        design=_design(study) if study.raters_an_item else Table.design,
        warnings=(*[unfinished] * (finished < asked), *cautions(study)),
    )


def _records(study: Study) -> Iterator[RatingRecord]:
    attached: dict[int | None, dict[str, float]] = defaultdict(dict)
    scores = CaptionScores.objects.filter(scoring__in=own_scorings(study)).order_by("scoring")
    for caption_id, values in scores.values_list("caption", "values"):
        attached[caption_id] |= values

    entries = defaultdict(list)
    of_study = Entry.objects.filter(item__sample__study=study)
    for entry in of_study.select_related("item__sample__image"):
        item = entry.item
        entries[item.pk].append(
            {
                "image": item.sample.image.name,
                "caption": entry.text,
                "system": entry.system,
                "item": item.source_id if study.design == Study.Design.IMPORTED else str(item.pk),
                "own_scores": entry.own_scores | attached[entry.caption_id],
            }
        )

    criteria = {c.pk: (c.name, tuple(c.points)) for c in study.criteria.all()}
    ratings = counted_ratings(study).order_by("criterion", "pk")
    fields = "showing__item", "showing__assignment__rater__name", "showing__passed"
    for pk, criterion, value, seconds, item_id, rater, passed in ratings.values_list(
        "pk", "criterion", "value", "seconds", *fields
    ):
        name, scale = criteria[criterion]
        for caption in entries[item_id]:
            yield RatingRecord(
                **caption,
                criterion=name,
                rating=value,
                rater=rater or "",
                rating_id=str(pk),
                seconds=seconds,
                scale=scale,
                check_passed=passed,
            )

    # Unrated captions count too: toward corpus scores, and as CIDEr-D's documents.
    if systems := list(study.systems.all()):
        covered = common_images(systems)
        rows = Caption.objects.filter(system__in=systems).order_by("image", "system")
        for pk, image_id, *texts in rows.values_list(
            "pk", "image", "image__name", "text", "system__name"
        ):
            if image_id in covered:
                yield RatingRecord(texts[0], texts[1], texts[2], own_scores=attached[pk])
    else:
        for item_id, criterion_name in of_study.filter(item__showings=None).values_list(
            "item", "item__scored_for"
        ):
            yield RatingRecord(**entries[item_id][0], criterion=criterion_name)


def _design(study: Study) -> str:
    stages: dict[str, list[Criterion]] = defaultdict(list)
    for criterion in study.criteria.all():
        stages[criterion.evidence].append(criterion)
    steps = [f"{EVIDENCE[key]} ({series([c.name for c in each])})" for key, each in stages.items()]
    points = series(sorted({str(len(c.scale)) for each in stages.values() for c in each}), "or")
    return (
        f"From {study.dataset}, {counted(study.images, 'image')} were drawn at random (seed "
        f"{study.seed}), each for {counted(study.raters_an_item or 0, 'rater')}. Blind to the "
        "systems, a rater saw an image's captions together, in one normalised style and in "
        f"shuffled order, and rated them on {points}-point scales by staged reveal: "
        f"{', then '.join(steps)}. Each stage was locked before the next was shown. "
        f"{study.dataset.note}"
    ).strip()
