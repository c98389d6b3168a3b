import json
from collections import Counter

import pytest

from captioning.formats import ImageRecord, InputError, read_dataset
from captioning.formats.datasets import locate_pictures

TOKENS = "a.jpg#0\tA naïve café owner .\na.jpg#1\tHe isn’t there .\nb.jpg#0\tA dog .\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n\n"])
def test_it_reads_flickr8k_however_it_was_saved(tmp_path, encoding, line_end):
    for name, text in {"Flickr8k.token.txt": TOKENS, "Flickr_8k.testImages.txt": "b.jpg\n"}.items():
        (tmp_path / name).write_bytes(text.replace("\n", line_end).encode(encoding))
    (tmp_path / "Flickr8k.lemma.token.txt").write_text("a.jpg#0\tA lemma\n")
    assert [(i.name, i.split, i.references) for i in read_dataset(tmp_path)] == [
        ("a.jpg", "", ["A naïve café owner .", "He isn’t there ."]),
        ("b.jpg", "test", ["A dog ."]),
    ]


def test_it_undoes_a_spreadsheets_quoting(tmp_path):
    (tmp_path / "t").write_text('a.jpg#0\t"A ""big"" dog"\na.jpg#1\t" Stop "\n')
    assert read_dataset(tmp_path / "t")[0].references == ['A "big" dog', '" Stop "']


def coco(images=({"id": 1, "file_name": "a.jpg"},), annotations=()):
    return json.dumps({"images": images, "annotations": annotations})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("hello there", "neither COCO"),
        ('{"images": [\n,]}', "line 2, column 1: not valid JSON"),
        ("[" * 100_000, "cannot be read"),
        ('[{"image_id": 1}]', "A list of captions is a system"),
        (coco([]), "lists no images"),
        (coco([{"id": 1}, {"id": "1"}]), "image 2: an earlier image"),
        (coco([7]), 'image 1: "id" is missing'),
        (coco(annotations=[{"image_id": 2, "caption": "x"}]), "annotation 1: image 2 is not in"),
        (coco(annotations=[{"image_id": 1, "caption": None}]), "must be text, not null"),
        (coco(annotations=[{"image_id": 1, "caption": " "}]), "is empty"),
        (TOKENS + "c.jpg A cat\n", "line 4: expected a name"),
        (TOKENS + "c.jpg#0\tA cat\tRemarks\n", "line 4: expected a name"),
        (TOKENS + "b.jpg#0\tAgain\n", "line 4: b.jpg#0 is given twice"),
    ],
    ids=range(14),
)
def test_it_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "refs").write_text(text)
    with pytest.raises(InputError, match=f"^refs.*{cause}"):
        read_dataset(tmp_path / "refs")


def test_it_never_follows_a_path_out_of_the_folder(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "private.jpg").touch()
    (tmp_path / "images" / "DOG.JPG").touch()
    records = [
        ImageRecord(n) for n in ("../private.jpg", str(tmp_path / "private.jpg"), "x/dog.jpg")
    ]
    assert locate_pictures(records, tmp_path / "images") == {
        "x/dog.jpg": tmp_path / "images/DOG.JPG"
    }


def test_it_does_not_guess_between_two_files_of_one_name(tmp_path):
    for folder in ("train", "val", "__MACOSX"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.jpg").touch()
    assert locate_pictures([ImageRecord("val/a.jpg")], tmp_path) == {
        "val/a.jpg": tmp_path / "val/a.jpg"
    }
    with pytest.raises(InputError, match=r"any of train/a\.jpg, val/a\.jpg\."):
        locate_pictures([ImageRecord("a.jpg")], tmp_path)


def test_it_reads_the_real_datasets(shared):
    flickr = read_dataset(shared / "flickr8k")
    assert Counter(i.split for i in flickr) == {"train": 6000, "dev": 1000, "test": 1000, "": 93}
    assert len(locate_pictures(flickr, shared / "flickr8k")) == 8091
    sample = read_dataset(shared / "coco-sample")
    assert (len(sample), sum(len(image.references) for image in sample)) == (50, 250)
