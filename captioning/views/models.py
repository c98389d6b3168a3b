from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import slugify

from captioning.catalogue import STARTER_CAVEAT, model_folders
from captioning.forms.models import GenerationForm, ModelUploadForm, TrainingForm, TrialForm
from captioning.glances import glances
from captioning.jobs.control import start_job
from captioning.metrics.registry import METRIC_NAMES
from captioning.models import Dataset, System
from captioning.nets import ModelError
from captioning.nets.card import Card
from captioning.nets.presets import PRESETS
from captioning.planning.models import plan_generation, plan_model_import, plan_training
from captioning.sharing import zipped
from captioning.trials import plan_trial
from captioning.uploads import received
from evalsite.forms import form_page
from evalsite.roles import Request, for_admins

MAPS_A_PAGE = 10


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

    preset = request.GET.get("preset", "")
    return form_page(
        request,
        partial(TrainingForm, preset=preset),
        act,
        "captioning/train.html",
        presets=PRESETS,
        preset=preset,
    )


@for_admins
def try_photograph(request: Request) -> HttpResponse:
    def act(data: dict[str, Any]) -> str:
        file = data["photograph"]
        job = plan_trial(file.name, file.read(), data["models"], data["decoding"], data["prompt"])
        return start_job(job).get_absolute_url()

    return form_page(request, TrialForm, act, title="Try a photograph", action="Caption it")


@for_admins
def upload(request: Request) -> HttpResponse:
    def act(data: dict[str, Any]) -> str:
        with received([data["file"]]) as folder:
            return start_job(plan_model_import(folder, data["name"])).get_absolute_url()

    return form_page(request, ModelUploadForm, act, title="Upload a model", action="Upload")


@for_admins
def download(request: Request, key: str) -> FileResponse:
    return model_download(key)


def model_download(key: str) -> FileResponse:
    """`key` is the name of the model's folder, since its own may not fit in an address."""
    for name, folder in model_folders().items():
        if folder.name == key:
            try:
                archive = zipped(folder)
            except FileNotFoundError as error:
                raise Http404 from error
            return FileResponse(archive, as_attachment=True, filename=f"{slugify(name) or key}.zip")
    raise Http404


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


@for_admins
def attention(request: Request, pk: int) -> HttpResponse:
    system = get_object_or_404(System, pk=pk)
    mapped = system.captions.filter(attention__isnull=False).select_related("image")
    page = Paginator(mapped.order_by("image"), MAPS_A_PAGE).get_page(request.GET.get("page"))
    captions = [(caption, glances(caption.attention)) for caption in page]
    context = {"system": system, "page": page, "captions": captions}
    return render(request, "captioning/attention.html", context)
