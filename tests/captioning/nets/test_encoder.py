from pathlib import Path

import pytest
import torch
from huggingface_hub import hf_hub_download
from PIL import Image

from captioning.catalogue import STARTERS
from captioning.nets import Captioner, Encoder, ModelError, choose_device

NAME, CPU = "timm/resnet18.a1_in1k", torch.device("cpu")


def test_weights_from_a_folder_equal_those_from_the_hub():
    folder = Path(hf_hub_download(NAME, "model.safetensors")).parent
    pictures = [Image.new("RGB", (50, 30), "red")]
    features = Encoder(NAME, CPU, folder)(pictures)
    assert features.shape == (1, 512)
    assert features.equal(Encoder(NAME, CPU)(pictures))


def test_with_neither_hub_nor_folder_it_says_what_to_do(installation, tmp_path):
    installation.env |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    error = installation.run("caption", "--model", "flat", tmp_path / "a.png", code=2).stderr
    assert "timm/resnet50.a1_in1k/resolve/main/model.safetensors" in error
    assert "CAPTIONJURY_ENCODER_DIR" in error


def test_a_model_refuses_another_encoders_features():
    with pytest.raises(ModelError, match="was trained on the features of timm/resnet50"):
        Captioner.load(STARTERS["flat"]).check_encoder(Encoder(NAME, CPU))


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_it_prefers_cuda_then_mps(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device().type == chosen


def test_a_named_device_must_exist():
    with pytest.raises(ModelError, match="'cuda:99' cannot be used"):
        choose_device("cuda:99")
