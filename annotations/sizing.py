"""How many images, raters and people a draft needs, from a pilot or from assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

from annotations.criteria import Kind
from annotations.models import Criterion, Study
from annotations.pilots import pilot_noise
from annotations.report.table import Table
from annotations.stats.power import Design, Noise, Planner
from annotations.stats.resampling import FEWEST_IMAGES
from captioning.formats import InputError

# Differences and spreads are in per cent of the scale, from its lowest point to its highest.
SPREADS = {Kind.SCALE: 40, Kind.SLIDER: 40, Kind.SPANS: 60, Kind.PAIR: 80}
AGREEMENT = 0.5
DIFFERENCE, TASTE = 1 / 4, 1 / 8  # of the usual spread
SIZES = ("images", "raters_an_item", "overlap")


@dataclass(frozen=True)
class Assumptions:
    """All in per cent. What is None is measured in the pilot, or else takes its usual value."""

    difference: float | None = None
    spread: float | None = None
    agreement: float | None = None
    taste: float | None = None
    saving: float | None = None
    pilot: Table | None = None

    def __post_init__(self) -> None:
        if self.difference is not None and not 0 < self.difference <= 100:
            raise InputError("The difference to detect must be above 0, and at most 100%.")


@dataclass(frozen=True)
class Plan:
    planner: Planner
    difference: float  # that is sought
    recommended: Design

    @property
    def is_out_of_reach(self) -> bool:
        best = self.recommended
        return best.images < FEWEST_IMAGES or self.planner.detectable(best) > self.difference

    def describe(self, design: Design) -> str:
        if design.images < FEWEST_IMAGES:
            return "So few images can show no difference."
        raters = f"{design.raters} rater{'s' * (design.raters > 1)} an item"
        overlap = f" and {design.overlap}% overlap" * bool(design.overlap)
        return (
            f"{design.images:,} images, with {raters}{overlap}, detect a difference of "
            f"{self.planner.detectable(design):.1f}% of the scale four times in five, if "
            f"{self.planner.pool(design):,} or more people share the work evenly."
        )


def design_of(study: Study) -> Design:
    return Design(study.images, study.raters_an_item, study.overlap, study.extra_raters)


def plan(
    study: Study, systems: int, criteria: Sequence[Criterion], available: int, given: Assumptions
) -> Plan:
    spread = max(SPREADS[Kind(criterion.kind)] for criterion in criteria)
    usual = Noise(spread, AGREEMENT, spread * TASTE)
    shares = {"agreement": given.agreement, "saving": given.saving}
    stated = {"spread": given.spread, "taste": given.taste}
    stated |= {key: value and value / 100 for key, value in shares.items()}
    noise = replace(
        pilot_noise(given.pilot, criteria, usual) if given.pilot else usual,
        **{k: v for k, v in stated.items() if v is not None},
    )
    if study.stop_early:  # the rule looks at the plain differences
        noise = replace(noise, saving=0)
    comparisons = 1 if study.main_comparison else max(1, comb(systems, 2))
    planner = Planner(noise, systems, max(1, available), comparisons, study.stop_early)
    difference = given.difference or usual.spread * DIFFERENCE
    return Plan(planner, difference, planner.recommend(difference))


def follow(study: Study, made: Plan) -> None:
    """Fill in the sizes that were left out."""
    planner, design = made.planner, made.recommended
    if study.images:
        design = planner.design(study.images, study.raters_an_item or 1)
    elif study.raters_an_item:
        design = planner.recommend(made.difference, study.raters_an_item)
    if study.overlap in (None, ""):
        study.overlap = design.overlap
    study.images = study.images or design.images
    study.raters_an_item = study.raters_an_item or design.raters
