from argparse import ArgumentParser
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from rich.progress import track

from captioning import nets
from captioning.catalogue import STARTERS, find_model
from captioning.formats import InputError
from captioning.formats.errors import listing
from captioning.formats.pictures import find_pictures, read_picture
from evalsite.management import base


class Command(base.Command):
    help = "Caption images or folders. Needs no server and no database."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument(
            "--model",
            required=True,
            metavar="NAME",
            help=f"{', '.join(STARTERS)} or a model's folder",
        )
        parser.add_argument("--sentences", type=int, metavar="N", help="write at most N")
        parser.add_argument("--json", action="store_true", help="print COCO's results format")

    def handle(
        self, *args: Any, paths: list[Path], model: str, sentences: int | None, **options: Any
    ) -> None:
        folder, files = find_model(model, STARTERS), _files(paths)
        decoding = nets.Card.read(folder).decoding
        if sentences is not None:
            decoding = replace(decoding, sentences=sentences)

        device = nets.choose_device(settings.DEVICE)
        captioner = nets.Captioner.load(folder, device)
        encoder = nets.Encoder(captioner.card.encoder, device, settings.ENCODER_FOLDER)
        captioner.check_encoder(encoder)
        captions: list[str] = []
        starts = range(0, len(files), encoder.batch_size)
        quiet = not self.console.is_terminal
        for start in track(
            starts, "Captioning", console=self.console, transient=True, disable=quiet
        ):
            pictures = [read_picture(path) for path in files[start : start + encoder.batch_size]]
            captions += captioner.caption(encoder(pictures), decoding)

        results = list(zip(_image_ids(files), captions, strict=True))
        if options["json"]:
            self.print_json([{"image_id": image, "caption": text} for image, text in results])
        else:
            self.stdout.write("\n".join(f"{image}\t{text}" for image, text in results))


def _files(paths: list[Path]) -> list[Path]:
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"{listing(absent)}: no such file or folder")
    files = [file for path in paths for file in (find_pictures(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"{listing(paths)}: no image is there")
    return list(dict.fromkeys(files))


def _image_ids(files: list[Path]) -> list[str]:
    """File names, or whole paths where two files share a name."""
    counts = Counter(file.name for file in files)
    return [file.name if counts[file.name] == 1 else file.as_posix() for file in files]
