"""The scenes and cameras that everybody is given."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from measure import run

Point = tuple[float, float, float]


def listed(point: Point) -> str:
    """Write a point as a command line takes it."""
    return ",".join(map(str, point))


@dataclass(frozen=True)
class Scene:
    """A capture, and a camera in its file frame."""

    name: str
    path: Path
    eye: Point
    target: Point
    up: Point
    fov: float

    def camera(self) -> list[str]:
        """Give the camera as Enfilade's flags."""
        points = {"eye": self.eye, "target": self.target, "up-vector": self.up}
        return [*(f"--{name}={listed(point)}" for name, point in points.items()), f"--fov={self.fov}"]

    def enfilade(self, command: str, *flags: str | Path) -> list[str | Path]:
        """Give the command line that has Enfilade `render` or `bench` it."""
        return ["enfilade", command, self.path, "--raw", *self.camera(), *flags]

    def as_ply(self) -> "Scene":
        """Convert it to a plain PLY in the current folder, if that has not been done."""
        path = Path(f"{self.name}.ply").absolute()
        if not path.exists():
            run(["enfilade", "convert", self.path, path])
        return replace(self, path=path)


SAMPLES = Path(os.environ["ENFILADE_SAMPLES"]).absolute()
KITCHEN = Scene("kitchen", SAMPLES / "places/kitchen.spz", (0.3, 1.5, -1.6), (0, 1, 0.6), (0, 1, 0), 75)
BIKER = Scene("biker", SAMPLES / "objects/biker.compressed.ply", (1.6, -1.9, 1.6), (0, -1.7, 0), (0, -1, 0), 60)
PLAYBOT = Scene("playbot", SAMPLES / "streamed/playbot/lod-meta.json", (0.5, -0.9, 1.1), (0, -0.35, 0), (0, -1, 0), 60)
CAMERA = Scene("camera", SAMPLES / "objects/camera-brush.ply", (0, -1, -1), (0, 2.3, 2.4), (0, -1, 0), 60)


def hills(count: int) -> Scene:
    """Write 200 m by 200 m of painted hills as a `.splat` of so many splats, in no order."""
    record = np.dtype([("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("rotation", "u1", 4)])
    path, random, side, batch = Path(f"hills-{count}.splat").absolute(), np.random.default_rng(0), 200, 500_000
    spacing = side / count**0.5
    with path.open("wb") as file:
        for first in range(0, count, batch):
            splats = np.zeros(min(batch, count - first), record)
            x, z = random.uniform(-side / 2, side / 2, (2, len(splats)))
            y = 3 * np.sin(x / 11) * np.cos(z / 13) + 0.4 * np.sin(x / 1.7 + z / 2.3)
            shade = 0.6 + 0.2 * np.sin(3 * x) * np.sin(2 * z) + random.uniform(-0.1, 0.1, len(splats))
            splats["position"] = np.stack([x, y + random.normal(0, spacing / 5, len(splats)), z], axis=1)
            splats["scale"] = spacing * random.uniform(0.5, 1.5, (len(splats), 3)) * [1, 0.3, 1]
            splats["rgba"] = np.stack([shade * (140 + 25 * y), shade * 220, shade * 110, 0 * y + 200], axis=1)
            splats["rotation"] = 128 + np.array([120, 0, 0, 0]) + random.integers(-7, 7, (len(splats), 4))
            splats.tofile(file)
    return Scene("hills", path, (-90, 12, -90), (-40, 0, -40), (0, 1, 0), 65)
