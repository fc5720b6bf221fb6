"""Fits the weights that detect a capture's up and scale, and validates them by leaving out one source at a time.

It reads the JSON lines that `cargo bench --bench cues` prints.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from examples import Example, Names, importance, read
from regression import Array, Design, Network, fit_choice, fit_logistic, logistic, softmax

# These two match `up.rs`.
SAME_ANSWER_DEGREES = 5.0
SURE = 0.8

# The sign that physics gives a cue's weight. A fit may ignore such a cue, but may not reverse it.
FOR_UP = {
    *("exactly square surfaces", "ends differ in colour", "walls are banded"),
    *("horizontal surfaces", "nearly horizontal surfaces", "vertical surfaces", "turned vertical surfaces"),
    *("vertical edges", "horizontal edges", "width over height", "length over height", "larger end plane"),
    *("a room's height in metres", "walls from end to end", "floor with no ceiling"),
    *("surfaces at table height", "clutter at table height", "things standing", "things in the open"),
    *("clearest door", "things on the ground", "smooth underside", "lit from above", "more above than below"),
    *("backdrop elevation", "backdrop brightness", "splat size", "prior", "large horizontal surfaces"),
}
AGAINST_UP = {"slanted surfaces", "beyond the ends", "mean height", "backdrop warmth", "planes midway"}
# An object's shape says so little about its up that only these are weighed, each with this sign. Cameras see an object
# from above, so its top has the finer splats, unlike a place's.
OBJECT_CUES = {
    "prior": 1,
    "large horizontal surfaces": 1,
    "lit from above": 1,
    "floor with no ceiling": 1,
    "splat size": -1,
}
# A hidden layer does not help to tell a room in validation, so that model has none.
MEASUREMENT_UNITS = {"room": 0, "landscape": 6, "door": 6, "table": 6}
# A hidden unit whose weight in the result is less than this is dropped.
LEAST_OUTPUT = 0.01


@dataclass(frozen=True)
class Model:
    """The fitted networks."""

    up_of_place: Network
    """It takes an example's `blended_cues`."""
    up_of_object: Network
    is_place: Network
    """It takes the cues as a place, and then those as an object."""
    is_measured: dict[str, Network]

    def probabilities(self, example: Example) -> tuple[Array, float]:
        """Give each candidate's probability of being up, and the capture's of being a place."""
        in_place = softmax(self.up_of_place.apply(example.blended_cues))
        in_object = softmax(self.up_of_object.apply(example.cues))
        place = logistic(float(self.is_place.apply(expected_place_cues(example, self.up_of_place, self.up_of_object))))
        return place * in_place + (1 - place) * in_object, place


def expected_place_cues(example: Example, up_of_place: Network, up_of_object: Network) -> Array:
    """Give the cues that a capture is a place, as it would stand if it were one and as it would if it were not."""
    as_place = softmax(up_of_place.apply(example.blended_cues)) @ example.place_cues
    as_object = softmax(up_of_object.apply(example.cues)) @ example.place_cues
    return np.concatenate([as_place, as_object])


def fit_up(examples: Sequence[Example], names: Names) -> tuple[Network, Network]:
    """Fit the networks for up in places and in objects. The prior's log odds are drawn towards a weight of 1."""
    identity = np.eye(len(names.up))
    prior = identity[names.up.index("prior")]
    signs = np.array([float(name in FOR_UP) - float(name in AGAINST_UP) for name in names.up])
    solvable = [example for example in examples if example.is_right.any()]

    places = [example for example in solvable if example.is_place]
    design = Design(
        # This keeps the indoor and outdoor weights of a cue together, and the third copy's linear weights at zero.
        stiffness=np.kron([[0.18, -0.06, 0], [-0.06, 0.18, 0], [0, 0, 10]], identity).astype(float),
        centre=np.outer([1, 1, 0], prior).ravel(),
        signs=np.outer([1, 1, 0], signs).ravel(),
        hidden_inputs=np.outer([0, 0, 1], 1 - prior).ravel() > 0,
        units=16,
        hidden_stiffness=0.55,
    )
    options = [example.blended_cues for example in places]
    of_place = fit_choice(options, [example.is_right for example in places], importance(places), design)

    objects = [example for example in solvable if not example.is_place]
    object_signs = np.array([OBJECT_CUES.get(name, 0) for name in names.up], float)
    is_used = object_signs != 0
    design = Design(0.1 * identity, prior, object_signs, is_used)
    options = [example.cues * is_used for example in objects]
    return of_place, fit_choice(options, [example.is_right for example in objects], importance(objects), design)


def fit(examples: Sequence[Example], names: Names) -> Model:
    """Fit every network."""
    up_of_place, up_of_object = fit_up(examples, names)
    place_cues = [expected_place_cues(example, up_of_place, up_of_object) for example in examples]
    design = Design.ridge(len(place_cues[0]), 0.3, units=8, hidden_stiffness=0.25)
    is_place = fit_logistic(place_cues, [example.is_place for example in examples], importance(examples), design)

    is_measured = {}
    for thing, units in MEASUREMENT_UNITS.items():
        found = [example for example in examples if thing in example.measured]
        cues = [example.measured[thing].cues for example in found]
        answers = [example.measured[thing].is_right for example in found]
        design = Design.ridge(len(cues[0]), 0.3, units, hidden_stiffness=0.5)
        is_measured[thing] = fit_logistic(cues, answers, importance(found), design)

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


def as_json(names: Sequence[str], network: Network) -> str:
    """Give a network as `model.rs` reads it, with one cue on each line. Unused cues and units are left out."""
    is_used = np.abs(network.outputs) >= LEAST_OUTPUT
    rows = np.column_stack([network.linear, network.hidden[:, is_used]]).round(3) + 0.0
    lines = [f"    {json.dumps(name)}: {row.tolist()}" for name, row in zip(names, rows, strict=True) if row.any()]
    weights = ",\n".join(lines)
    biases = network.biases[is_used].round(3).tolist()
    outputs = network.outputs[is_used].round(3).tolist()
    return f'{{"biases": {biases}, "outputs": {outputs}, "weights": {{\n{weights}\n  }}}}'


def write(model: Model, names: Names, path: Path) -> None:
    """Write every network."""
    up = model.up_of_place
    indoors, outdoors, either = np.split(up.linear, 3)
    hidden = np.split(up.hidden, 3)[2]
    place_names = [f"{name}, {case}" for case in ("as a place", "as an object") for name in names.place]
    networks = {
        "upIndoors": as_json(names.up, Network(indoors, 0 * hidden, up.biases, 0 * up.outputs)),
        "upOutdoors": as_json(names.up, Network(outdoors, 0 * hidden, up.biases, 0 * up.outputs)),
        "upInteractions": as_json(names.up, Network(either, hidden, up.biases, up.outputs)),
        "upOfObject": as_json(names.up, model.up_of_object),
        "isPlace": as_json(place_names, model.is_place),
        **{f"is{thing.title()}": as_json(names.measured[thing], it) for thing, it in model.is_measured.items()},
    }
    path.write_text("{\n" + ",\n".join(f'  "{name}": {text}' for name, text in networks.items()) + "\n}\n")


def main() -> None:
    """Fit to everything, write the weights, and validate."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cues", type=Path)
    parser.add_argument("weights", type=Path)
    options = parser.parse_args()
    examples, names = read(options.cues)

    write(fit(examples, names), names, options.weights)
    validate(examples, names)


if __name__ == "__main__":
    main()
