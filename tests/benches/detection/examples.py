"""The labelled captures that `cargo bench --bench cues` prints."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regression import Array, Mask

RIGHT_DEGREES = 5.0
# A measurement is of the right thing if its true height is in this range of metres.
MEASURED_HEIGHTS = {"room": (2.1, 4.2), "landscape": (2.8, 100.0), "door": (1.8, 2.65), "table": (0.38, 1.0)}
# All the generated scenes together count for as much as this many real places.
GENERATED_WEIGHT = 36.0


@dataclass(frozen=True)
class Names:
    """The names of the cues, in the order of the arrays' columns."""

    up: list[str]
    place: list[str]
    measured: dict[str, list[str]]


@dataclass(frozen=True)
class Measured:
    """The cues of one measurement, and whether it is of the thing that it was taken for."""

    cues: Array
    is_right: bool


@dataclass(frozen=True)
class Example:
    """One labelled capture. The rows of its arrays are its candidates for up."""

    name: str
    source: str
    variant: str
    is_place: bool
    directions: Array
    is_right: Mask
    enclosure: Array
    cues: Array
    place_cues: Array
    measured: dict[str, Measured]
    """It is empty for an object, and for a place whose scale is not known."""

    @property
    def blended_cues(self) -> Array:
        """The cues three times over: for the indoor weights, for the outdoor ones, and for the hidden units."""
        indoors = self.enclosure[:, None]
        return np.hstack([indoors * self.cues, (1 - indoors) * self.cues, self.cues])


def read(path: Path) -> tuple[list[Example], Names]:
    """Read the examples, in an order that does not depend on that of the lines."""
    lines = [json.loads(line) for line in sorted(path.read_text().splitlines())]
    candidate = lines[0]["candidates"][0]
    measured = {
        thing: next(list(line["measurements"][thing]["cues"]) for line in lines if line["measurements"][thing])
        for thing in MEASURED_HEIGHTS
    }
    return [example_of(it) for it in lines], Names(list(candidate["cues"]), list(candidate["placeCues"]), measured)


def example_of(line: dict[str, Any]) -> Example:
    """Make an example of one line."""
    candidates = line["candidates"]
    directions = np.array([candidate["up"] for candidate in candidates])
    is_place = line["kind"] != "object"
    spread_metres = line["spread"] * (line["metresPerUnit"] or 1)
    measured = {}
    for thing, (least, most) in MEASURED_HEIGHTS.items():
        if is_place and line["metresPerUnit"] and (found := line["measurements"][thing]):
            cues = np.array(list(found["cues"].values()))
            measured[thing] = Measured(cues, least < found["height"] * spread_metres < most)
    # Whether a scene is a landscape is only asked if it is no room.
    if "room" in measured and measured["room"].is_right:
        del measured["landscape"]
    return Example(
        name=line["name"],
        source=line["source"],
        variant=line["variant"],
        is_place=is_place,
        directions=directions,
        is_right=directions @ line["up"] > np.cos(np.radians(RIGHT_DEGREES)),
        enclosure=np.array([candidate["cues"]["enclosure"] for candidate in candidates]),
        cues=np.array([list(candidate["cues"].values()) for candidate in candidates]),
        place_cues=np.array([list(candidate["placeCues"].values()) for candidate in candidates]),
        measured=measured,
    )


def importance(examples: Sequence[Example]) -> Array:
    """Give each example a weight. A real source counts by the square root of its number of places."""
    rows = Counter(example.source for example in examples)
    places = Counter(source for source, _ in {(example.source, example.name) for example in examples})
    totals = {source: GENERATED_WEIGHT if source == "generated" else places[source] ** 0.5 for source in rows}
    return np.array([totals[example.source] / rows[example.source] for example in examples])
