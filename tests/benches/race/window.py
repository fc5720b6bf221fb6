"""Walks through the demo in a real window, and reads from its log what was drawn and when."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from measure import psnr, run

SECONDS = 10
LOG_FILTER = "enfilade::desktop=trace,enfilade_explorer=debug"
LINE = re.compile(
    r"^(\S+Z) .*drew a frame .*budget=(\d+) size=\[(\d+), (\d+)\] eye=\[(.*?)\] gaze=\[(.*?)\] space=(\w+)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Drawn:
    """One frame of the walk."""

    seconds: float
    budget: int
    size: str
    view: list[str]

    def likeness(self) -> float:
        """Draw it again, and compare that with every splat at full size."""
        render = ["enfilade", "render", "demo", *self.view, "-o"]
        run([*render, "full.png"], home=Path("home"))
        run([*render, "governed.png", f"--budget={self.budget}", f"--size={self.size}"], home=Path("home"))
        return psnr(Path("governed.png"), Path("full.png"))


@contextmanager
def running(command: Sequence[str], log: Path, **variables: str) -> Iterator[None]:
    """Keep a program running, with both of its outputs in a file."""
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | variables) as child,
    ):
        try:
            yield
        finally:
            child.terminate()


def wait_for(log: Path, pattern: str) -> str:
    """Wait until a pattern is in a file, and give what matches it."""
    for _ in range(600):
        if found := re.search(pattern, log.read_text()):
            return found[0]
        time.sleep(0.1)
    raise SystemExit(f"{pattern!r} never came:\n{log.read_text()[-2000:]}")


def walk(target_fps: int) -> list[Drawn]:
    """Hold W from the spawn, through the gallery's door and into the garden, once the spaces in view have loaded."""
    server, log = Path("xvfb.log"), Path("explorer.log")
    with running(["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"], server):
        display, home = ":" + wait_for(server, r"(?m)^\d+$"), str(Path("home").absolute())
        variables = {"ENFILADE_HOME": home, "XDG_RUNTIME_DIR": home, "ENFILADE_LOG": LOG_FILTER}
        Path(home).mkdir(exist_ok=True)
        # Or it would go on from where the last walk ended.
        for progress in Path(home).glob("progress.sqlite*"):
            progress.unlink()
        command = ["enfilade", "demo", "--set=graphics.reveal=false", f"--set=graphics.target_fps={target_fps}"]
        with running(command, log, DISPLAY=display, **variables):
            wait_for(log, r"(?s)(SpaceInitialized.*){3}spared a frame")
            start = len(log.read_text())
            keys = f"search --name Enfilade windowfocus --sync keydown w sleep {SECONDS}"
            subprocess.run(["xdotool", *keys.split()], env=os.environ | {"DISPLAY": display}, check=True)
            return [parse(*fields) for fields in LINE.findall(log.read_text()[start:])]


def parse(*fields: str) -> Drawn:
    """Read the fields of one line of the log."""
    stamp, budget, width, height, eye, gaze, space = fields
    target = (float(at) + float(way) for at, way in zip(eye.split(","), gaze.split(","), strict=True))
    view = [f"--layer={space}", f"--eye={eye.replace(' ', '')}", f"--target={','.join(map(str, target))}"]
    return Drawn(datetime.fromisoformat(stamp).timestamp(), int(budget), f"{width}x{height}", view)
