"""Penalised regression, by a linear model plus one hidden layer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_STEPS = 200


@dataclass(frozen=True)
class Network:
    """A linear model, and a hidden layer of tanh units beside it."""

    linear: Array
    hidden: Array
    """It has a row for each cue, and a column for each unit."""
    biases: Array
    outputs: Array

    def apply(self, cues: Array) -> Array:
        """Give the log odds of each row of cues."""
        return np.asarray(cues @ self.linear + np.tanh(cues @ self.hidden + self.biases) @ self.outputs)


@dataclass(frozen=True)
class Design:
    """The shape of a network, and a Gaussian prior on its weights."""

    stiffness: Array
    centre: Array
    signs: Array
    """The sign that each linear weight must have, which is 0 if it may have either."""
    hidden_inputs: Mask
    """The cues that the hidden units see."""
    units: int = 0
    hidden_stiffness: float = 0.0

    @staticmethod
    def ridge(count: int, stiffness: float, units: int = 0, hidden_stiffness: float = 0.0) -> "Design":
        """Draw the weights of so many cues alike towards zero."""
        zeros = np.zeros(count)
        return Design(stiffness * np.eye(count), zeros, zeros, np.ones(count, bool), units, hidden_stiffness)


@dataclass(frozen=True)
class Choices:
    """The options of all the examples, as rows."""

    cues: Array
    is_right: Mask
    is_scored: Mask
    """An option that is not scored has log odds of 0."""
    sizes: list[int]
    """How many options each example has."""
    importance: Array


def softmax(log_odds: Array) -> Array:
    """Give probabilities in proportion to these odds."""
    odds = np.exp(log_odds - log_odds.max())
    return np.asarray(odds / odds.sum())


def logistic(log_odds: float) -> float:
    """Give the probability that has these odds."""
    return float(1 / (1 + np.exp(-log_odds)))


def fit_choice(options: Sequence[Array], right: Sequence[Mask], importance: Array, design: Design) -> Network:
    """Fit the log odds of options. Each example's rows are its options, of which some are right."""
    is_right = np.concatenate(right)
    sizes = [len(rows) for rows in options]
    return fit(Choices(np.vstack(options), is_right, np.ones_like(is_right), sizes, importance), design)


def fit_logistic(cues: Sequence[Array], answers: Sequence[bool], importance: Array, design: Design) -> Network:
    """Fit the log odds that the answer is yes."""
    is_right = np.array([[answer, not answer] for answer in answers]).ravel()
    is_yes = np.tile([True, False], len(answers))
    return fit(Choices(np.repeat(cues, 2, axis=0), is_right, is_yes, [2] * len(answers), importance), design)


def fit(choices: Choices, design: Design) -> Network:
    """Find the most probable weights by L-BFGS. The hidden units are fitted to standardised cues."""
    firsts = np.cumsum([0, *choices.sizes[:-1]])
    owner = np.repeat(np.arange(len(firsts)), choices.sizes)
    seen = choices.cues[:, design.hidden_inputs]
    mean = seen.mean(axis=0)
    deviation = seen.std(axis=0) + 0.05
    standard = (seen - mean) / deviation
    ends = np.cumsum([len(design.centre), len(mean) * design.units, design.units])

    def normalise(log_odds: Array) -> tuple[Array, Array]:
        """Give the logarithm of each example's total odds, and each option's share of that."""
        greatest = np.maximum.reduceat(log_odds, firsts)
        odds = np.exp(log_odds - greatest[owner])
        totals = np.add.reduceat(odds, firsts)
        return greatest + np.log(totals), odds / totals[owner]

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        linear, hidden, biases, outputs = np.split(weights, ends)
        units = np.tanh(standard @ hidden.reshape(len(mean), design.units) + biases)
        log_odds = choices.is_scored * (choices.cues @ linear + units @ outputs)
        log_total, predicted = normalise(log_odds)
        log_right, target = normalise(np.where(choices.is_right, log_odds, -np.inf))
        by_row = choices.is_scored * choices.importance[owner] * (predicted - target)
        by_unit = by_row[:, None] * outputs * (1 - units**2)
        pull = design.stiffness @ (linear - design.centre)
        penalty = (linear - design.centre) @ pull + design.hidden_stiffness * (hidden @ hidden + outputs @ outputs)
        gradients = [
            choices.cues.T @ by_row + pull,
            (standard.T @ by_unit).ravel() + design.hidden_stiffness * hidden,
            by_unit.sum(axis=0),
            units.T @ by_row + design.hidden_stiffness * outputs,
        ]
        return float(choices.importance @ (log_total - log_right) + penalty / 2), np.concatenate(gradients)

    noise = np.random.default_rng(0).normal(0, 0.12, (len(mean) + 2) * design.units)
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in np.r_[design.signs, 0 * noise]]
    start = np.concatenate([design.centre, noise])
    best = minimize(loss_and_gradient, start, jac=True, bounds=bounds, options={"maxiter": MAX_STEPS}).x

    linear, hidden, biases, outputs = np.split(best, ends)
    of_raw_cues = np.zeros((len(linear), design.units))
    of_raw_cues[design.hidden_inputs] = hidden.reshape(len(mean), design.units) / deviation[:, None]
    return Network(linear, of_raw_cues, biases - mean @ of_raw_cues[design.hidden_inputs], outputs)
