from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from annotations.invitations import invite
from annotations.models import Study
from annotations.studies import close_study, create_study, design_warnings, open_study
from captioning.models import Dataset
from evalsite.links import absolute
from evalsite.management import base


class Command(base.Command):
    help = "Create a study, print its invitation links, or close it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="create a study and open it")
        create.add_argument("--dataset", required=True)
        create.add_argument("--system", action="append", help="may be repeated; default: all")
        create.add_argument("--images", type=int, required=True, metavar="N")
        create.add_argument(
            "--raters", type=int, default=2, metavar="N", help="an item; default: 2"
        )
        create.add_argument("--seed", type=int, default=0)
        links = actions.add_parser("invite", help="print new links, one for each annotator")
        links.add_argument("--count", type=int, default=1, metavar="N")
        for each in (create, links, actions.add_parser("close"), actions.add_parser("open")):
            each.add_argument("name", metavar="STUDY")

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        if action == "create":
            systems = base.by_name(Dataset.objects.all(), options["dataset"]).systems.all()
            chosen = [base.by_name(systems, each) for each in options["system"] or []] or list(
                systems
            )
            with transaction.atomic():
                study = create_study(
                    name, chosen, options["images"], options["raters"], options["seed"]
                )
                open_study(study)
            self.warn(*design_warnings(study))
            self.stdout.write(absolute(study.get_absolute_url()))
            return
        study = base.by_name(Study.objects.all(), name)
        if action == "invite":
            for rater in invite(study, options["count"]):
                self.stdout.write(f"{rater.name}\t{absolute(rater.invitation_path())}")
        else:
            (open_study if action == "open" else close_study)(study)
            self.stdout.write(f"{study} is {study.state}.")
