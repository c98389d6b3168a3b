from functools import partial
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.forms import RatingsForm, StudyForm
from annotations.invitations import MOST_AT_ONCE, invite, join
from annotations.models import Study
from annotations.planning import plan_demo, plan_ratings_import
from annotations.studies import close_study, create_study, design_warnings, open_study
from captioning.catalogue import STARTER_CAVEAT
from captioning.formats import InputError, Reading
from captioning.jobs.control import start_job
from captioning.models import Dataset, Job
from captioning.views.systems import start_import
from evalsite.forms import form_page
from evalsite.links import absolute
from evalsite.roles import Request, for_admins, for_researchers


@for_researchers
def index(request: Request) -> HttpResponse:
    context = {
        "studies": Study.objects.select_related("dataset"),
        "datasets": Dataset.objects.all(),
    }
    return render(request, "annotations/studies.html", context)


@for_admins
def new(request: Request, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)

    def act(data: dict[str, Any]) -> str:
        return create_study(systems=list(data.pop("systems")), **data).get_absolute_url()

    title = f"New study of {dataset}"
    return form_page(request, partial(StudyForm, dataset), act, title=title, action="Create draft")


@for_admins
def import_ratings(request: Request, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)

    def act(data: dict[str, Any]) -> str:
        plan = partial(
            plan_ratings_import, dataset, data["name"], reading=Reading.from_choices(data)
        )
        return start_import(data["file"], plan)

    title = f"Import ratings of {dataset}"
    return form_page(request, RatingsForm, act, title=title, action="Import")


@for_admins
def detail(request: Request, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    counted = Q(assignments__finished=True, assignments__slot__isnull=False)
    raters = study.raters.annotate(done=Count("assignments", filter=counted)).order_by("pk")
    context = {
        "study": study,
        "warnings": design_warnings(study),
        "local_only": urlsplit(absolute("/", request)).hostname
        in ("localhost", "127.0.0.1", "::1"),
        "most_links": MOST_AT_ONCE,
        "raters": [(r, r.token and absolute(r.invitation_path(), request)) for r in raters],
    }
    return render(request, "annotations/study.html", context)


@for_admins
@require_POST
def change(request: Request, pk: int) -> HttpResponse:
    """The buttons of the study's page."""
    study = get_object_or_404(Study, pk=pk)
    try:
        match request.POST.get("action"):
            case "open":
                open_study(study)
            case "close":
                close_study(study)
            case "invite":
                count = request.POST.get("count", "")
                invite(study, int(count[:9]) if count.isdecimal() else 0)
            case "rate":
                join(study, request.user)
                return redirect("rate", study.pk)
            case "delete":
                Study.objects.filter(pk=pk, state=Study.State.DRAFT).delete()
                return redirect("studies")
    except InputError as error:
        messages.error(request, str(error))
    return redirect(study)


@for_admins
def demo(request: Request) -> HttpResponse:
    if study := Study.objects.filter(job__kind="demo").first():
        return redirect(study)
    if job := Job.objects.filter(kind="demo").first():
        return redirect(job)
    return form_page(
        request,
        forms.Form,
        lambda data: start_job(plan_demo()).get_absolute_url(),
        "annotations/demo.html",
        caveat=STARTER_CAVEAT,
    )
