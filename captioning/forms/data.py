from typing import Any

from django import forms

from captioning.formats.text import names
from captioning.models.published import NAME_LENGTH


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
