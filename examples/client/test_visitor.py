"""Tests of the program against a real server, on a bare floor, with a scripted `enfilade run` for company."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

import wire
from visitor import CIRCLE_RADIUS

ENFILADE = os.environ.get("ENFILADE_BINARY", "enfilade")
VISITOR = (sys.executable, "-u", str(Path(__file__).with_name("visitor.py")))
INVITATION, ADMIN_TOKEN = "open-sesame", "keeper-of-the-keys"
DEADLINE_SECONDS = 60
WELL = (6, 0, 6)

Process = subprocess.Popen[str]


@contextmanager
def running(*command: str) -> Iterator[Process]:
    """Run a process, and kill it at the deadline, which ends any wait for its output."""
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        deadline = threading.Timer(DEADLINE_SECONDS, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


def line_with(process: Process, words: str) -> str:
    """Wait for the next line of a process's output that has these words."""
    assert process.stdout
    passed = []
    for line in process.stdout:
        if words in line:
            return line.strip()
        passed.append(line)
    pytest.fail(f"The output ended with no {words!r}, after {passed}")


class Script:
    """Enfilade's own client, taken one step at a time."""

    def __init__(self, process: Process) -> None:
        """Wait until it has joined."""
        self.process = process
        self.events: list[dict[str, Any]] = []
        self.wait()

    def do(self, **step: object) -> dict[str, list[float]]:
        """Take a step, and return where the others then are, by name."""
        print(json.dumps(step), file=self.process.stdin, flush=True)
        result = json.loads(line_with(self.process, '"outcome"'))
        self.events += result["events"]
        return {other["name"]: other["position"] for other in result["others"]}

    def wait(self) -> dict[str, list[float]]:
        """Let a moment pass."""
        return self.do(wait=0.1)

    def see(self, name: str, at: tuple[float, float, float]) -> None:
        """Wait until somebody is seen near a place."""
        while math.dist(self.wait().get(name, [math.inf] * 3), at) > CIRCLE_RADIUS / 4:
            pass

    def event(self, kind: str) -> dict[str, Any]:
        """Wait for the first event of a kind."""
        while not (found := [event for event in self.events if event["type"] == kind]):
            self.wait()
        return found[0]


@pytest.fixture
def url(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """Serve a floor with a waypoint on it, by invitation, apart from the user's own files."""
    monkeypatch.setenv("ENFILADE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    floor = {"type": "box", "transform": {"position": [0, -0.5, 0], "scale": [20, 1, 20]}}
    space = {"version": 1, "baseLayer": {"spawnPoint": {"position": [0, 0, 0]}, "colliders": [floor]}}
    layer = {"key": "yard", "map": "floor.json", "waypoints": [{"key": "well", "position": WELL, "yaw": 0}]}
    (tmp_path / "floor.json").write_text(json.dumps(space))
    (tmp_path / "world.json").write_text(json.dumps({"version": 1, "layers": [layer]}))
    tokens = "--invite", INVITATION, "--admin-token", ADMIN_TOKEN
    with running(ENFILADE, "serve", str(tmp_path / "world.json"), "--listen", "127.0.0.1:0", *tokens) as server:
        yield line_with(server, "listening on").split()[-1]


@pytest.fixture
def ann(url: str) -> Iterator[Script]:
    with running(ENFILADE, "run", "--join", url, "--name", "Ann", "--token", INVITATION, "--script", "-") as process:
        yield Script(process)


@pytest.fixture
def pia(url: str, ann: Script) -> Iterator[Process]:
    """Have the Python visitor join Ann."""
    # A shell starts a background job with SIGINT ignored, and the visitor would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with running(*VISITOR, url, "--name", "Pia", "--token", INVITATION) as process:
        assert ann.event("visitor:joined")["name"] == "Pia"
        yield process


def test_hello_is_as_the_protocol_shows_it() -> None:
    shown = "00 01 10 30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66 03 41 6e 6e 00 00"
    assert wire.hello("0123456789abcdef", "Ann", room="", token="").hex(" ") == shown


def test_it_is_heard_and_seen_to_walk_and_to_leave(ann: Script, pia: Process) -> None:
    said = ann.event("visitor:said")
    assert (said["name"], said["text"]) == ("Pia", "Hello from Python!")
    ann.see("Pia", at=(CIRCLE_RADIUS, 0, CIRCLE_RADIUS))

    pia.send_signal(signal.SIGINT)
    assert pia.wait() == 0
    assert ann.event("visitor:left")["visitor"] == said["visitor"]


def test_it_sees_others_where_they_are(ann: Script, pia: Process) -> None:
    assert line_with(pia, "Ann") == "Ann is here"
    ann.do(walkTo=[-1.5, 0.75])
    ann.do(face=90)
    # A line can overtake the crowd's last change, so she repeats it, within her allowance.
    heard = ""
    while heard != "Ann (in yard at -1.50, 0.00, 0.75, facing 90): Ça va ?":
        ann.do(wait=0.5)
        ann.do(say="Ça va ?")
        heard = line_with(pia, "Ça va ?")
        print(heard)  # For pytest to show, if it never comes right.

    ann.process.communicate()
    assert line_with(pia, "Ann") == "Ann has left"


@pytest.mark.usefixtures("pia")
def test_it_walks_on_from_where_it_is_placed(url: str, ann: Script) -> None:
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    request = urllib.request.Request(f"{url}/api/visitors/Pia/teleport", b'{"waypoint": "yard/well"}', headers)
    urllib.request.urlopen(request, timeout=DEADLINE_SECONDS).close()
    x, y, z = WELL
    ann.see("Pia", at=(x + CIRCLE_RADIUS, y, z + CIRCLE_RADIUS))


def test_it_takes_a_token_from_the_url_and_leaves_in_time(url: str) -> None:
    with running(*VISITOR, f"{url}/#token={INVITATION}", "--name", "Pia", "--seconds", "0.1") as pia:
        output, _ = pia.communicate()
    assert pia.returncode == 0, output
    assert INVITATION not in output


def test_a_wrong_invitation_gives_the_reason(url: str) -> None:
    with running(*VISITOR, url, "--name", "Pia", "--token", "open-barley") as pia:
        output, _ = pia.communicate()
    assert pia.returncode == 1
    assert output == "the token is neither the invitation nor the admin token (4002)\n"
