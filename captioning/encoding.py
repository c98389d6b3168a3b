"""The device, encoder and feature cache that this installation is set up to use."""

from functools import lru_cache

import torch
from django.conf import settings

from captioning.jobs.work import Work
from captioning.nets import Encoder, choose_device
from captioning.nets.devices import describe_device
from captioning.nets.features import FeatureCache


def device_for(work: Work) -> torch.device:
    device = choose_device(settings.DEVICE)
    work.row.update(device=describe_device(device))
    return device


@lru_cache(maxsize=2)
def load_encoder(name: str, device: torch.device) -> Encoder:
    return Encoder(name, device, settings.ENCODER_FOLDER)


def feature_cache(work: Work, name: str, device: torch.device) -> FeatureCache:
    work.phase(f"Loading the encoder {name}, which is downloaded on first use")
    return FeatureCache(settings.DATA_FOLDER / "features", load_encoder(name, device))
