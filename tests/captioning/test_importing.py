import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from captioning.formats import InputError
from captioning.models import CaptionScores, Dataset, Image, Job, Reference, System
from captioning.planning.data import plan_dataset_import, plan_system_import
from tests.support import references, run, write_dataset

pytestmark = pytest.mark.django_db


def stored_files(settings):
    return [path for path in settings.DATA_FOLDER.rglob("*") if path.is_file()]


def test_it_stores_images_and_references(dataset):
    image = dataset.images.get(source_id="2")
    assert image.picture().size == (42, 30)
    assert dataset.reference_texts()[image.name] == references(2)


def test_every_caption_and_system_is_scored_after_an_import(systems):
    scoring = systems[0].scoring()
    assert CaptionScores.objects.count() == 18
    assert scoring.corpus["bleu1"] == pytest.approx(3 / 6)  # "a red square", of six words
    each = [scores.values["cider_d"] for scores in scoring.captions.all()]
    assert scoring.corpus["cider_d"] == pytest.approx(sum(each) / 6)


def test_a_broken_image_is_named_and_nothing_is_stored(tmp_path, settings):
    path = write_dataset(tmp_path / "data")
    (path.parent / "COCO_val2014_000000000005.jpg").write_text("<html>404</html>")
    job = run(plan_dataset_import("shapes", path))
    assert (job.state, "000005.jpg: not a JPEG" in job.error) == ("failed", True)
    assert not any([Dataset.with_hidden.all(), Image.objects.all(), Reference.objects.all()])
    assert stored_files(settings) == []


def test_an_image_may_lack_its_file(tmp_path):
    path = write_dataset(tmp_path / "data")
    (path.parent / "COCO_val2014_000000000005.jpg").unlink()
    job = run(plan_dataset_import("shapes", path))
    assert Image.objects.get(file="").source_id == "5"
    assert "000005.jpg" in job.log.last().text


def test_a_name_is_refused_even_if_it_was_taken_while_the_job_waited(tmp_path):
    path = write_dataset(tmp_path / "data")
    jobs = [plan_dataset_import("shapes", path) for _ in range(2)]
    assert [run(job).state for job in jobs] == ["done", "failed"]
    assert Dataset.with_hidden.count() == 1
    with pytest.raises(InputError, match="already called 'shapes'"):
        plan_dataset_import(" shapes ", path)


def test_a_job_that_is_run_again_imports_nothing_twice(dataset):
    Job.objects.update(state="queued")
    assert run(Job.objects.get()).state == "done"
    assert Image.objects.count() == 6


@pytest.mark.parametrize("path", ["~nobodyhere/x", "/" + "x" * 300, "/nowhere"])
def test_a_path_that_leads_nowhere_is_refused(signed_in, path):
    page = signed_in("admin").post("/datasets/import/", {"name": "d", "path": path})
    assert "no such file or folder" in page.text


def test_a_bad_system_stores_nothing(dataset, tmp_path):
    (tmp_path / "r.json").write_text('[{"image_id": 1, "caption": "x"}, {"image_id": 2}]')
    job = run(plan_system_import(dataset, "bad", tmp_path / "r.json", skip_unmatched=False))
    assert job.error == 'r.json, entry 2: "caption" is missing'
    assert not System.with_hidden.exists()


@pytest.mark.parametrize("whole", [True, False])
def test_an_uploaded_zip_is_unpacked_and_then_deleted(signed_in, tmp_path, settings, whole):
    write_dataset(tmp_path / "data")
    shutil.make_archive(tmp_path / "all", "zip", tmp_path, "data")
    upload = SimpleUploadedFile(
        "all.ZIP", (tmp_path / "all.zip").read_bytes()[: None if whole else 99]
    )
    signed_in("admin").post("/datasets/import/", {"name": "zipped", "uploads": [upload]})
    job = run(Job.objects.get())
    assert ("cannot be unpacked" in job.error) != whole
    assert not job.can_retry
    assert len(stored_files(settings)) == Image.objects.exclude(file="").count() == 6 * whole
