from typing import Any

from django import forms

from annotations.studies import MOST_RATERS
from captioning.forms.data import NamesField, OwnScoresForm
from captioning.models import Dataset
from captioning.models.published import NAME_LENGTH


class StudyForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="Annotators never see it.")
    images = forms.IntegerField(
        min_value=1, help_text="Drawn at random from those that every chosen system covers."
    )
    raters_an_item = forms.IntegerField(
        min_value=1,
        max_value=MOST_RATERS,
        initial=2,
        help_text="Agreement needs two. Beyond that, more images buy more than more raters do.",
    )
    seed = forms.IntegerField(
        min_value=0, initial=0, help_text="The same seed draws the same images."
    )

    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        systems = dataset.systems.all()
        self.fields["systems"] = forms.ModelMultipleChoiceField(
            systems, initial=systems, widget=forms.CheckboxSelectMultiple
        )
        self.fields["images"].initial = min([100, *(system.captions.count() for system in systems)])
        self.order_fields(["name", "systems"])


class RatingsForm(OwnScoresForm):
    name = forms.CharField(
        max_length=NAME_LENGTH, help_text="Of the closed study that will hold them."
    )
    file = forms.FileField(
        label="Ratings",
        help_text="CSV or TSV with a row for each rating: image, caption, rating, and optionally "
        "criterion, system and rater. Or Flickr8k's expert or CrowdFlower file.",
    )
    order = NamesField(
        required=False, help_text="If the ratings are words: those words, worst first, with commas."
    )
    field_order = ("name", "file", "order")
