"""Raters and their links. A link is one person's, and works for as long as the study lasts."""

import re

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils.timezone import now

from annotations.models import Rater, Study
from annotations.models.ratings import new_token
from annotations.report.pseudonyms import pseudonym
from annotations.slots import locked
from captioning.formats import InputError
from evalsite.models import Role, User

MOST_AT_ONCE = 500


@transaction.atomic
def invite(study: Study, count: int) -> list[Rater]:
    if not 1 <= count <= MOST_AT_ONCE:
        raise InputError(f"Make from 1 to {MOST_AT_ONCE} links at a time, not {count}.")
    return [_add_rater(study, token=new_token()) for _ in range(count)]


@transaction.atomic
def join(study: Study, user: User) -> Rater:
    """Let an admin rate, with no link."""
    return study.raters.filter(user=user).first() or _add_rater(study, user=user)


@transaction.atomic
def crowd_path(study: Study) -> str:
    """The one link for a crowd, with Prolific's placeholder where that is the parameter."""
    Study.objects.filter(pk=study.pk, crowd_token=None).update(crowd_token=new_token())
    study.refresh_from_db()
    name = study.participant_parameter
    placeholder = f"{{{{%{name}%}}}}" if name == "PROLIFIC_PID" else "ID"
    return f"{reverse('join', args=[study.crowd_token])}?{name}={placeholder}"


@transaction.atomic
def join_crowd(study: Study, participant: str) -> Rater | None:
    """The participant's rater. None for a newcomer when no work is free."""
    if not re.fullmatch(r"[\w.@+-]{1,100}", participant := participant.strip()):
        raise InputError("A participant ID has up to 100 letters and digits, and no spaces.")
    study = locked(study.pk)
    if known := study.raters.filter(participant__iexact=participant).first():
        return known
    free = study.slots.filter(Q(holder=None) | Q(lease_ends__lt=now()))
    return _add_rater(study, participant=participant) if study.is_open and free.exists() else None


@transaction.atomic
def accept(rater: Rater) -> User:
    """The annotator whom the link signs in, who is made on its first use."""
    rater = Rater.objects.select_for_update().get(pk=rater.pk)
    if not rater.user:
        rater.user = User.objects.create(name=f"annotator-{new_token()[:8]}", role=Role.ANNOTATOR)
        rater.save()
    return rater.user


def _add_rater(study: Study, **identity: object) -> Rater:
    if locked(study.pk).state not in (Study.State.OPEN, Study.State.PAUSED):
        raise InputError(f"{study} is not open.")
    return study.raters.create(name=pseudonym(study.raters.count() + 1), **identity)
