"""Captions whose right rating is known, for hidden checks and for practice."""

import random
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from annotations.blinding import shown_text
from annotations.criteria import CHOSEN, Kind
from annotations.models import Criterion, Decoy, Item, Sample

CANDIDATES = 30
FEWEST_WORDS = 5  # fewer may still read well when shuffled
WHY = {
    Decoy.SHUFFLED: "Its words were shuffled, so it is not good English.",
    Decoy.FOREIGN: "It was written for another image.",
}
WHY_GOOD = {
    Decoy.SHUFFLED: "A person wrote it, and it can be read as it stands.",
    Decoy.FOREIGN: "A person wrote it for this image.",
}


def make_decoys(
    sample: Sample,
    kinds: Collection[str],
    own: Sequence[str],
    references: Sequence[str],
    pool: Mapping[int, Sequence[str]],
) -> Iterator[Item]:
    """Each is the plainest of several candidates, so that a careful rater cannot fail it."""
    rng = random.Random(f"{sample.study.seed} decoys {sample.number} {own}")
    words = _words(max(own, key=lambda text: len(set(_words(text)))))
    if Decoy.SHUFFLED in kinds and len(set(words)) >= FEWEST_WORDS:
        orders = [rng.sample(words, len(words)) for _ in range(CANDIDATES)]
        worst = min(orders, key=lambda order: len(set(pairwise(order)) & set(pairwise(words))))
        yield Item(sample=sample, text=shown_text(" ".join(worst)), decoy=Decoy.SHUFFLED)
    others = [t for image, texts in pool.items() if image != sample.image_id for t in texts if t]
    if Decoy.FOREIGN in kinds and others:
        seen = {word for text in (*own, *references) for word in _words(text) if len(word) > 2}
        candidates = rng.choices(others, k=CANDIDATES)
        furthest = min(candidates, key=lambda text: len(seen.intersection(_words(text))))
        if shown_text(furthest) not in map(shown_text, own):
            yield Item(sample=sample, text=shown_text(furthest), decoy=Decoy.FOREIGN)


def _words(text: str) -> list[str]:
    return re.findall(r"[\w'-]+", shown_text(text).lower())


def right_answers(criterion: Criterion, items: Sequence[Item]) -> list[int] | None:
    """For a decoy, the lower half of the scale or not choosing it. None if nothing is known."""
    decoys = [bool(item.decoy) and item.decoy == criterion.decoy for item in items]
    if not any(decoys):
        return None
    if criterion.kind == Kind.PAIR:
        return [answer for answer, chosen in CHOSEN.items() if not chosen[decoys.index(True)]]
    return list(criterion.values[: len(criterion.values) // 2])


def feedback(criterion: Criterion, items: Sequence[Item]) -> tuple[list[int], str] | None:
    """In practice: the answers that are right, and why."""
    if right := right_answers(criterion, items):
        side = "AB"[[item.decoy for item in items].index(criterion.decoy)]
        return right, f"Caption {side}: " * (len(items) > 1) + WHY[Decoy(criterion.decoy)]
    if criterion.decoy and [item.decoy for item in items] == [""]:
        upper = criterion.values[len(criterion.values) // 2 :]
        return list(upper), WHY_GOOD[Decoy(criterion.decoy)]
    return None
