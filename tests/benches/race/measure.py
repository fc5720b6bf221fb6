"""Runs a program and measures it, and compares pictures."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Ran:
    """What a program took, and what it said on both of its outputs."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def json(self) -> dict[str, Any]:
        """Read the object that it printed last."""
        return dict(json.loads(self.output.splitlines()[-1]))


def run(command: Command, home: Path | None = None) -> Ran:
    """Run a program that must succeed. With no `home`, Enfilade's cache is empty."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"ENFILADE_HOME": str(home or folder), "XDG_RUNTIME_DIR": folder}
        # A child's peak memory begins at its parent's, so GNU time, which is small, is put in between.
        report = Path(folder, "peak")
        began = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M %U %S", "--output", report, *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - began
        if done.returncode != 0:
            raise SystemExit(f"{command} failed:\n{done.stdout}")
        kibibytes, user, system = map(float, report.read_text().split())
        return Ran(seconds, user + system, kibibytes * 1024 / 1e6, done.stdout)


def middle(command: Command, runs: int) -> Ran:
    """Run a program several times, and give the run of middling length."""
    return sorted((run(command) for _ in range(runs)), key=lambda ran: ran.seconds)[runs // 2]


def psnr(path: Path, reference: Path) -> float:
    """Compare a picture, stretched if need be, over the pixels that are not black in both."""
    truth = Image.open(reference).convert("RGB")
    found = np.asarray(Image.open(path).convert("RGB").resize(truth.size, Image.Resampling.BILINEAR), dtype=float)
    expected = np.asarray(truth, dtype=float)
    errors = (found - expected)[(found + expected).any(axis=2)]
    return float(10 * np.log10(255**2 / max(np.mean(errors**2), 1e-9)))


def table(*rows: Sequence[str]) -> None:
    """Print a Markdown table, whose first row is its heading."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
