"""The rating page. Its script sends answers as JSON, and gets the next stage back as HTML."""

import json
import math
import threading
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from annotations import pictures
from annotations.admission import needs_welcome
from annotations.assignment import finished_by, next_assignment
from annotations.models import Assignment, Evidence, Purpose, Rater, Study
from annotations.recording import Answer, record_ratings
from annotations.screen import outbox_name, screen_of, stamp
from annotations.slots import new_to
from captioning.formats import InputError
from evalsite.roles import Request, for_annotators

SURPLUS = "While you were away, that image went to someone else. Your answers were kept."
MALFORMED = "The answers could not be read. Reload the page."
GONE = "The server was restored from a backup, so your last answers could not be kept."

# Threads would only take the interpreter from the one that holds the database's lock, while SQLite
# has those who wait for that lock sleep for longer and longer.
_one_at_a_time = threading.Lock()


@for_annotators
def my_work(request: Request) -> HttpResponse:
    rater = request.user.raters.last()
    return redirect("rate", rater.study_id) if rater else redirect("sign-in")


@for_annotators
@never_cache
@ensure_csrf_cookie
def rate(request: Request, pk: int) -> HttpResponse:
    rater = get_object_or_404(Rater, study=pk, user=request.user)
    if needs_welcome(rater) and rater.study.is_open and not rater.excluded:
        return redirect("welcome", pk)
    context = {"outbox": outbox_name(rater), **_next_step(rater)}
    return render(request, "annotations/rating/page.html", context)


@for_annotators
@require_POST
@never_cache
def answer(request: Request, pk: int, stage: int) -> HttpResponse:
    with _one_at_a_time:
        return _answer(request, pk, stage)


def _answer(request: Request, pk: int, stage: int) -> HttpResponse:
    assignments = Assignment.objects.select_related("sample__image", "rater")
    assignment = assignments.filter(pk=pk).first()
    if (meant := request.GET.get("of")) and not (assignment and meant == stamp(assignment)):
        return _gone(request)
    if not (assignment and assignment.rater and assignment.rater.user_id == request.user.pk):
        raise Http404
    try:
        sent = _parse(request.body)
        counts = record_ratings(assignment, stage, **sent)
        reply = {"notice": "" if counts else SURPLUS}
        status, moves_on = 200, sent["confirm"] or sent["skip"] or not counts
    except InputError as error:
        reply, status, moves_on = {"notice": str(error)}, 409, True
    if moves_on:
        rater, study = assignment.rater, assignment.sample.study
        # The usual case: the slot was renewed just now, and the next stage is of the same image.
        held = status == 200 and counts and assignment.stage == stage + 1 and not assignment.is_over
        if held and study.is_open and not rater.excluded:
            rater.study = study
            context = _step(rater, assignment)
        else:
            context = _next_step(rater)
        if not context["study"].is_open or assignment.rater.excluded:
            reply["notice"] = reply["notice"].replace(SURPLUS, "")  # the page gives the true cause
        reply["html"] = render_to_string("annotations/rating/step.html", context, request)
    return JsonResponse(reply, status=status)


def _gone(request: Request) -> HttpResponse:
    """Answers to an image that was given out after the backup. A 404 would be sent for ever."""
    rater = request.user.raters.last()
    if not rater or needs_welcome(rater):
        raise Http404
    html = render_to_string("annotations/rating/step.html", _next_step(rater), request)
    return JsonResponse({"notice": GONE, "html": html}, status=409)


@for_annotators
@never_cache
def image(request: Request, pk: int) -> HttpResponse:
    assignments = Assignment.objects.select_related("sample__image", "sample__study")
    return shown_image(get_object_or_404(assignments, pk=pk, rater__user=request.user))


def shown_image(assignment: Assignment) -> HttpResponse:
    criteria = assignment.sample.study.criteria.filter(stage=assignment.stage)
    if assignment.is_over or not criteria.filter(evidence=Evidence.IMAGE).exists():
        raise PermissionDenied
    try:
        return HttpResponse(pictures.served(assignment.sample.image), content_type="image/jpeg")
    except (InputError, OSError) as error:  # the page then offers to skip it
        raise Http404 from error


def _next_step(rater: Rater) -> dict[str, Any]:
    return _step(rater, next_assignment(rater))


def _step(rater: Rater, assignment: Assignment | None) -> dict[str, Any]:
    study = rater.study
    if assignment:
        pictures.prepare(assignment.sample.image)
        return {
            "study": study,
            "assignment": assignment,
            "screen": screen_of(assignment, rater),
            "skips": Assignment.Skip.choices,
        }
    done = finished_by(rater).count()
    capped = 0 < study.cap <= done
    worked = done or rater.assignments.filter(purpose=Purpose.PRACTICE).exclude(finished=None)
    paused = study.state == Study.State.PAUSED and not capped
    return {
        "study": study,
        "rater": rater,
        "done": done,
        "paused": paused,
        "capped": capped,
        "completed": bool(worked) and not paused and not rater.excluded,
        "may_return": not capped and new_to(rater).filter(filled=False).exists(),
    }


def _parse(body: bytes) -> dict[str, Any]:
    try:
        sent = json.loads(body)
        return {
            "answers": [
                Answer(
                    int(each["position"]),
                    int(each["criterion"]),
                    None if each["value"] is None else float(each["value"]),
                    seconds if 0 <= (seconds := float(each["seconds"])) < math.inf else None,
                    [[int(a), int(b), int(kind)] for a, b, kind in each.get("spans", [])],
                )
                for each in sent["answers"]
            ],
            "confirm": bool(sent.get("confirm")),
            "comment": str(sent["comment"]) if "comment" in sent else None,
            "skip": str(sent.get("skip", "")),
        }
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise InputError(MALFORMED) from None
