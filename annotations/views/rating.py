"""The annotator's pages. They hold a stage's own evidence and nothing that names a system."""

import math
import re

from django.contrib import auth, messages
from django.core.exceptions import PermissionDenied
from django.core.signing import Signer
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations.assignment import next_assignment
from annotations.blinding import shown_text
from annotations.invitations import accept
from annotations.models import Assignment, Criterion, Rater, Rating
from annotations.recording import Answer, record_ratings
from captioning.formats import InputError
from captioning.views.datasets import image_response
from evalsite.roles import Request, for_annotators

TAKEN_OVER = "While you were away, that image went to someone else."
ANSWER_FIELD = re.compile(r"answer-(\d{1,9})-(\d{1,9})")


@never_cache
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    if not (rater := Rater.objects.filter(token=token).first()):
        return render(request, "annotations/invitation.html", status=404)
    someone_else = request.user.is_authenticated and request.user != rater.user
    if someone_else and request.method != "POST":  # or an admin who tries a link is locked out
        return render(request, "annotations/invitation.html", {"rater": rater})
    if request.user != rater.user:  # signing in again would void the forms of open tabs
        auth.login(request, accept(rater))
    return redirect("rate", rater.study_id)


@for_annotators
def my_work(request: Request) -> HttpResponse:
    rater = request.user.raters.last()
    return redirect("rate", rater.study_id) if rater else redirect("sign-in")


@for_annotators
@never_cache
def rate(request: Request, pk: int) -> HttpResponse:
    rater = get_object_or_404(Rater, study=pk, user=request.user)
    assignment = next_assignment(rater)
    study, done = rater.study, rater.assignments.filter(finished=True).count()
    if not assignment:
        waiting = study.samples.filter(assignments__finished=False, assignments__slot__isnull=False)
        mine = rater.assignments.filter(finished=True).values("sample")
        context = {
            "study": study,
            "done": done,
            "may_return": waiting.exclude(pk__in=mine).exists(),
        }
        return render(request, "annotations/finished.html", context)

    criteria = list(study.criteria.filter(stage=assignment.stage))
    evidence = {criterion.evidence for criterion in criteria}
    references = assignment.sample.image.references.filter(reference_set=study.reference_set)
    ratings = Rating.objects.filter(showing__assignment=assignment)
    given = {(rating.showing_id, rating.criterion_id): rating for rating in ratings}
    context = {
        "study": study,
        "done": done,
        "assignment": assignment,
        "stages": study.criteria.order_by().values("stage").distinct().count(),
        "draft": Signer().signature(f"{assignment.pk} {assignment.stage}"),
        "criteria": criteria,
        "shows_image": Criterion.Evidence.IMAGE in evidence,
        "references": [shown_text(reference.text) for reference in references]
        if Criterion.Evidence.REFERENCES in evidence
        else [],
        "showings": [
            (showing, [(each, given.get((showing.pk, each.pk))) for each in criteria])
            for showing in assignment.showings.select_related("item")
        ],
    }
    return render(request, "annotations/rate.html", context)


@for_annotators
@require_POST
def answer(request: Request, pk: int, stage: int) -> HttpResponse:
    """The page's script saves each answer as it is given; the form itself confirms the stage."""
    assignment = get_object_or_404(Assignment, pk=pk, rater__user=request.user)
    confirm = "confirm" in request.POST
    try:
        record_ratings(assignment, stage, _answers(request.POST), confirm)
        problem = TAKEN_OVER if assignment.slot is None else ""
    except InputError as error:
        problem = str(error)
    if not confirm:
        return HttpResponse(problem, content_type="text/plain", status=409 if problem else 204)
    if problem:
        messages.error(request, problem)
    return redirect("rate", assignment.sample.study_id)


@for_annotators
@never_cache
def image(request: Request, pk: int) -> HttpResponse:
    assignment = get_object_or_404(Assignment, pk=pk, rater__user=request.user)
    criteria = assignment.sample.study.criteria.filter(stage=assignment.stage)
    if assignment.finished or not criteria.filter(evidence=Criterion.Evidence.IMAGE).exists():
        raise PermissionDenied
    return image_response(assignment.sample.image)


def _answers(form: QueryDict) -> list[Answer]:
    answers = []
    for field, value in form.items():
        if match := ANSWER_FIELD.fullmatch(field):
            try:
                seconds = float(form.get(f"{field}-seconds") or math.nan)
                timed = seconds if 0 <= seconds < math.inf else None
                answers.append(Answer(int(match[1]), int(match[2]), float(str(value)), timed))
            except ValueError:
                raise InputError("An answer and its time must be numbers.") from None
    return answers
