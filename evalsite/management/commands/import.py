from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.planning import plan_ratings_import
from captioning.formats import Reading
from captioning.models import Dataset, Job
from captioning.planning.data import plan_dataset_import, plan_scores_import, plan_system_import
from evalsite.management import base
from evalsite.management.following import JobCommand, add_background_argument


class Command(JobCommand):
    help = "Import a dataset, a system, ratings or your own scores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        dataset = kinds.add_parser("dataset", help="Flickr8k's layout, or COCO caption JSON")
        system = kinds.add_parser("system", help="COCO results JSON")
        ratings = kinds.add_parser("ratings", help="a table of ratings, as a closed study")
        scores = kinds.add_parser("scores", help="a table of your own scores for one system")
        for each in (dataset, system, ratings, scores):
            each.add_argument("path", type=Path, metavar="PATH")
            if each is not scores:
                each.add_argument("--name", help="default: the file's or folder's")
            if each is not dataset:
                each.add_argument("--dataset", required=True)
            add_background_argument(each)
        dataset.add_argument("--images", type=Path, metavar="DIR", help="default: beside PATH")
        scores.add_argument("--system", required=True)
        base.add_skip_argument(system)
        base.add_reading_arguments(ratings)
        base.add_reading_arguments(scores, ratings=False)

    def handle(self, *args: Any, kind: str, path: Path, **options: Any) -> None:
        self.launch(_plan(kind, path, options), options["background"])


def _plan(kind: str, path: Path, options: dict[str, Any]) -> Job:
    name = options.get("name") or path.resolve().stem
    if kind == "dataset":
        return plan_dataset_import(name, path, options["images"])
    dataset = base.by_name(Dataset.objects.all(), options["dataset"])
    reading = Reading.from_choices(options)
    if kind == "system":
        return plan_system_import(dataset, name, path, reading.skip_unmatched)
    if kind == "ratings":
        return plan_ratings_import(dataset, name, path, reading)
    return plan_scores_import(base.by_name(dataset.systems.all(), options["system"]), path, reading)
