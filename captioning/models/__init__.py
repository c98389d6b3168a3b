from captioning.models.datasets import Dataset, Image, Reference, ReferenceSet
from captioning.models.jobs import Job, LogLine, Worker
from captioning.models.previews import Preview
from captioning.models.systems import Caption, CaptionScores, Scoring, System, TrainedModel

__all__ = [
    "Caption",
    "CaptionScores",
    "Dataset",
    "Image",
    "Job",
    "LogLine",
    "Preview",
    "Reference",
    "ReferenceSet",
    "Scoring",
    "System",
    "TrainedModel",
    "Worker",
]
