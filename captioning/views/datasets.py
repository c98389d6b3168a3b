from functools import partial
from pathlib import Path
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.forms import Form
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import cache_control

from captioning.deleting import delete_dataset
from captioning.formats.errors import by_system
from captioning.formats.pictures import served_jpeg
from captioning.forms.data import DatasetForm
from captioning.jobs.control import start_job
from captioning.metrics import METRIC_NAMES
from captioning.models import Dataset, Image
from captioning.planning.data import plan_dataset_import
from captioning.uploads import received
from evalsite.forms import form_page
from evalsite.roles import Request, for_admins, for_researchers

IMAGES_A_PAGE = 12


@for_admins
def index(request: Request) -> HttpResponse:
    datasets = Dataset.objects.annotate(size=Count("images")).order_by("name")
    return render(request, "captioning/datasets.html", {"datasets": datasets})


@for_admins
def detail(request: Request, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    page = Paginator(dataset.images.order_by("pk"), IMAGES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "dataset": dataset,
        "page": page,
        "images": [
            (image, image.references.filter(reference_set=dataset.references_id)) for image in page
        ],
        "without_file": dataset.images.filter(file="").count(),
        "systems": dataset.systems.all(),
        "warnings": by_system({s.name: s.warnings() for s in dataset.systems.all()}),
        "metrics": METRIC_NAMES,
    }
    return render(request, "captioning/dataset.html", context)


@for_admins
def import_dataset(request: Request) -> HttpResponse:
    def act(data: dict[str, Any]) -> str:
        plan = partial(
            plan_dataset_import,
            data["name"],
            images=Path(data["images"]) if data["images"] else None,
        )
        if data["path"]:
            return start_job(plan(Path(data["path"]))).get_absolute_url()
        with received(data["uploads"]) as folder:
            return start_job(plan(folder)).get_absolute_url()

    return form_page(request, DatasetForm, act, title="Import a dataset", action="Import")


@for_researchers
@cache_control(private=True, max_age=3600)
def image(request: Request, pk: int) -> HttpResponse:
    return image_response(get_object_or_404(Image, pk=pk, dataset__published=True))


def image_response(image: Image) -> HttpResponse:
    if not image.file:
        raise Http404
    return HttpResponse(served_jpeg(image.data(), image.name), content_type="image/jpeg")


@for_admins
def delete(request: Request, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)

    def act(data: dict[str, Any]) -> str:
        delete_dataset(dataset)
        return reverse("datasets")

    title = f"Delete {dataset}, with its images, references and systems?"
    return form_page(request, Form, act, title=title, action="Delete")
