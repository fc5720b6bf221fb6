"""How long each renderer takes over a frame, leaving its last one in a file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from measure import Command, run
from scenes import Point, Scene, listed


@dataclass(frozen=True)
class Lap:
    """The time of one frame, the process's peak memory, and the picture."""

    millis: float
    megabytes: float
    picture: Path


def enfilade(scene: Scene, backend: str, frames: int, *flags: str) -> Lap:
    """Time one of Enfilade's back ends."""
    picture = Path(f"{backend}.png")
    run(scene.enfilade("render", "--backend", backend, "-o", picture, *flags))
    ran = run(scene.enfilade("bench", "--backend", backend, f"--frames={frames}", "--json", *flags))
    return Lap(ran.json()["frameMs"]["median"], ran.megabytes, picture)


def viewer(scene: Scene, frames: int) -> Lap:
    """Time wgpu-3dgs-viewer, which reads a plain PLY."""
    picture = Path("viewer.ppm")
    ran = run(["enfilade-peer", scene.as_ply().path, *scene.camera(), f"--frames={frames}", "--picture", picture])
    return Lap(float(re.findall(r"([\d.]+) ms median", ran.output)[0]), ran.megabytes, picture)


def turned(point: Point) -> Point:
    """Turn a point about Z, as splat-transform does every capture."""
    return (-point[0], -point[1], point[2])


def transform_still(scene: Scene) -> Command:
    """Give the command line that has splat-transform draw one picture."""
    points = {"pos": scene.eye, "target": scene.target, "up": scene.up}
    camera = (f"--camera-{name}={listed(turned(point))}" for name, point in points.items())
    finest = ["--select-lod=0"] if scene.path.name == "lod-meta.json" else []
    return ["splat-transform", "--overwrite", *finest, scene.path, *camera, f"--camera-fov={scene.fov}", "still.webp"]


def transform(scene: Scene, frames: int) -> Lap:
    """Time splat-transform by its own count of rendering time, which leaves out encoding, less a first frame's."""
    pose = {"position": turned(scene.eye), "target": turned(scene.target), "up": turned(scene.up), "fov": scene.fov}

    def track(count: int) -> tuple[float, float]:
        Path("track.json").write_text(json.dumps({"frameRate": 30, "frames": [pose] * (frames + 1)}))
        flags = ["--overwrite", "--webp-effort=0", "--camera-track=track.json", f"--frames=0-{count - 1}"]
        ran = run(["splat-transform", *flags, scene.as_ply().path, "track.webp"])
        minutes, seconds = re.findall(r"render (?:(\d+)m)?([\d.]+)s", ran.output)[0]
        return 60 * int(minutes or 0) + float(seconds), ran.megabytes

    (first, _), (every, megabytes) = track(1), track(frames + 1)
    return Lap(1000 * (every - first) / frames, megabytes, Path("track.0000.webp"))
