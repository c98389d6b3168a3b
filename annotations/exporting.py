"""A study's bare ratings, a few images at a time, so that memory does not grow with the study."""

import json
from collections.abc import Iterator

from annotations.models import Rating, Study
from annotations.tables import counted, entries_of, places_in_draw, rated_records, study_origin
from captioning.formats.origins import ORIGIN_COLUMNS
from captioning.formats.ratings import CHECKS
from captioning.formats.tables import stream_table

IMAGES_A_BATCH = 25
PLAIN = (
    *("image", "caption", "system", "criterion", "rating", "rater", "rating_id", "item"),
    *("seconds", "contest", "contest_side"),
)


def ratings_csv(study: Study) -> Iterator[bytes]:
    """A row for each rating that counts and each system that shares it, as `correlate` reads."""
    return stream_table(_rows(study))


def _rows(study: Study) -> Iterator[list[object]]:
    origin, first_unfinished = study_origin(study), study.first_unfinished()
    yield [*PLAIN, "error_spans", "scale", "check", *(ORIGIN_COLUMNS if origin else ())]
    checks, last = {passed: word for word, passed in CHECKS.items()}, 0
    keys = study.samples.order_by("pk").values_list("pk", flat=True)
    while samples := list(keys.filter(pk__gt=last)[:IMAGES_A_BATCH]):
        ratings = counted(Rating.objects.filter(showing__assignment__sample__in=samples))
        places = places_in_draw(study.samples.filter(pk__in=samples), first_unfinished)
        for record in rated_records(study, ratings, entries_of(study, samples, {})):
            spans = record.error_spans
            yield [
                *(getattr(record, name) for name in PLAIN),
                None if spans is None else json.dumps(spans, ensure_ascii=False),
                " ".join(f"{point:.15g}" for point in record.scale),
                checks[record.check_passed],
                *((places[record.image], origin.text) if origin else ()),
            ]
        last = samples[-1]
