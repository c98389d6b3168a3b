from functools import partial
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from captioning.catalogue import STARTER_CAVEAT, model_folders
from captioning.forms.models import GenerationForm, TrainingForm
from captioning.jobs.control import start_job
from captioning.metrics import METRIC_NAMES
from captioning.models import Dataset
from captioning.nets import Card, ModelError
from captioning.planning.models import plan_generation, plan_training
from evalsite.forms import form_page
from evalsite.roles import Request, for_admins


@for_admins
def index(request: Request) -> HttpResponse:
    cards, damaged = [], []
    for folder in model_folders().values():
        try:
            cards.append((Card.read(folder), folder))
        except ModelError as error:
            damaged.append(error)
    context = {
        "cards": cards,
        "damaged": damaged,
        "caveat": STARTER_CAVEAT,
        "metrics": METRIC_NAMES,
    }
    return render(request, "captioning/models.html", context)


@for_admins
def train(request: Request) -> HttpResponse:
    def act(data: dict[str, Any]) -> str:
        return start_job(plan_training(data["dataset"], Card.from_choices(data))).get_absolute_url()

    return form_page(request, TrainingForm, act, title="Train a model", action="Train")


@for_admins
def generate(request: Request, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    return form_page(
        request,
        partial(GenerationForm, dataset),
        lambda data: start_job(plan_generation(dataset, **data)).get_absolute_url(),
        title=f"Generate captions for {dataset}",
        action="Generate",
    )
