"""Tests against the real binary, mostly in a bare room: it is quick to draw, and its walls are at known places."""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from enfilade_env import ARRIVAL_METRES, ENV_ID, Action, EnfiladeError, Observation, PointGoalEnv, head_for_goal

Env = gym.Env[Observation, Action]

WALL_METRES = 3.0
FORWARD, RIGHT, LEFT_TURN = np.eye(3, dtype=np.float32)
FACING_THE_RED_WALL = {"start": [0, 0, -1], "yaw": 0, "goal": [0, 0, 2]}


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the user's settings out of the tests, and the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENFILADE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def room(tmp_path_factory: pytest.TempPathFactory) -> str:
    """Write a square room around the origin, which is grey but for a red wall at +Z."""
    across, up = np.linspace(-WALL_METRES, WALL_METRES, 61).tolist(), np.linspace(0, 2.5, 26).tolist()
    grey, red, thin, wide = (128, 128, 128, 255), (255, 0, 0, 255), 0.005, 0.08
    faces = [
        ((across, [0.0], across), (wide, thin, wide), grey),
        (([-WALL_METRES, WALL_METRES], up, across), (thin, wide, wide), grey),
        ((across, up, [-WALL_METRES]), (wide, wide, thin), grey),
        ((across, up, [WALL_METRES]), (wide, wide, thin), red),
    ]
    splats = [
        ((x, y, z), scale, colour, (255, 128, 128, 128))
        for (xs, ys, zs), scale, colour in faces
        for x in xs
        for y in ys
        for z in zs
    ]
    folder = tmp_path_factory.mktemp("room")
    np.array(splats, np.dtype("(3,)<f4, (3,)<f4, (4,)u1, (4,)u1")).tofile(folder / "room.splat")
    layer = {"splat": {"url": "room.splat"}, "spawnPoint": {"position": [0, 0, 0]}}
    (folder / "room.json").write_text(json.dumps({"version": 1, "id": "room", "baseLayer": layer}))
    return str(folder / "room.json")


@pytest.fixture
def env(room: str) -> Iterator[Env]:
    with gym.make(ENV_ID, target=room, render_mode="rgb_array") as made:
        yield made


def wander(env: Env, seed: int) -> list[object]:
    env.action_space.seed(seed)
    return [env.reset(seed=seed), *(env.step(env.action_space.sample()) for _ in range(5))]


def test_gymnasium_finds_nothing_to_warn_of(env: Env) -> None:
    check_env(env.unwrapped)


def test_a_seed_decides_an_episode_whatever_came_before(env: Env, room: str) -> None:
    first, other, again = wander(env, 1), wander(env, 2), wander(env, 1)
    with PointGoalEnv(room) as fresh:
        assert data_equivalence(first, wander(fresh, 1), exact=True)
    assert data_equivalence(first, again, exact=True)
    assert not data_equivalence(first, other)


@pytest.mark.parametrize("seed", range(4))
def test_heading_for_the_goal_arrives_and_earns_the_distance(env: Env, seed: int) -> None:
    observation, _ = env.reset(seed=seed)
    metres_at_first, earned, has_arrived = math.hypot(*observation["goal"]), 0.0, False
    while not has_arrived:
        observation, reward, has_arrived, is_truncated, _ = env.step(head_for_goal(observation))
        assert not is_truncated
        earned += float(reward)
    metres_left = math.hypot(*observation["goal"])
    assert metres_left <= ARRIVAL_METRES < metres_at_first
    assert earned == pytest.approx(metres_at_first - metres_left, abs=1e-5)


@pytest.mark.parametrize(
    ("action", "goal"),
    [
        (FORWARD, [2.5, 0, 0]),
        (9 * FORWARD, [2.5, 0, 0]),
        (RIGHT, [3, -0.5, 0]),
        (LEFT_TURN, [3 * math.sqrt(3) / 2, 1.5, 0]),
    ],
)
def test_the_goal_is_in_the_agents_frame(env: Env, action: Action, goal: list[float]) -> None:
    env.reset(options=FACING_THE_RED_WALL)
    observation, *_ = env.step(action)
    assert observation["goal"] == pytest.approx(goal, abs=0.05)


def test_depth_falls_by_the_distance_walked_at_a_wall(env: Env) -> None:
    observation, _ = env.reset(options=FACING_THE_RED_WALL)
    depths = [observation["depth"][24, 32], *(env.step(FORWARD)[0]["depth"][24, 32] for _ in range(4))]
    assert depths == pytest.approx([4, 3.5, 3, 2.5, 2], abs=0.02)


def test_the_picture_is_rgb_and_is_what_is_rendered(env: Env) -> None:
    observation, _ = env.reset(options=FACING_THE_RED_WALL)
    assert observation["colour"][24, 32].tolist() == pytest.approx([255, 0, 0], abs=5)
    assert data_equivalence(env.render(), observation["colour"], exact=True)


def test_leaving_by_a_door_truncates_and_reset_comes_back() -> None:
    at_the_garden_door = {"start": [0, 0, 11.1], "yaw": 0, "goal": [0, 0, 4]}
    with PointGoalEnv("demo") as env:
        before = env.reset(options=at_the_garden_door)
        _, reward, has_arrived, is_truncated, info = env.step(FORWARD)
        assert (info["space"], reward, has_arrived, is_truncated) == ("garden", 0, False, True)
        assert data_equivalence(env.reset(options=at_the_garden_door), before, exact=True)


def test_a_missing_target_raises_with_enfilades_code(tmp_path: Path) -> None:
    with pytest.raises(EnfiladeError, match=r"nowhere\.spz") as raised:
        PointGoalEnv(str(tmp_path / "nowhere.spz"))
    assert raised.value.code == "E100"


def test_an_error_in_a_later_step_raises_too(env: Env) -> None:
    with pytest.raises(EnfiladeError, match="too far") as raised:
        env.reset(options={"start": [1e30, 0, 0]})
    assert raised.value.code == "E200"


def test_closing_leaves_a_whole_recording_and_nothing_else(
    room: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    log = tmp_path / "walk.log"
    with PointGoalEnv(room, arguments=["--record", str(log)]) as env:
        wander(env, 1)
    assert list(tmp_path.iterdir()) == [log]
    with pytest.raises(EnfiladeError, match="closed"):
        env.step(FORWARD)
    replay = [os.environ.get("ENFILADE_BINARY") or "enfilade", "replay", str(log), "--json"]
    assert json.loads(subprocess.check_output(replay))["complete"]
