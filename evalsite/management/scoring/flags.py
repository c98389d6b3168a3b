"""How to score, on the command line."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from captioning.formats import ImageRecord
from captioning.formats.datasets import locate_pictures
from captioning.formats.files import read_bytes
from captioning.formats.text import names
from captioning.metrics import METRIC_NAMES, Method
from captioning.metrics.method import ENGINES, NATIVE, PTB, TOKENIZERS
from captioning.metrics.metric import Pictures
from captioning.metrics.registry import DEFAULT, OPTIONAL_NAMES, metric_keys


def add_metric_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--metrics",
        type=names,
        default=[DEFAULT],
        metavar="A,B",
        help=f"any of {', '.join(METRIC_NAMES)}, which together are `{DEFAULT}`, "
        f"and of {', '.join(OPTIONAL_NAMES)}",
    )
    parser.add_argument(
        "--engine", choices=ENGINES, default=NATIVE, help="pycocoevalcap needs Java, and is slow"
    )
    parser.add_argument(
        "--tokenizer", choices=list(TOKENIZERS), default=PTB, help="ptb is for English"
    )


def chosen_metrics(options: Mapping[str, Any]) -> tuple[tuple[str, ...], Method]:
    method = Method(options["tokenizer"], options["engine"], options.get("first_sentence", False))
    return tuple(metric_keys(options["metrics"] or [DEFAULT])), method


def pictures_in(folder: Path | None, images: Sequence[ImageRecord]) -> Pictures | None:
    if not folder:
        return None
    files = locate_pictures(images, folder)
    return lambda name: read_bytes(files[name]) if name in files else None
