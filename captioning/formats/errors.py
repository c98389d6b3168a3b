"""The one error that bad input raises, and the wording its messages share."""

from collections.abc import Iterable


class InputError(ValueError):
    """The user can mend this: the message names the file, the place and the cause."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """Name the first few things and count the rest."""
    texts = [str(name) for name in names]
    rest = len(texts) - most
    return ", ".join(texts[:most]) + (f" and {rest:,} more" if rest > 0 else "")
