"""Raters' names, taken out of what is handed on."""

import re
from dataclasses import replace

from annotations.report.results import Report


def pseudonym(number: int) -> str:
    return f"rater-{number:03}"


def under_pseudonyms(report: Report) -> Report:
    # Of equal width, so that they sort as the names did, and the same seed resamples alike.
    width = max(3, len(str(len(report.every_rater))))
    names = {name: f"rater-{n:0{width}}" for n, name in enumerate(report.every_rater, start=1)}
    if all(re.fullmatch(r"rater-\d+", name) for name in names):
        names = {name: name for name in names}
    # A rating's ID may hold its rater's name.
    ids = {
        key: str(n)
        for n, key in enumerate(dict.fromkeys(r.rating_id for r in report.table.records), start=1)
        if key
    }
    records = [
        replace(r, rater=names.get(r.rater, ""), rating_id=ids.get(r.rating_id, ""))
        for r in report.table.records
    ]
    options, sections = report.options, report.sections
    return replace(
        report,
        table=replace(report.table, records=records),
        every_rater=list(names.values()),
        options=replace(
            options,
            raters=tuple(names[name] for name in options.raters),
            excluded_raters=tuple(names[name] for name in options.excluded_raters),
        ),
        sections=replace(
            sections, raters=[replace(r, rater=names[r.rater]) for r in sections.raters]
        ),
    )
