from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from captioning.formats import read_dataset, read_results
from captioning.metrics import METRIC_NAMES, References
from evalsite.management import base


class Command(base.Command):
    help = "Score a file of captions. Needs no server and no database."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("captions", type=Path, metavar="CAPTIONS", help="COCO results JSON")
        base.add_scoring_arguments(parser)
        base.add_skip_argument(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, captions: Path, references: Path, **options: Any) -> None:
        images = {image.name: image for image in read_dataset(references)}
        results = read_results(captions, images.values(), options["skip_unmatched"])
        texts = {name: image.references for name, image in images.items()}
        scores = References(texts).score(results.captions.items(), options["metrics"])
        warnings = results.warnings + scores.warnings
        self.warn(*warnings)
        if options["json"]:
            absent = dict.fromkeys(scores.missing)
            rows = [
                {"image": images[name].source_id or name, **values, **absent}
                for (name, _), values in scores.captions.items()
            ]
            corpus = scores.corpus | absent
            self.print_json(
                {
                    "signature": scores.signature,
                    "corpus": corpus,
                    "captions": rows,
                    "warnings": warnings,
                }
            )
        else:
            for metric, value in scores.corpus.items():
                self.stdout.write(f"{METRIC_NAMES[metric]:<8} {value * 100:6.2f}")
            self.stdout.write(f"{len(scores.captions):,} captions; scores ×100; {scores.signature}")
