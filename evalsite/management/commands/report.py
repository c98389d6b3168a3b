from argparse import ArgumentParser
from typing import Any

from annotations.models import Study
from annotations.reporting import current_report, study_pictures
from evalsite.management.base import by_name
from evalsite.management.reports import ReportCommand


class Command(ReportCommand):
    help = "Print or export a study's report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        super().add_arguments(parser)

    def handle(self, *args: Any, study: str, **options: Any) -> None:
        found = by_name(Study.objects.all(), study)
        self.deliver(current_report(found, self.chosen(options)), study_pictures(found), options)
