"""The one error that bad input raises, and the wording its messages share."""

from collections.abc import Iterable, Mapping, Sequence


class InputError(ValueError):
    """The user can mend this: the message names the file, the place and the cause."""


class Question(InputError):
    """A file that can be read in several ways. A page offers the choices; a command, the flag."""

    def __init__(self, text: str, option: str, choices: Sequence[str]) -> None:
        flag = f"--{option.replace('_', '-')}"
        super().__init__(f"{text} Pass {flag}, choosing from: {listing(choices, 12)}.")
        self.text, self.option, self.choices = text, option, list(choices)


def listing(names: Iterable[object], most: int = 5) -> str:
    """Name the first few things and count the rest."""
    texts = [str(name) for name in names]
    rest = len(texts) - most
    return ", ".join(texts[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def unknown_name(noun: str, name: object, known: Iterable[object]) -> InputError:
    return InputError(f"No {noun} is called {name!r}. There are: {listing(known, 20) or 'none'}.")


def by_system(warnings: Mapping[str, Iterable[str]]) -> list[str]:
    """Each warning once, after the names of its systems unless it holds for all."""
    systems: dict[str, list[str]] = {}
    for system, texts in warnings.items():
        for text in texts:
            systems.setdefault(text, []).append(system)
    return [
        text
        if len(names) == len(warnings)
        else f"{', '.join(filter(None, names)) or 'No system'}: {text}"
        for text, names in systems.items()
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
