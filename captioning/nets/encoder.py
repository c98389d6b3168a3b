"""The frozen ResNet that turns a picture into features (thesis §2.2)."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from PIL.Image import Image
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn
from torchvision import models, transforms

from captioning.nets.errors import ModelError

WEIGHTS = "model.safetensors"

PREPARE = transforms.Compose(
    [
        transforms.Resize((256, 256)),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


class Encoder:
    """A ResNet by its hub name, with weights from the hub or from `folder`."""

    def __init__(self, name: str, device: torch.device, folder: Path | None = None) -> None:
        depth = re.search(r"\bresnet(18|34|50|101|152)(?![a-z\d])", name)
        if not depth:
            raise ModelError(f"{name!r} is not a ResNet's hub name, such as timm/resnet50.a1_in1k.")
        path = _weights_file(name, folder)
        data = path.read_bytes()
        net = models.get_model(depth[0])
        try:
            net.load_state_dict(load(data))
        except (SafetensorError, RuntimeError) as error:
            raise ModelError(f"{path} does not hold the weights of a {depth[0]}.") from error
        net.fc = nn.Identity()
        self.name = name
        self.digest = hashlib.sha256(data).hexdigest()
        self.device = device
        self._net = net.eval().to(device, memory_format=torch.channels_last)

    @property
    def batch_size(self) -> int:
        return 8 if self.device.type == "cpu" else 64  # small batches stay in a CPU's cache

    @torch.no_grad()
    def __call__(self, pictures: Sequence[Image]) -> Tensor:
        """Features on the CPU, (pictures, values), from RGB pictures."""
        batch = torch.stack([PREPARE(picture) for picture in pictures])
        return self._net(batch.to(self.device, memory_format=torch.channels_last)).cpu()


def _weights_file(name: str, folder: Path | None) -> Path:
    advice = (
        f"Download https://huggingface.co/{name}/resolve/main/{WEIGHTS} into a folder, "
        "and name that folder in CAPTIONJURY_ENCODER_DIR."
    )
    if folder:
        if not (folder / WEIGHTS).is_file():
            raise ModelError(f"{folder} has no {WEIGHTS}. {advice}")
        return folder / WEIGHTS
    try:
        return Path(hf_hub_download(name, WEIGHTS))
    except (OSError, ValueError) as error:
        raise ModelError(
            f"The weights of {name} could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). {advice}"
        ) from error
