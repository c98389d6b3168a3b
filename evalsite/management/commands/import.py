from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.planning import plan_ratings_import
from captioning.formats import InputError, Reading, flags
from captioning.formats.errors import Question
from captioning.formats.reading import Recognised
from captioning.importing.previews import abandon, make_preview
from captioning.models import Dataset, Job
from captioning.models.names import by_name
from captioning.planning import data
from evalsite.management.following import JobCommand, add_background_argument

KINDS = {
    "dataset": ("images and references: a file, a folder or a zip", flags.DATASET),
    "references": ("other references for a dataset", (*flags.DATASET, "skip_unmatched")),
    "system": ("the captions of one system or several", flags.SYSTEM),
    "ratings": ("a table of ratings, as a closed study", flags.RATINGS),
    "scores": ("a table of your own scores for one system", flags.SCORES),
}
SWITCHES = {
    "in_place": "make no copy of the images",
    "skip_broken": "treat a file that cannot be decoded as missing",
    "skip_missing": "leave out the images that have no file",
}


class Command(JobCommand):
    help = "Import a dataset, references, a system, ratings or your own scores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        for kind, (meaning, options) in KINDS.items():
            each = kinds.add_parser(kind, help=meaning)
            each.add_argument("path", type=Path, metavar="PATH")
            if kind in ("dataset", "system", "ratings"):
                each.add_argument("--name", help="default: the file's or folder's")
            if kind == "dataset":
                each.add_argument("--images", type=Path, metavar="DIR", help="default: beside PATH")
                for name, effect in SWITCHES.items():
                    each.add_argument(
                        f"--{name.replace('_', '-')}", action="store_true", help=effect
                    )
            else:
                each.add_argument("--dataset", required=True)
            if kind == "scores":
                each.add_argument("--system", required=True)
            each.add_argument("--preview", action="store_true", help="say what would be imported")
            add_background_argument(each)
            flags.add_flags(each, options)

    def handle(self, *args: Any, kind: str, path: Path, **options: Any) -> None:
        job = _plan(kind, path, options)
        if options["preview"]:
            self._preview(job)
        else:
            self.launch(job, options["background"])

    def _preview(self, job: Job) -> None:
        preview, look = make_preview(job)
        try:
            self._run(look)
            preview.refresh_from_db()
        finally:
            abandon(preview)
        found = preview.findings
        if found["option"]:
            raise Question(found["error"], found["option"], found["choices"])
        if found["error"]:
            raise InputError(found["error"])
        self.warn(*found["problems"])
        rows = [" | ".join(row) for row in found["examples"]]
        self.stdout.write(
            "\n".join([*Recognised(**found["recognised"]).lines(), *found["counts"], *rows])
        )


def _plan(kind: str, path: Path, options: dict[str, Any]) -> Job:
    name, reading = options.get("name") or path.resolve().stem, Reading.from_choices(options)
    if kind == "dataset":
        switches = {key: options[key] for key in SWITCHES}
        return data.plan_dataset_import(name, path, options["images"], reading, **switches)
    dataset = by_name(Dataset.objects.all(), options["dataset"])
    if kind == "references":
        return data.plan_references_import(dataset, path, reading)
    if kind == "system":
        return data.plan_system_import(dataset, options["name"] or "", path, reading)
    if kind == "ratings":
        return plan_ratings_import(dataset, name, path, reading)
    system = by_name(dataset.systems.all(), options["system"])
    return data.plan_scores_import(system, path, reading)
