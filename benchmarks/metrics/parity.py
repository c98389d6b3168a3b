"""Do we give pycocoevalcap's digits? python -m benchmarks.metrics.parity DATA_FOLDER"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.metrics.programs import oracle, ours
from benchmarks.metrics.sets import Row, read_sets, write_set
from captioning.metrics import tokenize


def compare(rows: list[Row], folder: Path) -> str:
    files = write_set(rows, folder)
    found, truth = ours(files).result, oracle(files).result
    same = [
        tokenize(text) == tuple(tokens.split())
        for (caption, references), theirs in zip(rows, truth["tokens"], strict=True)
        for text, tokens in zip([caption, *references], theirs, strict=True)
    ]
    gaps = {
        key: np.abs(np.subtract([row[key] for row in found["captions"]], scores))
        for key, scores in truth["captions"].items()
    }
    meteor = gaps.pop("meteor")
    corpus = max(abs(found["corpus"][key] - value) for key, value in truth["corpus"].items())
    return (
        f"equal tokens {sum(same):,} of {len(same):,}; "
        f"METEOR within 1e-6 {(meteor <= 1e-6).sum():,} of {len(rows):,}; "
        f"largest gap in the others {np.max(list(gaps.values())):.0e}, in a corpus {corpus:.0e}"
    )


def main(data: Path) -> None:
    sets = read_sets(data)
    for name in "Flickr8k-Expert", "paragraphs A", "paragraphs B", "COCO sample":
        with TemporaryDirectory() as folder:
            print(f"{name}: {compare(sets[name], Path(folder))}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
