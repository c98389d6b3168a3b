"""The four criteria, on the thesis's scale of three points."""

from annotations.models import Criterion, Study
from captioning.formats.ratings import ANCHORS

# The image comes before the references, which would pull fidelity toward the metrics under test.
STAGES = (Criterion.Evidence.NONE, Criterion.Evidence.IMAGE, Criterion.Evidence.REFERENCES)

FOUR = {
    "fluency": (
        Criterion.Evidence.NONE,
        "Does it read like good English?",
        ("Broken, or keeps repeating itself", "Awkward, or has slips", "Natural and correct"),
    ),
    "intelligibility": (
        Criterion.Evidence.NONE,
        "Can you understand it, and does it make sense?",
        ("Makes no sense", "Partly, or with effort", "Clear and sensible"),
    ),
    "fidelity": (
        Criterion.Evidence.IMAGE,
        "Does it convey what matters in the image, with the details right?",
        (
            "Wrong, or misses the subject",
            "Right subject, with errors or gaps",
            "Right, with what matters",
        ),
    ),
    "adequacy": (
        Criterion.Evidence.REFERENCES,
        "Does it cover the same points as the references?",
        ("Few or none of them", "Some of them", "All the main ones"),
    ),
}


def add_default_criteria(study: Study) -> None:
    """Adequacy is left out of a study that has no references."""
    for name, (evidence, question, anchors) in FOUR.items():
        if evidence != Criterion.Evidence.REFERENCES or study.reference_set:
            scale = [
                {"value": value, "label": label, "anchor": anchor}
                for value, (label, anchor) in enumerate(zip(ANCHORS, anchors, strict=True), start=1)
            ]
            study.criteria.create(
                name=name,
                question=question,
                scale=scale,
                evidence=evidence,
                stage=STAGES.index(evidence) + 1,
            )
