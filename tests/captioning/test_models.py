"""The train and generate jobs, and the starter models."""

import shlex

import pytest
from django.core.management import load_command_class

from annotations.studies import create_study
from annotations.tables import study_table
from captioning.catalogue import FAMILY_STARTERS, STARTERS
from captioning.formats import InputError
from captioning.models import Job, System, TrainedModel
from captioning.nets import Card
from captioning.planning.models import plan_generation
from tests.support import run

SMALL = "--encoder timm/resnet18.a1_in1k --embedding-size 16 --hidden-size 16 --min-count 1"


def choices(command):
    parser = load_command_class("evalsite", "train").create_parser("captionjury", "train")
    return vars(parser.parse_args(shlex.split(command)))


def test_a_model_is_trained_from_the_page_and_then_generates(dataset, signed_in):
    admin = signed_in("admin")
    chosen = choices(f"mine --dataset x {SMALL} --family coherent --epochs 2 --join-references")
    form = {key: value for key, value in chosen.items() if value is not None and value is not False}
    admin.post("/models/train/", form | {"dataset": dataset.pk})
    job = run(Job.objects.get(kind="train"))
    assert (job.state, job.error, bool(job.device)) == ("done", "", True)

    card = Card.read(TrainedModel.objects.get().folder)
    assert card.data.startswith("shapes: 4 train, 2 dev images. Each image's captions were joined")
    assert 0 <= card.scores["dev"]["corpus"]["cider_d"] <= 10
    again = Card.from_choices(choices(card.command.removeprefix("captionjury train")))
    assert (again.architecture, again.training) == (card.architecture, card.training)
    assert card.command in admin.get("/models/").text

    for _ in range(2):
        run(plan_generation(dataset, ["mine"]))
    first, second = System.objects.all()
    assert (first.name, second.name) == ("mine", "mine-2")
    assert [row[1:] for row in first.caption_rows()] == [row[1:] for row in second.caption_rows()]
    assert first.scoring().captions.count() == 6
    assert (
        "Training images among those captioned: 6 of 6"
        in admin.get(dataset.get_absolute_url()).text
    )
    assert "Training images" in study_table(create_study("s", [first], 2, 1)).warnings[-1]


def test_generation_matches_the_references_length_unless_told(dataset):
    def sentences(**options):
        runs = plan_generation(dataset, ["coherent", "flat-sentence"], **options).parameters["runs"]
        return [each["decoding"]["sentences"] for each in runs]

    assert sentences() == [1, 1]
    assert sentences(sentences=3)[0] == 3
    dataset.references.sentences = 6
    assert sentences()[0] > sentences()[1] == 1


@pytest.mark.parametrize(
    ("models", "split", "cause"),
    [(["flat"], "test", "no split 'test'"), (["flta"], "", "No model is called 'flta'")],
)
def test_generation_is_refused_at_once(dataset, models, split, cause):
    with pytest.raises(InputError, match=cause):
        plan_generation(dataset, models, split)


def test_the_starters_are_small_and_their_cards_say_where_they_came_from():
    assert sum(f.stat().st_size for folder in STARTERS.values() for f in folder.iterdir()) < 45e6
    for name, folder in STARTERS.items():
        card = Card.read(folder)
        assert (card.name, card.architecture.family) == (name, name.removesuffix("-sentence"))
        assert "non-commercial" in card.notes
        assert ("not real paragraphs" in card.data) == (name in FAMILY_STARTERS)
