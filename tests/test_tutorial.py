"""Follows docs/tutorial.md up to the invitations, on drawn images and with no hub model."""

import re
import shlex

from django.core.management import call_command
from PIL import Image

from annotations.models import Entry, Study
from tests.support import ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8").replace("\\\n", "")
SPLITS = {"train": range(4), "dev": range(4, 6), "test": range(6, 20)}


def write_flickr8k(folder):
    folder.mkdir()
    lines = []
    for split, numbers in SPLITS.items():
        (folder / f"Flickr_8k.{split}Images.txt").write_text("".join(f"{n}.jpg\n" for n in numbers))
        for n in numbers:
            Image.new("RGB", (32, 32), (8 * n, 0, 0)).save(folder / f"{n}.jpg")
            lines += [f"{n}.jpg#{k}\tA square of shade {n} in view {k} .\n" for k in range(5)]
    (folder / "Flickr8k.token.txt").write_text("".join(lines))


def test_its_commands_open_a_study_with_the_hidden_human(
    transactional_db, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    write_flickr8k(tmp_path / "Flickr8k")
    page = re.sub(r"~/|--model HuggingFaceTB/\S+|\./run serve", "", PAGE)
    for command in re.findall(r"^    \./run (.*)", page, re.MULTILINE):
        if command.startswith("study close"):
            assert Study.objects.get().state == "open"
            break
        call_command(*shlex.split(command))
    systems = list(Entry.objects.values_list("system", flat=True))
    expected = ["coherent", "flat", "hierarchical", "human", "nearest"]
    assert sorted(systems) == sorted(expected * 12)
    assert len(re.findall(r"rater-00\d\thttp", capsys.readouterr().out)) == 2
