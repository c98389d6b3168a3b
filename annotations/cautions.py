"""What may spoil a study, though nothing forbids it."""

from collections.abc import Sequence

from annotations.models import Study
from captioning.formats.wording import by_system
from captioning.metrics.lengths import far_apart
from captioning.models import System


def cautions(systems: Sequence[System]) -> list[str]:
    return by_system({system.name: [system.caution] * bool(system.caution) for system in systems})


def design_warnings(study: Study, systems: Sequence[System] | None = None) -> list[str]:
    systems = list(study.systems.all()) if systems is None else systems
    lengths = {system.name: system.mean_words for system in systems}
    warnings = cautions(systems)
    if study.reference_set:
        usual = study.reference_set.mean_words
        warnings += [
            f"{name} averages {words:.1f} words and the references {usual:.1f}. "
            "The metrics punish that gap whatever the captions say."
            for name, words in lengths.items()
            if far_apart(words, usual)
        ]
    else:
        warnings.append(
            f"{study.dataset} has no references, so adequacy and the reference metrics are off."
        )
    if lengths and far_apart(min(lengths.values()), max(lengths.values())):
        shown = ", ".join(f"{name} {words:.1f}" for name, words in lengths.items())
        warnings.append(f"Length may tell annotators which system is which (words: {shown}).")
    if systems and study.raters_of(0) < 2:
        warnings.append("No image has two raters, so agreement cannot be measured.")
    return warnings
