import pytest
from django.db.models import ProtectedError

from annotations.invitations import invite
from annotations.models import Item, Rating, Study
from annotations.planning import plan_demo
from annotations.studies import close_study, create_study, design_warnings, open_study
from captioning.formats import InputError
from captioning.models import Caption, Image
from tests.support import rate_everything, run


def opened(systems, name, images=6, seed=0):
    open_study(study := create_study(name, systems, images, 1, seed))
    return study


def test_systems_whose_shown_text_is_identical_share_an_item(systems):
    items = opened(systems, "all").samples.get(image__source_id="1").items.all()
    assert [(item.text, [entry.system for entry in item.entries.all()]) for item in items] == [
        ("A red square on a wall.", ["sys-alpha", "sys-beta"]),
        ("Something green fills the frame number 1.", ["sys-gamma"]),
    ]


def test_the_seed_decides_the_images(systems):
    def drawn(name, seed):
        return list(opened(systems, name, 3, seed).samples.values_list("image", flat=True))

    assert drawn("a", 1) == drawn("b", 1) != drawn("c", 2)


def test_only_images_with_a_file_and_every_caption_are_drawn(systems):
    Image.objects.filter(source_id="1").update(file="")
    systems[0].captions.filter(image__source_id="2").delete()
    with pytest.raises(InputError, match="5 images cannot be drawn: 4 have"):
        create_study("big", systems, 5, 1)
    assert not Study.objects.exists()
    assert {s.image.source_id for s in opened(systems, "s", 4).samples.all()} == set("3456")


def test_opening_again_draws_nothing_new(study):
    items = Item.objects.count()
    close_study(study)
    open_study(study)
    assert (study.is_open, Item.objects.count()) == (True, items)


def test_it_warns_when_length_would_unblind(study):
    study.systems.filter(name="sys-beta").update(mean_words=40)
    assert "Length may tell annotators" in design_warnings(study)[-1]


def test_nothing_that_a_rating_depends_on_can_be_deleted(study):
    rate_everything(rater := invite(study, 1)[0])
    for thing in (
        study,
        study.dataset,
        study.systems.first(),
        rater,
        Caption.objects,
        Item.objects,
    ):
        with pytest.raises(ProtectedError):
            (thing.all() if hasattr(thing, "all") else thing).delete()


def test_the_demo_opens_a_scored_study_with_no_ratings(db):
    assert run(plan_demo()).error == ""
    study = Study.objects.get()
    assert (study.is_open, study.samples.count(), Rating.objects.count()) == (True, 8, 0)
    assert [s.name for s in study.systems.all() if s.scoring()] == [
        "flat",
        "hierarchical",
        "coherent",
    ]
    assert "model-written" in study.dataset.note
    assert "Flickr8k" in study.dataset.note
