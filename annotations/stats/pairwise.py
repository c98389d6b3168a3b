"""Win rates and Bradley–Terry strengths, from contests between two systems on one image."""

import numpy as np

from annotations.stats.resampling import Draws, Floats, Integers, ratio, tally, weighted_mean

MOST_ROUNDS, TOLERANCE = 2000, 1e-9
UNBOUNDED = "Strengths are unbounded while some systems never win or tie against the rest."


def win_rates(
    first: Integers, second: Integers, outcome: Floats, image: Integers, weights: Floats
) -> list[Draws]:
    """For each system. An outcome is 1 if the first won, 0 if the second did, and 0.5 for a tie."""
    system, won, image = np.r_[first, second], np.r_[outcome, 1 - outcome], np.r_[image, image]
    return [
        weighted_mean(won[system == n], image[system == n], weights, "It met no other system.")
        for n in range(system.max() + 1)
    ]


def bradley_terry(
    first: Integers, second: Integers, outcome: Floats, image: Integers, weights: Floats
) -> list[Draws]:
    """Strengths that sum to 1, by Hunter's MM algorithm (2004). A tie is half a win for each."""
    k = max(first.max(), second.max()) + 1
    cells, won = np.r_[first * k + second, second * k + first], np.r_[outcome, 1 - outcome]
    wins = tally(cells, np.r_[image, image], (k * k, len(weights)), won) @ weights
    wins = wins.T.reshape(-1, k, k)  # (resamples, winner, loser)
    reaches = np.linalg.matrix_power((wins > 0) + np.eye(k), k) > 0
    bounded = reaches.all((1, 2))
    wins = wins[bounded]
    games, strength = wins + wins.swapaxes(1, 2), np.full((len(wins), k), 1 / k)
    for _ in range(MOST_ROUNDS):
        before = strength
        strength = ratio(wins.sum(2), (games / (before[:, :, None] + before[:, None])).sum(2))
        strength /= strength.sum(1, keepdims=True)
        if np.abs(strength - before).max(initial=0) < TOLERANCE:
            break
    values = np.full((k, weights.shape[1]), np.nan)
    values[:, bounded] = strength.T
    contests = np.bincount(np.r_[first, second], minlength=k)
    images = len(np.unique(image))
    return [Draws(row, int(n), images, UNBOUNDED) for row, n in zip(values, contests, strict=True)]
