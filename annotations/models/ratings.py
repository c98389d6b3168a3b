"""Who rated what."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotations.models.studies import Criterion, Item, Sample, Study


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Rater(models.Model):
    """One person in one study. An annotator's invitation link holds the token."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    name = models.TextField()  # a pseudonym, unless imported ratings name the rater
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="raters"
    )
    token = models.CharField(max_length=40, unique=True, null=True)

    class Meta:
        ordering = ("pk",)
        constraints = (
            models.UniqueConstraint(fields=["study", "name"], name="rater_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_a_person"),
        )

    def invitation_path(self) -> str:
        return reverse("invitation", args=[self.token])


class Assignment(models.Model):
    """One annotator's lease on the stages of one image."""

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="assignments")
    rater = models.ForeignKey(Rater, models.PROTECT, null=True, related_name="assignments")
    # Null once an expired lease has gone to someone else: the work is kept, outside the results.
    slot = models.PositiveSmallIntegerField(null=True)
    lease_ends = models.DateTimeField(null=True)
    stage = models.PositiveSmallIntegerField(default=1)  # the earlier ones are locked
    finished = models.BooleanField(default=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["sample", "rater"], name="one_turn_a_rater"),
            models.UniqueConstraint(fields=["sample", "slot"], name="one_rater_a_slot"),
        )


class Showing(models.Model):
    class Purpose(models.TextChoices):
        WORK = "work"  # the only one that enters results
        CHECK = "check"
        REPEAT = "repeat"
        PRACTICE = "practice"

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="showings")
    item = models.ForeignKey(Item, models.PROTECT, related_name="showings")
    other_item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="+")  # in a pair
    position = models.PositiveIntegerField()
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.WORK)
    passed = models.BooleanField(null=True)  # of a check

    class Meta:
        ordering = ("position",)
        constraints = (
            models.UniqueConstraint(fields=["assignment", "position"], name="showing_position"),
        )


class Rating(models.Model):
    showing = models.ForeignKey(Showing, models.PROTECT, related_name="ratings")
    criterion = models.ForeignKey(Criterion, models.PROTECT, related_name="ratings")
    value = models.FloatField()
    seconds = models.FloatField(null=True)
    saved = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["showing", "criterion"], name="one_rating"),
            models.CheckConstraint(condition=models.Q(seconds__gte=0), name="time_runs_forward"),
        )
