"""Compare `enfilade align` with Open3D and KISS-Matcher on pairs of point clouds, and print Markdown tables.

The manifest is a JSON object whose `pairs` each have the names `a` and `b`, an `overlap` from 0 to 1, and a `matrix`:
the four rows of the true transform from a to b, or null if they are unrelated. A scan is FOLDER/NAME.ply, in metres.
A pair that lacks either file is left out.
"""

import argparse
import json
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import mean
from typing import Literal

import numpy as np

from methods import METHODS, Job, Matrix, read_points

MAX_DEGREES = 5
MAX_METRES = 0.1
AMPLE_OVERLAP = 0.3

Verdict = Literal["right", "wrong", "refused"]
Group = Literal["ample", "slight", "unrelated"]


@dataclass(frozen=True)
class Pair:
    """A job, and the truth about it."""

    job: Job
    overlap: float
    truth: Matrix | None

    @property
    def group(self) -> Group:
        """Say which column of the summary it counts in."""
        if self.truth is None:
            return "unrelated"
        return "ample" if self.overlap >= AMPLE_OVERLAP else "slight"

    def judge(self, transform: Matrix | None) -> Verdict:
        """Judge a transform by its rotation and by the mean displacement of the source's points."""
        if transform is None:
            return "refused"
        if self.truth is None:
            return "wrong"
        residual = transform[:3, :3] @ np.linalg.inv(self.truth[:3, :3])
        cosine = (np.trace(residual) / np.cbrt(np.linalg.det(residual)) - 1) / 2
        difference = (transform - self.truth)[:3]
        displacements = read_points(self.job.source) @ difference[:, :3].T + difference[:, 3]
        is_near = np.linalg.norm(displacements, axis=1).mean() <= MAX_METRES
        return "right" if is_near and cosine >= np.cos(np.radians(MAX_DEGREES)) else "wrong"


@dataclass(frozen=True)
class Outcome:
    """How one method did on one pair."""

    group: Group
    verdict: Verdict
    cpu_seconds: float


def load_pairs(manifest: Path, folder: Path, voxels: list[tuple[str, str]]) -> list[Pair]:
    """Read the pairs that have both files. The first pattern that matches a pair's target gives its voxel size."""
    pairs = []
    for entry in json.loads(manifest.read_text())["pairs"]:
        source, target = (folder / f"{entry[side]}.ply" for side in "ab")
        if source.exists() and target.exists():
            voxel = next(float(metres) for pattern, metres in voxels if fnmatch(entry["b"], pattern))
            truth = None if entry["matrix"] is None else np.array(entry["matrix"])
            pairs.append(Pair(Job(source, target, voxel), entry["overlap"], truth))
    return pairs


def print_row(*cells: str) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    """Begin a Markdown table."""
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def tally(outcomes: list[Outcome], group: Group, wanted: Verdict) -> str:
    """Say how many of a group had the wanted verdict."""
    verdicts = [outcome.verdict for outcome in outcomes if outcome.group == group]
    return f"{verdicts.count(wanted)} of {len(verdicts)}"


def main() -> None:
    """Run every method on every pair, in turn, so that all meet the same load."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path, metavar="MANIFEST")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--voxel",
        nargs=2,
        action="append",
        default=[],
        metavar=("PATTERN", "METRES"),
        help="the peers' voxel size for the pairs whose `b` matches this glob; otherwise 0.05",
    )
    options = parser.parse_args()
    pairs = load_pairs(options.manifest, options.folder, [*options.voxel, ("*", "0.05")])
    if not pairs:
        parser.error(f"{options.folder} has none of the manifest's pairs")

    outcomes: dict[str, list[Outcome]] = {name: [] for name in METHODS}
    print_heading("Pair", "Overlap", *METHODS)
    for pair in pairs:
        cells = []
        for name, method in METHODS.items():
            result = method(pair.job)
            verdict = pair.judge(result.transform)
            outcomes[name].append(Outcome(pair.group, verdict, result.cpu_seconds))
            cells.append(f"{verdict}, {result.cpu_seconds:.2f} s")
        print_row(f"{pair.job.source.stem}, {pair.job.target.stem}", f"{pair.overlap:.0%}", *cells)

    print_heading("Method", "Right, from 30% overlap", "Right, under 30%", "Unrelated refused", "Wrong", "Mean CPU")
    for name, own in outcomes.items():
        print_row(
            name,
            tally(own, "ample", "right"),
            tally(own, "slight", "right"),
            tally(own, "unrelated", "refused"),
            str(sum(outcome.verdict == "wrong" for outcome in own)),
            f"{mean(outcome.cpu_seconds for outcome in own):.2f} s",
        )


if __name__ == "__main__":
    main()
