from collections.abc import Sequence

from captioning.formats.errors import listing
from captioning.models import Job, System


def plan_scoring(systems: Sequence[System]) -> Job | None:
    """For systems of one dataset; there is nothing to do if it has no references."""
    if not (reference_set_id := systems[0].dataset.references_id):
        return None
    parameters = {"system_ids": [s.pk for s in systems], "reference_set_id": reference_set_id}
    return Job(kind="score", title=f"Score {listing(systems)}", parameters=parameters)
