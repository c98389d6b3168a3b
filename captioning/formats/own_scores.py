"""The user's own scores for one system: a table with a row for each image."""

from collections.abc import Iterable
from pathlib import Path

from captioning.formats.errors import InputError
from captioning.formats.identifiers import ImageIndex, Named, unmatched_warnings
from captioning.formats.ratings import IMAGE_COLUMNS, Reading
from captioning.formats.tables import read_table
from captioning.formats.text import read_text


def read_own_scores(
    path: Path, images: Iterable[Named], reading: Reading
) -> tuple[dict[str, dict[str, float]], list[str]]:
    """Scores by image and then by metric, and any warnings."""
    own = {f"metric {name}": [name] for name in reading.metric_columns}
    index, unmatched = ImageIndex(images), []
    scores: dict[str, dict[str, float]] = {}
    for row in read_table(read_text(path), path, {"image": IMAGE_COLUMNS} | own, ["image", *own]):
        values = {names[0]: row.number(column) for column, names in own.items()}
        if (image := index.find(row["image"], row.place)) is None:
            unmatched.append(row["image"])
        elif image in scores:
            raise InputError(f"{row.place}: a second row for image {row['image']}")
        else:
            scores[image] = {name: value for name, value in values.items() if value is not None}
    total = len(scores) + len(unmatched)
    warnings = unmatched_warnings(path, unmatched, total, reading.skip_unmatched)
    if empty := [n for n in reading.metric_columns if all(n not in row for row in scores.values())]:
        raise InputError(f"{path.name}: the column {empty[0]} holds no score")
    return scores, warnings
