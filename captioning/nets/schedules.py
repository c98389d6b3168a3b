"""Learning rates (thesis §4.3.2). Each follows from the run so far, so none has state to save."""

import math
from collections.abc import Sequence

from captioning.nets.settings import Training

PLATEAU_PATIENCE, PLATEAU_FACTOR = 2, 0.1
TRIANGLE_BASE = 0.1


def learning_rate(
    settings: Training, step: int, steps_an_epoch: int, dev_losses: Sequence[float]
) -> float:
    """For a step, counted from 0 at the start of training, after epochs with these losses."""
    height = 1 - abs(2 * (step % steps_an_epoch) / steps_an_epoch - 1)
    shares = {
        "linear": 1 - step / (steps_an_epoch * settings.epochs),
        "constant": 1,
        "plateau": PLATEAU_FACTOR ** _plateaus(dev_losses),
        "triangular": TRIANGLE_BASE + (1 - TRIANGLE_BASE) * height,
    }
    return settings.learning_rate * shares[settings.schedule]


def _plateaus(losses: Sequence[float]) -> int:
    best, waited, plateaus = math.inf, 0, 0
    for loss in losses:
        best, waited = (loss, 0) if loss < best else (best, waited + 1)
        if waited > PLATEAU_PATIENCE:
            plateaus, waited = plateaus + 1, 0
    return plateaus
