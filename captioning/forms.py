from dataclasses import fields
from typing import Any

from django import forms

from captioning.catalogue import FAMILY_STARTERS, STARTER_CAVEAT, model_folders
from captioning.formats.text import names
from captioning.models import Dataset
from captioning.models.published import NAME_LENGTH
from captioning.nets.card import GROUPS, Card
from captioning.nets.settings import MAX_SENTENCES


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in data or []]


class DatasetForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    uploads = FilesField(
        label="Upload files",
        required=False,
        help_text="COCO caption JSON, or Flickr8k's token and split files, together with the "
        "images. Zip the images if they are more than 200; one zip may hold everything.",
    )
    path = forms.CharField(
        label="Or read a file or folder on the server",
        required=False,
        help_text="The references, or the folder that holds them.",
    )
    images = forms.CharField(
        label="Image folder on the server",
        required=False,
        help_text="Only if they are not uploaded, and not in or below the references' folder.",
    )

    def clean(self) -> None:
        given = [bool(self.cleaned_data.get(key)) for key in ("uploads", "path")]
        if not self.errors and sum(given) != 1:
            raise forms.ValidationError("Either upload files or give a path on the server.")


class SystemForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="Annotators never see it.")
    file = forms.FileField(
        label="COCO results JSON", help_text='[{"image_id": 42, "caption": "A dog runs."}, …]'
    )
    skip_unmatched = forms.BooleanField(
        required=False, help_text="Leave out what matches no image, rather than stopping."
    )


class NamesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return names(super().clean(value))


class OwnScoresForm(forms.Form):
    file = forms.FileField(
        label="Table", help_text="CSV or TSV, with a column called image and one for each metric."
    )
    own_metrics = NamesField(required=False, help_text="Their columns, with commas between.")
    lower_is_better = NamesField(required=False, help_text="Such columns in which lower is better.")
    skip_unmatched = SystemForm.base_fields["skip_unmatched"]


class GenerationForm(forms.Form):
    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        splits = dataset.splits()
        self.fields["models"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in model_folders()],
            initial=FAMILY_STARTERS,
            widget=forms.CheckboxSelectMultiple,
            help_text=STARTER_CAVEAT,
        )
        self.fields["split"] = forms.ChoiceField(
            label="Images",
            choices=[("", "All"), *((name, f"{name} ({n:,})") for name, n in splits.items())],
            initial="test" if "test" in splits else "",
            required=False,
        )
        self.fields["sentences"] = forms.IntegerField(
            label="Sentences, at most",
            min_value=1,
            max_value=MAX_SENTENCES,
            required=False,
            help_text="Leave empty to match the references: one for sentences, up to six for "
            "paragraphs. CIDEr-D punishes a gap in length, and length tells annotators which "
            "system is which.",
        )


class TrainingForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    dataset = forms.ModelChoiceField(Dataset.objects.all(), empty_label=None)
    encoder = forms.CharField(initial=Card.encoder, help_text="A ResNet on the Hugging Face hub.")

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["started_from"] = forms.ChoiceField(
            label="Start from",
            choices=[("", "Nothing"), *((name, name) for name in model_folders())],
            required=False,
            help_text="Paragraph models learn faster from a flat model's WordRNN.",
        )
        for field in (field for group in GROUPS.values() for field in fields(group)):
            common: dict[str, Any] = {"initial": field.default, "help_text": field.metadata["help"]}
            made: forms.Field
            if choices := field.metadata["choices"]:
                made = forms.ChoiceField(choices=[(each, each) for each in choices], **common)
            elif field.type is bool:
                made = forms.BooleanField(required=False, **common)
            else:
                made = (forms.IntegerField if field.type is int else forms.FloatField)(**common)
            self.fields[field.name] = made
        self.fields["notes"] = forms.CharField(required=False, help_text="For the model's card.")
