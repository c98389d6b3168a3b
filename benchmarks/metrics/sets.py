"""The sets that the metrics are measured on, written in COCO's formats."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

Row = tuple[str, Sequence[str]]  # a caption and its references
Files = tuple[Path, Path]  # captions and references


def read_sets(data: Path) -> dict[str, list[Row]]:
    """`data` holds the folders flickr8k, stanford-paragraph and coco-sample."""
    tokens = (data / "flickr8k/Flickr8k.token.txt").read_text().splitlines()
    texts = dict(line.split("\t") for line in tokens)
    flickr = _grouped((key.partition("#")[0], text) for key, text in texts.items())
    judged = (data / "flickr8k/ExpertAnnotations.txt").read_text().splitlines()
    paragraphs = _coco(data / "stanford-paragraph/para_captions_val.json")

    def system(name: str) -> list[Row]:
        rows = json.loads((data / f"stanford-paragraph/system_{name}_results.json").read_bytes())
        return [(row["caption"], paragraphs[str(row["image_id"])]) for row in rows]

    return {
        "Flickr8k-Expert": [
            (texts[key], flickr[image]) for image, key, *_ in map(str.split, judged)
        ],
        "paragraphs A": system("a"),
        "paragraphs B": system("b"),
        "500 captions": [(first, others) for first, *others in flickr.values()][:500],
        "COCO sample": _each_against_the_rest(_coco(data / "coco-sample/captions_val2017.json")),
        "Flickr8k": _each_against_the_rest(flickr),
    }


def write_set(rows: Sequence[Row], folder: Path) -> Files:
    """Each row is an image, which is how pycocoevalcap takes several captions of one."""
    captions = [{"image_id": n, "caption": caption} for n, (caption, _) in enumerate(rows)]
    references = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(len(rows))],
        "annotations": [
            {"image_id": n, "caption": text} for n, (_, texts) in enumerate(rows) for text in texts
        ],
    }
    files = folder / "captions.json", folder / "references.json"
    for path, content in zip(files, (captions, references), strict=True):
        path.write_text(json.dumps(content))
    return files


def _coco(path: Path) -> dict[str, list[str]]:
    rows = json.loads(path.read_bytes())["annotations"]
    return _grouped((str(row["image_id"]), row["caption"]) for row in rows)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for image, text in pairs:
        found.setdefault(image, []).append(text)
    return found


def _each_against_the_rest(images: dict[str, list[str]]) -> list[Row]:
    return [
        (text, texts[:n] + texts[n + 1 :])
        for texts in images.values()
        for n, text in enumerate(texts)
    ]
