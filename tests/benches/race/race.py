"""Runs Enfilade and its peers on the same scenes and cameras, and prints the tables of docs/performance.md."""

import argparse
import contextlib
import os
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

import racers
import window
from measure import middle, psnr, run, table
from scenes import BIKER, KITCHEN, PLAYBOT, Scene, hills
from writing import sog

REFERENCE = Path("reference.png")


def draw_reference(scene: Scene) -> None:
    """Draw the picture that all are compared with."""
    run(scene.enfilade("render", "--backend=reference", "-o", REFERENCE))


def laps(scene: Scene, found: dict[str, racers.Lap], peers: list[str]) -> list[list[str]]:
    """Give a row for each renderer, with its speed against the fastest of the peers."""
    draw_reference(scene)
    best = min(found[peer].millis for peer in peers)
    return [
        [
            scene.name,
            name,
            f"{lap.millis:.2f}",
            f"{best / lap.millis:.1f}",
            f"{lap.megabytes:.0f}",
            f"{psnr(lap.picture, REFERENCE):.1f}",
        ]
        for name, lap in found.items()
    ]


HEADING = ["Scene", "Renderer", "Frame, ms", "Speed against the faster peer", "Peak MB", "dB"]


def frames() -> None:
    """Time a frame with no GPU."""
    rows = []
    for scene in (KITCHEN, BIKER, PLAYBOT):
        peers = {"wgpu-3dgs-viewer": racers.viewer(scene, 7), "splat-transform": racers.transform(scene, 7)}
        ours = {
            f"Enfilade {name}": racers.enfilade(scene, name, count)
            for name, count in [("cpu", 101), ("cpu-avx2", 101), ("gpu", 7)]
        }
        rows += laps(scene, ours | peers, list(peers))
    table(HEADING, *rows)


def gpu() -> None:
    """Time a frame on a real GPU."""
    rows = []
    for scene in (KITCHEN, BIKER, PLAYBOT):
        ours = {f"Enfilade {name}": racers.enfilade(scene, name, 301) for name in ("gpu", "cpu")}
        rows += laps(scene, ours | {"wgpu-3dgs-viewer": racers.viewer(scene, 301)}, ["wgpu-3dgs-viewer"])
    print(run(KITCHEN.enfilade("bench", "--backend=gpu", "--frames=1", "--json")).json()["adapter"], end="\n\n")
    table(HEADING, *rows)


def picture() -> None:
    """Time a whole process, from file to picture."""
    rows = []
    for scene in (KITCHEN, BIKER, PLAYBOT):
        ours, theirs = middle(scene.enfilade("render", "-o", "ours.png"), 5), middle(racers.transform_still(scene), 3)
        seconds = [f"{ours.seconds:.3f}", f"{theirs.seconds:.2f}", f"{theirs.seconds / ours.seconds:.1f}"]
        megabytes = [f"{ours.megabytes:.0f}", f"{theirs.megabytes:.0f}", f"{theirs.megabytes / ours.megabytes:.1f}"]
        rows.append([scene.name, *seconds, *megabytes])
    table(
        ["Scene", "Enfilade, s", "splat-transform, s", "Ratio", "Enfilade, MB", "splat-transform, MB", "Ratio"], *rows
    )


def levels() -> None:
    """Compare merged levels with every splat."""
    rows = []
    for scene in (KITCHEN, BIKER, PLAYBOT.as_ply()):
        run(scene.enfilade("render", "-o", "all.png"))
        row, splats = [scene.name], run(["enfilade", "info", scene.path, "--json"]).json()["count"]
        for share in (2, 4, 16):
            run(scene.enfilade("render", "-o", "some.png", f"--budget={splats // share}"))
            row.append(f"{psnr(Path('some.png'), Path('all.png')):.1f}")
        rows.append(row)
    table(["Scene", "Half the splats, dB", "A quarter", "A sixteenth"], *rows)


def scale() -> None:
    """Load and draw ever larger scenes within one budget."""
    rows = []
    for millions in (2, 5, 10, 20):
        scene = hills(millions * 1_000_000)
        ran = run(scene.enfilade("bench", "--budget=500000", "--frames=41", "--json"))
        whole = run(scene.enfilade("bench", "--frames=3", "--json"))
        scene.path.unlink()
        figures = [
            (one.json()["loadMs"] / 1000, one.megabytes, one.json()["frameMs"]["median"]) for one in (ran, whole)
        ]
        rows.append(
            [
                str(millions),
                *(cell for load, peak, frame in figures for cell in (f"{load:.1f}", f"{peak:.0f}", f"{frame:.1f}")),
            ]
        )
    table(
        ["Million splats", "With levels: load, s", "Peak MB", "Frame, ms", "Without: load, s", "Peak MB", "Frame, ms"],
        *rows,
    )


def demo() -> None:
    """Walk through the demo in a window, with the governor at its default rate and at a lower one."""
    rows = []
    for target_fps in (30, 21):
        drawn = window.walk(target_fps)
        gaps = [later.seconds - earlier.seconds for earlier, later in pairwise(drawn)]
        likenesses = [frame.likeness() for frame in drawn[len(drawn) // 40 :: len(drawn) // 20]]
        speed = [f"{1 / statistics.mean(gaps):.1f}", f"{1000 * statistics.quantiles(gaps, n=20)[-1]:.0f}"]
        quality = [f"{statistics.median(likenesses):.1f}", f"{min(likenesses):.1f}"]
        size, budget = statistics.mode(it.size for it in drawn), statistics.median_low(it.budget for it in drawn)
        rows.append([str(target_fps), *speed, *quality, size, str(budget)])
    heading = ["Frames a second", "95th percentile, ms", "Median dB", "Least dB", "Usual size", "Median budget"]
    table(["Target", *heading], *rows)


def main() -> None:
    """Run the parts that are asked for."""
    parts = {part.__name__: part for part in (frames, picture, levels, scale, demo, sog, gpu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default, all but gpu")
    parser.add_argument("--driver", help="the software Vulkan driver that every part but gpu is to use")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    usual = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in arguments.parts or list(parts)[:-1]:
            os.environ.clear()
            os.environ.update(usual)
            if arguments.driver and name != "gpu":
                os.environ.update(VK_DRIVER_FILES=arguments.driver, VK_ICD_FILENAMES=arguments.driver)
            print(f"## {parts[name].__doc__}\n", flush=True)
            parts[name]()


if __name__ == "__main__":
    main()
