"""The job that captions one photograph with several models."""

from typing import Any

from django.urls import reverse

from captioning.catalogue import find_model, model_folders
from captioning.encoding import Loader, device_for
from captioning.jobs.work import Outcome, Work
from captioning.models import Image
from captioning.nets import Decoding, caption_images
from captioning.trials import keep_captions


def try_photograph(work: Work, photograph: dict[str, str], runs: list[dict[str, Any]]) -> Outcome:
    loader = Loader(device_for(work), work)
    loaded = [
        loader.run(find_model(run["model"], model_folders()), Decoding(**run["decoding"]))
        for run in runs
    ]
    work.phase("Captioning")
    ((_, captions),) = caption_images(loaded, [Image(**photograph)], check=work.check)
    keep_captions(work.job, [caption for (caption,) in captions])
    return Outcome(reverse("try-models"))
