"""Compares the SOG that Enfilade writes with splat-transform's."""

from dataclasses import dataclass, replace
from pathlib import Path

from measure import Command, middle, psnr, run, table
from scenes import BIKER, CAMERA, KITCHEN, Scene

OUTPUT = Path("written.sog")


@dataclass(frozen=True)
class Written:
    """What a SOG took to write, and how it looks against its source."""

    size: int
    decibels: float
    cpu_seconds: float


def write(scene: Scene, command: Command, runs: int) -> Written:
    """Time a command that writes `OUTPUT`, and draw that beside the scene."""
    cpu_seconds = middle(command, runs).cpu_seconds
    run(scene.enfilade("render", "-o", "source.png"))
    run(replace(scene, path=OUTPUT).enfilade("render", "-o", "written.png"))
    return Written(OUTPUT.stat().st_size, psnr(Path("written.png"), Path("source.png")), cpu_seconds)


def sog() -> None:
    """Write a SOG from a PLY file, with no GPU."""
    rows = []
    for original in (KITCHEN, BIKER, CAMERA):
        scene = original.as_ply()
        theirs = write(scene, ["splat-transform", "--overwrite", "--gpu=cpu", scene.path, OUTPUT], 1)
        ours = write(scene, ["enfilade", "convert", scene.path, OUTPUT], 5)
        run(["splat-transform", "--overwrite", OUTPUT, "read.ply"])
        sizes = [f"{ours.size / 1e3:.0f}", f"{theirs.size / 1e3:.0f}", f"{ours.size / theirs.size:.2f}"]
        times = [f"{ours.cpu_seconds:.2f}", f"{theirs.cpu_seconds:.1f}", f"{theirs.cpu_seconds / ours.cpu_seconds:.0f}"]
        rows.append([scene.name, *sizes, f"{ours.decibels:.1f}", f"{theirs.decibels:.1f}", *times])
    table(["Scene", "Our kB", "Theirs", "Ratio", "Our dB", "Theirs", "Our CPU seconds", "Theirs", "Ratio"], *rows)
