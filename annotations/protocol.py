"""How a study was run, in sentences for the report's methods."""

from collections import Counter, defaultdict

from annotations.criteria import Kind
from annotations.models import Criterion, Study
from annotations.models.studies import HUMAN
from annotations.report.wording import series
from captioning.formats.wording import counted

EVIDENCE = {"none": "alone", "image": "with the image", "references": "with the references"}


def protocol(study: Study) -> str:
    criteria = list(study.criteria.all())
    pairwise = criteria[0].kind == Kind.PAIR
    overlap = sum(study.raters_of(n) > study.raters_an_item for n in range(study.images))
    withdrawn = study.samples.filter(withdrawn=True).exclude(number=None).count()
    reasons = Counter(study.raters.exclude(excluded="").values_list("excluded", flat=True))
    controls = {
        "gave consent": study.consent,
        "passed a comprehension check within two tries": study.comprehension,
        f"practised on {counted(study.practice, 'other image')}": study.practice,
        f"met a hidden check on one image in {study.check_every}": study.check_every,
        f"met a hidden repeat as one image in {study.repeat_every}": study.repeat_every,
    }
    sentences = [
        f"From {study.dataset}, {counted(study.images, 'image')} were drawn at random (seed "
        f"{study.seed})"
        + " among those whose captions were not all alike" * (pairwise and not study.hidden_human)
        + f", each for {counted(study.raters_an_item, 'rater')}"
        + f", and {overlap:,} of them for {study.extra_raters} more" * bool(overlap)
        + ".",
        f"The study opened with {study.opened_with:,} and was extended."
        if study.opened_with and study.opened_with < study.images
        else "",
        _stopping(study),
        f"Images withdrawn since: {withdrawn:,}." * bool(withdrawn),
        _anchor(study),
        f"One reference of each image was held out and rated as the system {HUMAN}; all systems "
        "were scored against the rest." * study.hidden_human,
        "Blind to the systems, a rater saw an image's captions "
        + ("in pairs, with sides balanced," if pairwise else "together,")
        + f" in one normalised style and in shuffled order, and judged them {_answers(criteria)}.",
        _stages(study, criteria),
        f"Raters {series([text for text, used in controls.items() if used])}."
        * any(controls.values()),
        f"Raters excluded, whose work was offered to others: {reasons.total():,} "
        f"({'; '.join(f'{reason}: {n}' for reason, n in reasons.items())})." * bool(reasons),
        "The main comparison, on {}, of {} and {}, was declared at opening.".format(
            *study.main_comparison
        )
        if study.main_comparison
        else "",
        study.dataset.note,
    ]
    return " ".join(filter(None, sentences))


def _stopping(study: Study) -> str:
    if not study.stop_early:
        return ""
    return (
        f"It was set to stop once {'the main' if study.main_comparison else 'every'} comparison "
        "was settled"
        + f" or known within {study.precision}% of the scale" * bool(study.precision)
        + (f", and stopped after {study.stopped_at:,} images." if study.stopped_at else ".")
    )


def _anchor(study: Study) -> str:
    if not (earlier := study.cloned_from):
        return ""
    anchors = series([system.name for system in study.systems.filter(studies=earlier)])
    return (
        f"They are images of the study {earlier}"
        + f", with {anchors} as the anchor" * bool(anchors)
        + "."
    )


def _answers(criteria: list[Criterion]) -> str:
    ways = {
        Kind.SLIDER: "on sliders from 0 to 100",
        Kind.PAIR: "by choosing one, both or neither",
        Kind.SPANS: "by marking errors",
    }
    used = (ways.get(Kind(c.kind), f"on {len(c.anchors)}-point scales") for c in criteria)
    return series(list(dict.fromkeys(used)))


def _stages(study: Study, criteria: list[Criterion]) -> str:
    names = defaultdict(list)
    for criterion in criteria:
        names[criterion.evidence].append(criterion.name)
    steps = [f"{EVIDENCE[key]} ({series(each)})" for key, each in names.items()]
    if len(steps) == 1:
        return f"They were shown {steps[0]}."
    if study.design == Study.Design.AT_ONCE:
        return f"All the evidence was shown at once, for {series([c.name for c in criteria])}."
    if study.design == Study.Design.INDEPENDENT:
        return f"For each image, different people judged them {series(steps)}."
    return (
        f"Evidence was revealed in stages: {', then '.join(steps)}. Each stage was locked before "
        "the next was shown."
    )
