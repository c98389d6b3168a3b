from functools import partial
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from captioning.forms.scores import ScoringForm
from captioning.jobs.control import start_job
from captioning.models import Dataset
from captioning.planning.scores import choose_scoring
from evalsite.forms import form_page
from evalsite.roles import Request, for_admins


@for_admins
def choose(request: Request, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)

    def act(data: dict[str, Any]) -> str:
        job = choose_scoring(dataset, **data)
        return (start_job(job) if job else dataset).get_absolute_url()

    form = partial(ScoringForm, initial={"metrics": dataset.optional_metrics, **dataset.method})
    return form_page(request, form, act, title=f"Score the systems of {dataset}", action="Score")
