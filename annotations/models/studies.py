"""What is to be rated. PROTECT guards everything that a rating depends on."""

from django.db import models
from django.urls import reverse

from captioning.models import Caption, Dataset, Image, ReferenceSet, System
from captioning.models.published import NAME_LENGTH, Publishable


class Study(Publishable):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    class Design(models.TextChoices):
        STAGED = "staged"
        IMPORTED = "imported"

    name = models.CharField(max_length=NAME_LENGTH)
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="studies")
    reference_set = models.ForeignKey(ReferenceSet, models.PROTECT, null=True, related_name="+")
    systems = models.ManyToManyField(System, related_name="studies")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    design = models.CharField(max_length=20, choices=Design, default=Design.STAGED)
    images = models.PositiveIntegerField()
    raters_an_item = models.PositiveSmallIntegerField(null=True)  # not known of imported ratings
    seed = models.PositiveIntegerField(default=0)
    lower_is_better = models.JSONField(default=list)  # of the metrics that came with its ratings

    class Meta:
        ordering = ("-pk",)
        constraints = (
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(published=True), name="study_name"
            ),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    def progress(self) -> tuple[int, int]:
        """The assignments that are finished, and those asked for."""
        finished = self.samples.filter(
            assignments__finished=True, assignments__slot__isnull=False
        ).count()
        return finished, self.images * self.raters_an_item if self.raters_an_item else finished


class Criterion(models.Model):
    class Evidence(models.TextChoices):
        NONE = "none"
        IMAGE = "image"
        REFERENCES = "references"

    study = models.ForeignKey(Study, models.CASCADE, related_name="criteria")
    name = models.TextField()
    question = models.TextField(blank=True)
    scale = models.JSONField()  # [{"value", "label", "anchor"}], lowest first; empty if unknown
    evidence = models.CharField(max_length=10, choices=Evidence, default=Evidence.NONE)
    stage = models.PositiveSmallIntegerField(default=1)

    class Meta:
        ordering = ("stage", "pk")
        constraints = (models.UniqueConstraint(fields=["study", "name"], name="criterion_name"),)

    @property
    def points(self) -> list[float]:
        return [point["value"] for point in self.scale]


class Sample(models.Model):
    """An image that was drawn for a study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="samples")
    image = models.ForeignKey(Image, models.PROTECT, related_name="+")
    slots = models.PositiveSmallIntegerField()  # the raters it is to have

    class Meta:
        ordering = ("pk",)
        constraints = (models.UniqueConstraint(fields=["study", "image"], name="sampled_once"),)


class Item(models.Model):
    """An image and a caption as raters see it."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="items")
    text = models.TextField(blank=True)
    source_id = models.TextField(blank=True)  # of imported ratings
    scored_for = models.TextField(blank=True)  # the criterion of an unrated import's own scores

    class Meta:
        ordering = ("pk",)


class Entry(models.Model):
    """One system's share in an item. It never reaches an annotator."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="entries")
    caption = models.ForeignKey(Caption, models.PROTECT, null=True, related_name="+")
    # Copied from the caption, or brought by imported ratings, which have none.
    system = models.TextField(blank=True)
    text = models.TextField(blank=True)  # the original, which metrics score
    own_scores = models.JSONField(default=dict)

    class Meta:
        ordering = ("pk",)
