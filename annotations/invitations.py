"""Raters and their links. A link is one person's, and works for as long as the study lasts."""

from django.db import transaction

from annotations.models import Rater, Study
from annotations.models.ratings import new_token
from annotations.report.pseudonyms import pseudonym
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
def accept(rater: Rater) -> User:
    """The annotator whom the link signs in, who is made on its first use."""
    rater = Rater.objects.select_for_update().get(pk=rater.pk)
    if not rater.user:
        rater.user = User.objects.create(name=f"annotator-{new_token()[:8]}", role=Role.ANNOTATOR)
        rater.save()
    return rater.user


def _add_rater(study: Study, token: str | None = None, user: User | None = None) -> Rater:
    if not Study.objects.select_for_update().get(pk=study.pk).is_open:
        raise InputError(f"{study} is not open.")
    return study.raters.create(name=pseudonym(study.raters.count() + 1), token=token, user=user)
