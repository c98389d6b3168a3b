"""The kinds of job, which each app registers for itself."""

from dataclasses import dataclass

MODELS, QUICK = QUEUES = "models", "quick"


@dataclass(frozen=True)
class Kind:
    queue: str
    function: str  # a name, so that only the worker imports it (and torch with it)


KINDS: dict[str, Kind] = {}


def register(kind: str, queue: str, function: str) -> None:
    """The function takes a Work and the job's parameters, and returns an Outcome."""
    KINDS[kind] = Kind(queue, function)
