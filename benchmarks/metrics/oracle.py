"""pycocoevalcap as its users run it, but for SPICE: oracle.py CAPTIONS REFERENCES."""

import json
import sys
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer


def tokenized(rows: list[dict]) -> dict[int, list[str]]:
    by_image: dict[int, list[dict]] = {}
    for row in rows:
        by_image.setdefault(row["image_id"], []).append(row)
    return PTBTokenizer().tokenize(by_image)


def main(captions_file: str, references_file: str) -> None:
    captions = tokenized(json.loads(Path(captions_file).read_bytes()))
    references = tokenized(json.loads(Path(references_file).read_bytes())["annotations"])
    bleu = zip(*Bleu(4).compute_score(references, captions, verbose=0), strict=True)
    scores = {f"bleu{n}": each for n, each in enumerate(bleu, start=1)}
    for key, metric in {"meteor": Meteor, "rouge_l": Rouge, "cider_d": Cider}.items():
        scores[key] = metric().compute_score(references, captions)
    result = {
        "corpus": {key: corpus for key, (corpus, _) in scores.items()},
        "captions": {key: list(each) for key, (_, each) in scores.items()},
        "tokens": [captions[image] + references[image] for image in captions],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
