from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.report.analysis import analyse
from annotations.report.scores import captions_by_system, score_captions
from annotations.report.table import Draw, Table, exported_draw
from captioning.formats import InputError, RatingRecord, Reading, flags, read_ratings
from captioning.formats.files import read_bytes
from captioning.formats.identifiers import ImageIndex
from captioning.formats.origins import ELIGIBLE, WHOLE, Origin
from captioning.formats.pictures import THUMBNAIL_SIDE, served_jpeg
from captioning.formats.text import numbered_lines, read_text
from captioning.own_metrics import check_names
from evalsite.management.reports import ReportCommand
from evalsite.management.scoring.flags import (
    add_metric_flags,
    chosen_metrics,
    in_terminal,
    pictures_in,
)


class Command(ReportCommand):
    help = "Report on a table of ratings. Needs no server and no database."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ratings", type=Path, metavar="RATINGS")
        flags.add_references_flags(parser)
        add_metric_flags(parser)
        parser.add_argument(
            "--images",
            type=Path,
            metavar="DIR",
            help="for the HTML report, and metrics that see them",
        )
        parser.add_argument(
            "--documents",
            metavar="SET",
            help="the images that weigh CIDEr-D's words: `rated`, `all`, or a file that lists them",
        )
        parser.add_argument(
            "--random-sample",
            action="store_true",
            help="the rated images were drawn at random from the file's: give sharper estimates",
        )
        flags.add_flags(parser, flags.RATINGS)
        super().add_arguments(parser)

    def handle(self, *args: Any, ratings: Path, **options: Any) -> None:
        chosen, reading = self.chosen(options), check_names(Reading.from_choices(options))
        metrics, method = chosen_metrics(options)
        images = flags.read_references(options)
        pictures = pictures_in(options["images"], images)
        records, warnings = read_ratings(ratings, images, reading)
        draw = exported_draw(records) or (_vouched(records) if options["random_sample"] else None)
        lower = tuple(reading.lower_is_better)
        table = Table(ratings.stem, records, images, lower, warnings=tuple(warnings), draw=draw)
        chosen.apply(table)  # so that a mistyped name is refused before the scoring
        documents = _documents(options["documents"], table) if options["documents"] else None
        captions, learner = captions_by_system(table), in_terminal(pictures)
        scores = score_captions(captions, table.references, metrics, documents, method, learner)

        def picture(name: str) -> bytes | None:
            file = pictures.get(name)
            return served_jpeg(read_bytes(file.path), name, THUMBNAIL_SIDE) if file else None

        self.deliver(analyse(table, scores, chosen), picture, options)


def _vouched(records: list[RatingRecord]) -> Draw:
    work = [record for record in records if record.check_passed is None]
    places = {record.image: ELIGIBLE for record in work}
    places |= {record.image: WHOLE for record in work if record.rating is not None}
    return Draw(Origin(len(places)), places)


def _documents(choice: str, table: Table) -> set[str]:
    if choice == "all":
        return set(table.references)
    if choice == "rated":
        return {record.image for record in table.rated}
    index, names = ImageIndex(table.images), set()
    for number, line in numbered_lines(read_text(Path(choice))):
        if not (name := index.find(line, place := f"{choice}, line {number}")):
            raise InputError(f"{place}: {line} matches no image")
        names.add(name)
    return names
