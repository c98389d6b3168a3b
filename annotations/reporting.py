"""A study's report: cached until its ratings change, and made by a job when that takes long."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache as remember
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.urls import reverse

from annotations.models import Assignment, Purpose, Study
from annotations.report.analysis import analyse
from annotations.report.page import Pictures
from annotations.report.results import Report
from annotations.report.scores import captions_by_system, score_captions
from annotations.report.table import Options
from annotations.tables import counted_ratings, own_scorings, study_table
from captioning.formats import InputError
from captioning.formats.pictures import THUMBNAIL_SIDE, served_jpeg
from captioning.jobs.control import start_job
from captioning.jobs.work import Outcome, Work
from captioning.metrics import Method
from captioning.metrics.learned.learner import Learner
from captioning.metrics.registry import any_learned
from captioning.models import Job
from captioning.scoring import learner_for

QUICK_RATINGS = 1000  # a page waits for a report of no more
PLAIN, LEARNING = REPORT_JOBS = "report", "report-learned"  # of job

Phase = Callable[..., Callable[[int], None]]


def cached_report(study: Study, options: Options, even_if_stale: bool = False) -> Report | None:
    version, report = cache.get(_key(study, options), (None, None))
    return report if even_if_stale or version == ratings_version(study) else None


def current_report(
    study: Study,
    options: Options,
    phase: Phase = lambda *_: lambda done: None,
    learner: Learner | None = None,
) -> Report:
    """Without a learner no network is run, so the web process never imports torch."""
    if report := cached_report(study, options):
        return report
    phase("Reading the ratings")
    version, table = ratings_version(study), study_table(study)
    if not (scores := cache.get(_key(study, "scores"))):
        phase("Scoring the captions")
        metrics, method = study.dataset.metrics, Method(**study.dataset.method)
        if any_learned(metrics) and not learner:
            raise InputError("The learned metrics are not computed yet. Open the report to start.")
        captions = captions_by_system(table)
        scores = score_captions(captions, table.references, metrics, None, method, learner)
        cache.set(_key(study, "scores"), scores, timeout=3600 if scores.missing else None)
    report = analyse(table, scores, options, phase("Analysing", len(table.criteria), "criteria"))
    cache.set(_key(study, options), (version, report))
    return report


def report_or_job(study: Study, options: Options, awaited: int, wait: bool = True) -> Report | Job:
    """The report or, if it would take long and the caller can `wait`, the job that makes it.

    Ratings may come faster than reports, so what the `awaited` job made is given even if stale.
    """
    job = Job.objects.filter(kind__in=REPORT_JOBS, pk=awaited).first()
    made = bool(job and job.state == Job.State.DONE)
    if report := cached_report(study, options, even_if_stale=made):
        return report
    if wait and not is_quick(study):
        return job if job and not made else report_job(study, options)
    return current_report(study, options)


def is_quick(study: Study) -> bool:
    return cache.has_key(_key(study, "scores")) and counted_ratings(study).count() <= QUICK_RATINGS


def ratings_version(study: Study) -> object:
    """Changes whenever the report would. Finished ratings are locked, so their turns tell all."""
    repeats = Assignment.objects.filter(rater__study=study, purpose=Purpose.REPEAT)
    state: list[Iterable[object]] = [
        study.slots.filter(filled=True).values_list("holder"),
        [study.slots.count(), repeats.exclude(finished=None).count()],
        study.raters.exclude(excluded="").values_list("pk", "excluded"),
        own_scorings(study).values_list("pk"),
        [study.stopped_at, study.has_stopped()],
    ]
    return hashlib.sha256(repr([list(each) for each in state]).encode()).hexdigest()


def report_job(study: Study, options: Options) -> Job:
    """The job that is making this report, which is started if there is none."""
    key, active = _key(study, options), [Job.State.QUEUED, Job.State.RUNNING]
    if job := Job.objects.filter(
        kind__in=REPORT_JOBS, state__in=active, parameters__key=key
    ).first():
        return job
    parameters = {"study_id": study.pk, "options": asdict(options), "key": key}
    learns = any_learned(study.dataset.metrics) and not cache.has_key(_key(study, "scores"))
    return start_job(
        Job(kind=LEARNING if learns else PLAIN, title=f"Report on {study}", parameters=parameters)
    )


def prepare_report(work: Work, study_id: int, options: dict[str, Any], key: str) -> Outcome:
    study = Study.objects.get(pk=study_id)
    learner = learner_for(work, study.dataset) if work.job.kind == LEARNING else None
    current_report(study, Options(**options), work.phase, learner)
    return Outcome(reverse("report", args=[study_id]))


def study_pictures(study: Study) -> Pictures:
    def picture(name: str) -> bytes | None:
        image = study.dataset.images.get(name=name)
        return served_jpeg(image.data(), name, THUMBNAIL_SIDE) if image.file else None

    return picture


def _key(study: Study, part: object) -> str:
    dataset = study.dataset
    parts = _program(), part, dataset.references_id, dataset.metrics, sorted(dataset.method.items())
    return f"study-{study.pk}-{hashlib.sha256(repr(parts).encode()).hexdigest()}"


@remember
def _program() -> str:
    """A digest of the code, so that an upgrade never serves a result that it has corrected."""
    folders = [settings.PACKAGE.parent / app for app in ("annotations", "captioning")]
    files = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
