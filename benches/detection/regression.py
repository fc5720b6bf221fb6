"""Penalised regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_STEPS = 60
CONVERGED = 1e-3


@dataclass(frozen=True)
class Penalty:
    """A Gaussian prior on the weights, and the sign that each must have, which is 0 if it may have either."""

    stiffness: Array
    centre: Array
    signs: Array

    @staticmethod
    def ridge(strength: float, count: int) -> "Penalty":
        """Draw so many weights alike towards zero."""
        return Penalty(strength * np.eye(count), np.zeros(count), np.zeros(count))


def softmax(log_odds: Array) -> Array:
    """Give probabilities in proportion to these odds."""
    odds = np.exp(log_odds - log_odds.max())
    return np.asarray(odds / odds.sum())


def logistic(log_odds: float) -> float:
    """Give the probability that has these odds."""
    return float(1 / (1 + np.exp(-log_odds)))


def fit_choice(options: Sequence[Array], right: Sequence[Mask], importance: Array, penalty: Penalty) -> Array:
    """Fit a conditional logit by projected Newton steps. Each example's rows are options, of which some are right."""
    cues = np.vstack(options)
    is_right = np.concatenate(right)
    sizes = [len(rows) for rows in options]
    firsts = np.cumsum([0, *sizes[:-1]])
    owner = np.repeat(np.arange(len(options)), sizes)

    def shares(log_odds: Array) -> Array:
        odds = np.exp(log_odds - np.maximum.reduceat(log_odds, firsts)[owner])
        return np.asarray(odds / np.add.reduceat(odds, firsts)[owner])

    weights = penalty.centre.copy()
    for _ in range(MAX_STEPS):
        predicted = shares(cues @ weights)
        target = shares(np.where(is_right, cues @ weights, -np.inf))
        gradient = cues.T @ (importance[owner] * (predicted - target)) + penalty.stiffness @ (weights - penalty.centre)
        centred = cues - np.add.reduceat(predicted[:, None] * cues, firsts)[owner]
        hessian = centred.T @ ((importance[owner] * predicted)[:, None] * centred) + penalty.stiffness
        is_free = (weights != 0) | (penalty.signs * gradient <= 0)
        step = np.zeros_like(weights)
        step[is_free] = np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient[is_free])
        moved = weights - step / max(1.0, 2 * float(np.abs(step).max()))
        moved[penalty.signs * moved < 0] = 0
        change = np.abs(moved - weights).max()
        weights = moved
        if change < CONVERGED:
            break
    return weights


def fit_logistic(cues: Sequence[Array], answers: Sequence[bool], importance: Array, penalty: Penalty) -> Array:
    """Fit the log odds that the answer is yes."""
    options = [np.vstack([row, np.zeros_like(row)]) for row in cues]
    right = [np.array([answer, not answer]) for answer in answers]
    return fit_choice(options, right, importance, penalty)
