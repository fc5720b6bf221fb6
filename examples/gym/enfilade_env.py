"""Point-goal navigation in any Enfilade capture, as a Gymnasium environment.

    env = gymnasium.make("enfilade_env:Enfilade/PointGoal-v0", target="kitchen.spz")

Each environment owns one `enfilade run TARGET --script -`, which answers every line of JSON with another. Pictures come
back through files in a temporary folder. Run this file to try a simple policy in the built-in world.
"""

import json
import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from PIL import Image

Json = dict[str, Any]
Observation = dict[str, NDArray[Any]]
Action = NDArray[np.float32]

ENV_ID = "Enfilade/PointGoal-v0"
TICKS_PER_SECOND = 60
STEPS_PER_SECOND = 4
STRIDE_METRES = 0.5
TURN_DEGREES = 30.0
ARRIVAL_METRES = 0.25
NEAREST_DRAW_METRES = 1.0
FARTHEST_DRAW_METRES = 4.0
MAX_DRAWS = 100
HORIZON_METRES = 100.0


class EnfiladeError(RuntimeError):
    """Enfilade has ended. The message holds what it wrote to standard error."""

    @property
    def code(self) -> str | None:
        """The error's code, such as `E100`, if it gave one."""
        found = re.search(r"^error\[(E\d+)\]", str(self), re.MULTILINE)
        return found[1] if found else None


class Enfilade:
    """A running `enfilade run`, which does one script step at a time."""

    def __init__(self, binary: str, target: str, arguments: Sequence[str]) -> None:
        """Start the process. A target that cannot be opened shows at the first step."""
        self._scratch = tempfile.TemporaryDirectory(prefix="enfilade-gym-")
        self._folder = Path(self._scratch.name)
        command = [binary, "run", "--script", "-", *arguments, "--", target]
        # A pipe that nobody reads would fill with warnings, and stop the process.
        with (self._folder / "stderr").open("wb") as stderr:
            self._process = subprocess.Popen(  # noqa: S603 (the caller chooses the binary, and there is no shell)
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8"
            )

    def do(self, **step: object) -> Json:
        """Do one step of docs/scripts.md, as in `do(walkTo=[0, 12])`, and return its result."""
        steps, results = self._process.stdin, self._process.stdout
        if steps is None or results is None or steps.closed:
            raise EnfiladeError("Enfilade has been closed")
        try:
            print(json.dumps(step, allow_nan=False), file=steps, flush=True)
            line = results.readline()
        except BrokenPipeError:
            line = ""
        if not line:
            status = self._process.wait()
            complaint = (self._folder / "stderr").read_text("utf-8", "replace")
            self.close()
            raise EnfiladeError(f"Enfilade ended with status {status}\n{complaint}".strip())
        # These two tell of all that has gone before, and an episode must depend on its seed alone.
        return {key: value for key, value in json.loads(line).items() if key not in {"tick", "events"}}

    def look(self, size: tuple[int, int]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Return the colour and the depth that the visitor sees."""
        colour, depth = self._folder / "colour.png", self._folder / "depth.npy"
        self.do(screenshot=str(colour), depth=str(depth), size=size)
        with Image.open(colour) as picture:
            return np.array(picture), np.load(depth)

    def close(self) -> None:
        """End the script, so that a recording is left whole. Closing twice does no harm."""
        try:
            self._process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()
        self._scratch.cleanup()


class PointGoalEnv(gym.Env[Observation, Action]):
    """Walk to a point in the space that the target opens in.

    Observation: `colour`, as RGB; `depth`, in metres along the view axis, and 0 where there is nothing; and `goal`, in
        metres forward, right and up from the agent's feet. Distances are clipped to `HORIZON_METRES`.
    Action: forward, right and turn left, each from -1 to 1, as shares of `STRIDE_METRES` and `TURN_DEGREES`.
    Reward: the metres by which the goal has come nearer, in a straight line.
    End: terminated within `ARRIVAL_METRES` of the goal; truncated on leaving the space, whose frame the goal is in.
    Info: Enfilade's result for the step, with `position`, `yaw`, `collided` and so on.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": STEPS_PER_SECOND}  # noqa: RUF012 (as Gymnasium has it)

    def __init__(  # noqa: PLR0913 (all but one are keywords with defaults)
        self,
        target: str = "demo",
        *,
        size: tuple[int, int] = (64, 48),
        render_mode: Literal["rgb_array"] | None = None,
        binary: str | None = None,
        backend: Literal["cpu", "gpu"] = "cpu",
        arguments: Sequence[str] = (),
    ) -> None:
        """Open `target`. `size` is width and height, and `arguments` go to `enfilade run`, as in `["--up", "z"]`."""
        width, height = size
        self.observation_space = spaces.Dict(  # type: ignore[assignment]  # Gymnasium types its samples as spaces.
            colour=spaces.Box(0, 255, (height, width, 3), np.uint8),
            depth=spaces.Box(0, HORIZON_METRES, (height, width), np.float32),
            goal=spaces.Box(-HORIZON_METRES, HORIZON_METRES, (3,), np.float32),
        )
        self.action_space = spaces.Box(-1, 1, (3,), np.float32)
        self.render_mode = render_mode
        self._target, self._size = target, size
        self._colour = np.zeros((height, width, 3), np.uint8)
        self._goal, self._to_goal = np.zeros(3), np.zeros(3)

        binary = binary or os.environ.get("ENFILADE_BINARY") or "enfilade"
        self._enfilade = Enfilade(binary, target, ["--backend", backend, *arguments])
        self._spawn = self._enfilade.do(wait=0)

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Observation, Json]:
        """Begin an episode. `options` may fix its `start` and `goal`, as [x, y, z], and `yaw`; the rest is drawn."""
        super().reset(seed=seed)
        options = options or {}
        start = options["start"] if "start" in options else self._draw_near(self._spawn["position"])
        self._goal = np.array(options["goal"] if "goal" in options else self._draw_near(start), float)
        result = self._place(start, options.get("yaw", self.np_random.uniform(0, 360)))
        return self._observe(result), result

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Json]:
        """Move for a quarter of a second."""
        rates = np.clip(action, -1, 1) * [STRIDE_METRES, STRIDE_METRES, TURN_DEGREES] * STEPS_PER_SECOND
        forward, right, turn = rates.tolist()
        ticks = TICKS_PER_SECOND // STEPS_PER_SECOND
        result = self._enfilade.do(move={"forward": forward, "right": right, "turn": turn, "ticks": ticks})
        metres_before = math.hypot(*self._to_goal)
        observation = self._observe(result)
        metres = math.hypot(*self._to_goal)
        return observation, metres_before - metres, metres <= ARRIVAL_METRES, not self._is_home(result), result

    def render(self) -> NDArray[np.uint8] | None:
        """Return the last observation's colour, which costs no second drawing."""
        return self._colour.copy() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        """End Enfilade, and delete its pictures."""
        self._enfilade.close()

    def _is_home(self, result: Json) -> bool:
        return bool(result["space"] == self._spawn["space"])

    def _place(self, position: Sequence[float], yaw: float = 0) -> Json:
        # The reset step stays in whichever space the visitor is in.
        if not self._is_home(self._enfilade.do(wait=0)):
            self._enfilade.do(open=self._target)
        return self._enfilade.do(reset={"position": [float(axis) for axis in position], "yaw": float(yaw)})

    def _draw_near(self, origin: Sequence[float]) -> list[float]:
        """Draw a point that can be walked to from `origin`, and prove it by walking there."""
        for _ in range(MAX_DRAWS):
            metres = self.np_random.uniform(NEAREST_DRAW_METRES, FARTHEST_DRAW_METRES)
            bearing = self.np_random.uniform(0, math.tau)
            x, _, z = self._place(origin)["position"]
            result = self._enfilade.do(goTo=[x + metres * math.sin(bearing), z + metres * math.cos(bearing)])
            if result["outcome"] == "arrived":
                return list(result["position"])
        raise RuntimeError(f"{self._target} has no room to walk near {origin}; give reset a start and a goal")

    def _observe(self, result: Json) -> Observation:
        # Another space has another frame, so there the goal stays as it was last seen.
        if self._is_home(result):
            yaw = math.radians(result["yaw"])
            # Yaw 0 faces +Z, with +X on the left.
            agent_from_space = np.array([[np.sin(yaw), 0, np.cos(yaw)], [-np.cos(yaw), 0, np.sin(yaw)], [0, 1, 0]])
            self._to_goal = agent_from_space @ (self._goal - result["position"])
        self._colour, depth = self._enfilade.look(self._size)
        return {
            "colour": self._colour.copy(),
            "depth": depth.clip(0, HORIZON_METRES),
            "goal": self._to_goal.clip(-HORIZON_METRES, HORIZON_METRES).astype(np.float32),
        }


gym.register(ENV_ID, f"{__name__}:PointGoalEnv", max_episode_steps=200)


def head_for_goal(observation: Observation) -> Action:
    """Turn to the goal, and walk once it is ahead. This policy is blind, so furniture can stop it."""
    forward, right, _ = observation["goal"]
    degrees_left = math.degrees(math.atan2(-right, forward))
    metres = forward if abs(degrees_left) <= TURN_DEGREES else 0
    return np.array([metres / STRIDE_METRES, 0, degrees_left / TURN_DEGREES], np.float32).clip(-1, 1)


def main() -> None:
    """Play a few episodes in the built-in world, and say how each went."""
    with gym.make(ENV_ID, max_episode_steps=30) as env:
        for seed in range(3):
            observation, info = env.reset(seed=seed)
            print(f"Seed {seed}: in the {info['space']}, {math.hypot(*observation['goal']):.1f} m from the goal")
            rewards, has_arrived, is_cut_short, began = [], False, False, time.perf_counter()
            while not (has_arrived or is_cut_short):
                observation, reward, has_arrived, is_cut_short, _ = env.step(head_for_goal(observation))
                rewards.append(float(reward))
            pace = len(rewards) / (time.perf_counter() - began)
            ending = "arrived" if has_arrived else "gave up"
            print(f"  {ending} after {len(rewards)} steps, at {pace:.1f} a second, for a return of {sum(rewards):.2f}")


if __name__ == "__main__":
    main()
