"""Fits the weights that detect a capture's up and scale, and validates them by leaving out one source at a time.

It reads the JSON lines that `cargo bench --bench cues` prints. Every model is linear in the cues.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from examples import MEASURED_HEIGHTS, Example, Names, importance, read
from regression import Array, Penalty, fit_choice, fit_logistic, logistic, softmax

# These two match `up.rs`.
SAME_ANSWER_DEGREES = 5.0
SURE = 0.8

# The sign that physics gives a cue's weight. A fit may ignore such a cue, but may not reverse it.
FOR_UP = {
    "exactly square surfaces",
    *("horizontal surfaces", "nearly horizontal surfaces", "vertical surfaces", "turned vertical surfaces"),
    *("vertical edges", "horizontal edges", "width over height", "length over height", "larger end plane"),
    *("a room's height in metres", "walls from end to end", "floor with no ceiling"),
    *("surfaces at table height", "clutter at table height", "things standing", "things in the open"),
    *("clearest door", "things on the ground", "smooth underside", "lit from above", "more above than below"),
    *("backdrop elevation", "backdrop brightness", "splat size", "prior", "large horizontal surfaces"),
}
AGAINST_UP = {"slanted surfaces", "beyond the ends", "mean height", "backdrop warmth", "planes midway"}
# An object's shape says so little about its up that only these are weighed.
OBJECT_CUES = {"prior", "large horizontal surfaces", "lit from above"}


@dataclass(frozen=True)
class Model:
    """The weights of each linear model, in the order of the cues."""

    up_of_place: Array
    """The indoor weights, and then the outdoor ones."""
    up_of_object: Array
    is_place: Array
    """The weights for the cues as a place, and then for those as an object."""
    is_measured: dict[str, Array]

    def probabilities(self, example: Example) -> tuple[Array, float]:
        """Give each candidate's probability of being up, and the capture's of being a place."""
        in_place = softmax(example.blended_cues @ self.up_of_place)
        in_object = softmax(example.cues @ self.up_of_object)
        place = logistic(float(expected_place_cues(example, self.up_of_place, self.up_of_object) @ self.is_place))
        return place * in_place + (1 - place) * in_object, place


def expected_place_cues(example: Example, up_of_place: Array, up_of_object: Array) -> Array:
    """Give the cues that a capture is a place, as it would stand if it were one and as it would if it were not."""
    as_place = softmax(example.blended_cues @ up_of_place) @ example.place_cues
    as_object = softmax(example.cues @ up_of_object) @ example.place_cues
    return np.concatenate([as_place, as_object])


def fit_up(examples: Sequence[Example], names: Names) -> tuple[Array, Array]:
    """Fit the weights for up in places and in objects. The prior's log odds are drawn towards a weight of 1."""
    identity = np.eye(len(names.up))
    centre = identity[names.up.index("prior")]
    signs = np.array([float(name in FOR_UP) - float(name in AGAINST_UP) for name in names.up])
    solvable = [example for example in examples if example.is_right.any()]

    places = [example for example in solvable if example.is_place]
    # The second term keeps the indoor and outdoor weights of a cue together.
    stiffness = 0.015 * np.kron(np.eye(2), identity) + 0.008 * np.kron([[1, -1], [-1, 1]], identity)
    penalty = Penalty(stiffness, np.tile(centre, 2), np.tile(signs, 2))
    of_place = fit_choice(
        [it.blended_cues for it in places], [it.is_right for it in places], importance(places), penalty
    )

    objects = [example for example in solvable if not example.is_place]
    is_used = np.array([name in OBJECT_CUES for name in names.up])
    penalty = Penalty(0.02 * identity, centre, signs)
    options = [example.cues * is_used for example in objects]
    return of_place, fit_choice(options, [it.is_right for it in objects], importance(objects), penalty)


def fit(examples: Sequence[Example], names: Names) -> Model:
    """Fit every model."""
    up_of_place, up_of_object = fit_up(examples, names)
    place_cues = [expected_place_cues(example, up_of_place, up_of_object) for example in examples]
    penalty = Penalty.ridge(0.05, len(place_cues[0]))
    is_place = fit_logistic(place_cues, [example.is_place for example in examples], importance(examples), penalty)

    is_measured = {}
    for thing in MEASURED_HEIGHTS:
        found = [example for example in examples if thing in example.measured]
        cues = [example.measured[thing].cues for example in found]
        answers = [example.measured[thing].is_right for example in found]
        penalty = Penalty.ridge(0.05, len(cues[0]))
        is_measured[thing] = fit_logistic(cues, answers, importance(found), penalty)

    return Model(up_of_place, up_of_object, is_place, is_measured)


def judge(example: Example, model: Model) -> str:
    """Say whether up is right, and whether it is in doubt."""
    probabilities, _ = model.probabilities(example)
    best = int(probabilities.argmax())
    is_same = example.directions @ example.directions[best] > np.cos(np.radians(SAME_ANSWER_DEGREES))
    verdict = "right" if example.is_right[best] else "wrong"
    return verdict if probabilities[is_same].sum() >= SURE else f"{verdict} with a doubt"


def validate(examples: Sequence[Example], names: Names) -> None:
    """Print how each source fares when it is left out."""
    tallies: dict[str, Counter[str]] = {}
    for source in sorted({example.source for example in examples} - {"generated"}):
        model = fit([example for example in examples if example.source != source], names)
        left_out = [example for example in examples if example.source == source]
        print(f"{source:28}", dict(Counter(judge(example, model) for example in left_out)))
        for example in left_out:
            tally = tallies.setdefault(example.variant, Counter())
            tally[judge(example, model)] += 1
            tally["place and object confused"] += (model.probabilities(example)[1] >= 1 / 2) != example.is_place
    for variant, tally in sorted(tallies.items()):
        print(f"all {variant:24}", dict(sorted(tally.items())))


def named(names: Sequence[str], weights: Array) -> dict[str, float]:
    """Give the weights by name, without those that are zero."""
    rounded = {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}
    return {name: weight for name, weight in rounded.items() if weight}


def main() -> None:
    """Validate, fit to everything, and write the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cues", type=Path)
    parser.add_argument("weights", type=Path)
    options = parser.parse_args()
    examples, names = read(options.cues)

    validate(examples, names)
    model = fit(examples, names)
    indoors, outdoors = np.split(model.up_of_place, 2)
    as_place, as_object = np.split(model.is_place, 2)
    weights = {
        "upIndoors": named(names.up, indoors),
        "upOutdoors": named(names.up, outdoors),
        "upOfObject": named(names.up, model.up_of_object),
        "placeAsPlace": named(names.place, as_place),
        "placeAsObject": named(names.place, as_object),
        **{f"is{thing.title()}": named(names.measured[thing], it) for thing, it in model.is_measured.items()},
    }
    options.weights.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
