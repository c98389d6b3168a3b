"""What each rater is owed."""

import re
from collections.abc import Iterator
from decimal import Decimal

from annotations.dashboard import standings
from annotations.models import Study
from captioning.formats import InputError


def payment_rows(study: Study, rate: str) -> Iterator[list[object]]:
    """Pay is for all time on task: practice, checks, surplus and excluded work too."""
    if not re.fullmatch(r"\d{1,9}([.,]\d{1,2})?", rate := rate.strip()):
        raise InputError(f"The hourly rate must be an amount such as 12.50, not {rate!r}.")
    hourly_rate = Decimal(rate.replace(",", "."))
    yield [
        *("participant", "rater", "images", "skipped", "checks", "checks_passed"),
        *("active_minutes", "pay", "excluded"),
    ]
    for each in standings(study):
        minutes = round(Decimal(each.seconds) / 60, 2)
        yield [
            *(each.rater.participant or "", each.rater.name, each.images, each.skips),
            *(each.checks, each.passed, minutes, round(minutes * hourly_rate / 60, 2)),
            each.rater.excluded,
        ]
