"""Ratings collected elsewhere: a table with a row for each, or Flickr8k's judgments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from captioning.formats import judgments
from captioning.formats.errors import InputError
from captioning.formats.identifiers import ImageIndex, unmatched_warnings
from captioning.formats.records import ImageRecord, RatingRecord
from captioning.formats.tables import NO_VALUE, NUMBER, TableRow, read_table
from captioning.formats.text import read_text

ANCHORS = ("low", "medium", "high")
UNNAMED_CRITERION = "rating"
IMAGE_COLUMNS = ["image", "image_id", "file_name", "filename"]
COLUMNS = {
    "image": IMAGE_COLUMNS,
    "caption": ["caption", "candidate", "hypothesis", "prediction"],
    "rating": ["rating", "score", "judgment"],
    "criterion": ["criterion", "aspect", "dimension"],
    "system": ["system", "model"],
    "rater": ["rater", "annotator", "rater_id", "annotator_id", "worker_id"],
    **{name: [name] for name in ("rating_id", "item", "seconds", "scale", "check")},
}
CHECKS = {"": None, "passed": True, "failed": False}


@dataclass(frozen=True)
class Reading:
    """What a table cannot say for itself."""

    order: Sequence[str] = ()  # of ratings that are words, worst first
    own_metrics: Sequence[str] = ()  # columns
    lower_is_better: Sequence[str] = ()  # more such columns
    skip_unmatched: bool = False

    @classmethod
    def from_choices(cls, choices: Mapping[str, Any]) -> Self:
        """From a form's or a command's values."""
        return cls(**{key: choices[key] for key in vars(cls()) if key in choices})

    @property
    def metric_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.own_metrics, *self.lower_is_better]))


def read_ratings(
    path: Path, images: Sequence[ImageRecord], reading: Reading = Reading()
) -> tuple[list[RatingRecord], list[str]]:
    """The rows, each matched to one of the images, and any warnings."""
    text = read_text(path)
    if judgments.recognises(text) and not reading.metric_columns:
        records = list(judgments.read(text, path, images))
    else:
        records = list(_read_table(text, path, reading))
    if all(record.rating is None for record in records):
        raise InputError(f"{path.name}: it holds no rating")

    index = ImageIndex(images)
    names = {key: index.find(key, path.name) for key in dict.fromkeys(r.image for r in records)}
    unmatched = [key for key, name in names.items() if name is None]
    warnings = unmatched_warnings(path, unmatched, len(names), reading.skip_unmatched)
    records = [replace(record, image=name) for record in records if (name := names[record.image])]
    _check_consistent(records, path)
    return records, warnings


def _read_table(text: str, path: Path, reading: Reading) -> Iterator[RatingRecord]:
    own = {f"metric {name}": [name] for name in reading.metric_columns}
    columns = {
        name: [alias for alias in aliases if alias == name or alias not in reading.metric_columns]
        for name, aliases in COLUMNS.items()
    }
    words = {word.casefold(): float(n) for n, word in enumerate(reading.order or ANCHORS, start=1)}
    points = cache(lambda scale: tuple(sorted(map(float, scale.split()))))
    spelt: dict[str, bool] = {}  # by criterion: whether its ratings are words
    for row in read_table(text, path, columns | own, ["image", "caption", "rating", *own]):
        rating, is_word = _rating(row, words)
        if rating is not None and spelt.setdefault(row["criterion"], is_word) != is_word:
            raise InputError(f"{row.place}: some ratings are words and some are numbers")
        try:
            scale = points(row["scale"]) or (tuple(words.values()) if is_word else ())
            passed = CHECKS[row["check"].lower()]
        except (ValueError, KeyError):
            expected = 'a scale such as "1 2 3", and a check that is passed, failed or empty'
            raise InputError(f"{row.place}: expected {expected}") from None
        if not row["image"]:
            raise InputError(f"{row.place}: the image is empty")
        if rating is not None and "criterion" in row.cells and not row["criterion"]:
            raise InputError(f"{row.place}: the criterion is empty")
        if rating is not None and scale and not scale[0] <= rating <= scale[-1]:
            raise InputError(f"{row.place}: the rating {rating:g} is off the scale")
        if (seconds := row.number("seconds")) is not None and seconds < 0:
            raise InputError(f"{row.place}: the seconds are negative")
        scores = {names[0]: row.number(column) for column, names in own.items()}
        yield RatingRecord(
            **{
                key: row[key]
                for key in ("image", "caption", "system", "rater", "rating_id", "item")
            },
            criterion=row["criterion"] or ("" if rating is None else UNNAMED_CRITERION),
            rating=rating,
            seconds=seconds,
            scale=scale,
            check_passed=passed,
            own_scores={name: score for name, score in scores.items() if score is not None},
        )


def _rating(row: TableRow, words: dict[str, float]) -> tuple[float | None, bool]:
    text = row["rating"].casefold()
    if text in words:
        return words[text], True
    if text not in NO_VALUE and not NUMBER.fullmatch(text) and any(map(str.isalpha, text)):
        raise InputError(
            f"{row.place}: the rating {row['rating']!r} is not a number or one of "
            f"{', '.join(words)}. Give the order of the words, worst first, as in "
            "--order bad,fair,good."
        )
    return row.number("rating"), False


def _check_consistent(records: Sequence[RatingRecord], path: Path) -> None:
    captions: dict[tuple[str, str], str] = {}
    ratings: dict[tuple[str, str], object] = {}
    for record in records:
        if record.system and record.check_passed is None:
            first = captions.setdefault((record.system, record.image), record.caption)
            if first != record.caption:
                raise InputError(
                    f"{path.name}: {record.system} has two captions for {record.image}, "
                    f"{first!r} and {record.caption!r}; a system has one"
                )
        if record.rating_id and record.rating is not None:
            rating = record.image, record.rater, record.rating
            if ratings.setdefault((record.criterion, record.rating_id), rating) != rating:
                raise InputError(
                    f"{path.name}: the rows with the rating ID {record.rating_id} differ in "
                    "image, rater or rating"
                )
