class MetricError(ValueError):
    """The captions cannot be scored as asked; the message says why."""


class Unavailable(Exception):
    """One metric cannot be computed; the others still are."""
