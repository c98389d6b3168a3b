"""Where the networks run."""

import torch

from captioning.nets.errors import ModelError


def choose_device(name: str = "auto") -> torch.device:
    """CUDA, else Apple's MPS, else the CPU. A device asked for by name must exist."""
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"The device {name!r} cannot be used here: {cause}") from error


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return str(device)
