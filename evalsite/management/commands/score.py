from argparse import ArgumentParser
from typing import Any

from evalsite.management import base
from evalsite.management.scoring import command


class Command(base.Command):
    """For the list of commands and `call_command`. The command line goes round Django."""

    help = command.HELP
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        command.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> str:
        return command.run(options)
