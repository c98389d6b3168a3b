from django.core.files.storage import default_storage
from django.db import models
from django.urls import reverse
from PIL.Image import Image as Picture

from captioning.formats import ImageRecord
from captioning.formats.pictures import decode_picture
from captioning.models.published import NAME_LENGTH, Publishable


class Dataset(Publishable):
    name = models.CharField(max_length=NAME_LENGTH)
    note = models.TextField(blank=True)
    references = models.ForeignKey("ReferenceSet", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(published=True), name="dataset_name"
            ),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @property
    def folder(self) -> str:
        """Of its images, in the storage."""
        return f"datasets/{self.pk}"

    def splits(self) -> dict[str, int]:
        """The number of images in each split."""
        rows = self.images.exclude(split="").values_list("split").annotate(n=models.Count("pk"))
        return dict(rows.order_by("-n", "split"))

    def reference_texts(self) -> dict[str, list[str]]:
        return self.references.texts() if self.references else {}

    def records(self, references: "ReferenceSet | None") -> list[ImageRecord]:
        """The dataset as the file formats see it."""
        images = self.images.order_by("pk").values_list("pk", "name", "source_id", "split")
        records = {pk: ImageRecord(name, key, split) for pk, name, key, split in images}
        for reference in references.references.all() if references else []:
            records[reference.image_id].references.append(reference.text)
            records[reference.image_id].reference_ids.append(reference.source_id)
        return list(records.values())


class Image(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="images")
    name = models.TextField()
    source_id = models.TextField(blank=True)
    split = models.CharField(max_length=20, blank=True)
    file = models.TextField(blank=True)  # in the storage; blank if the image lacks its file
    digest = models.CharField(max_length=64, blank=True)  # SHA-256 of the file

    class Meta:
        constraints = (models.UniqueConstraint(fields=["dataset", "name"], name="image_name"),)

    def __str__(self) -> str:
        return self.name

    def data(self) -> bytes:
        with default_storage.open(self.file) as file:
            return file.read()

    def picture(self) -> Picture:
        return decode_picture(self.data(), self.name)


class ReferenceSet(models.Model):
    """Never changed: other references make another set."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="reference_sets")
    sentences = models.PositiveSmallIntegerField()  # the most that a like-for-like caption has
    mean_words = models.FloatField()

    def texts(self) -> dict[str, list[str]]:
        """References by image name."""
        texts: dict[str, list[str]] = {}
        for image, text in self.references.values_list("image__name", "text"):
            texts.setdefault(image, []).append(text)
        return texts


class Reference(models.Model):
    reference_set = models.ForeignKey(ReferenceSet, models.CASCADE, related_name="references")
    image = models.ForeignKey(Image, models.CASCADE, related_name="references")
    source_id = models.TextField(blank=True)  # such as dog.jpg#2, by which ratings may name it
    text = models.TextField()

    class Meta:
        ordering = ("pk",)
