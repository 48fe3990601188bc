"""What the viewer's controls do, with no page and no viser."""

import json

import numpy as np
import pytest

import manipgym
from manipgym.commands.clips import clips_in
from manipgym.envs.ebench.spec import SPEC as LIFT2
from manipgym.envs.hooks import state_digest
from manipgym.envs.libero.panda import SPEC as PANDA
from manipgym.experts.poses import error_between, shifted
from manipgym.viewer.players import ClipPlayer, LivePlayer
from manipgym.wrappers import RecordEpisodes
from support.envs import run_python
from support.families import assert_same, small_env, wander

UP, STILL = np.array([0, 0, 0.01]), np.zeros(3)


def live(family, policy="expert", **keywords):
    env = small_env(family, max_episode_steps=-1, **keywords)
    env.reset(seed=0)
    return LivePlayer(env, {"policy": policy}, None)


def until_still(player):
    while player.is_moving:
        player.advance()


def test_an_episode_that_was_rewound_and_driven_is_saved_and_replays(family, tmp_path):
    player = live(family, "random", perturb="light=2")
    for _ in range(6):
        player.step()
    player.seek(2)
    driver = player.take_over()
    driver.nudge(driver.parts[0], UP, STILL)
    driver.toggle_gripper(driver.parts[0])
    for _ in range(5):
        player.advance()
    timeline = player.timeline
    assert timeline.length == 7
    end, seen = state_digest(timeline.base), timeline.observation
    player.seek(3)
    timeline.save(tmp_path)

    assert timeline.position == timeline.base.episode.step == 3
    assert not manipgym.replay(tmp_path).mismatches
    shown = ClipPlayer(clips_in(tmp_path, None)[0])
    shown.seek(7)
    assert (shown.note, state_digest(shown.timeline.base)) == ("", end)
    assert_same(shown.timeline.observation, seen)


def test_going_back_and_forth_does_not_change_what_the_expert_does():
    straight, scrubbed = (live("libero", obs_type="state") for _ in range(2))
    assert straight.base.episode.goals() == [("turnon(flat_stove_1)", False)]
    for _ in range(20):
        scrubbed.step()
    scrubbed.seek(5)
    for player in (straight, scrubbed):
        player.toggle()
        until_still(player)
    assert state_digest(scrubbed.base) == state_digest(straight.base)
    assert straight.base.episode.goals() == [("turnon(flat_stove_1)", True)]
    assert "has ended" in straight.note


def test_ebench_names_each_sub_goal_and_says_when_it_is_met():
    player = live("ebench", obs_type="state")
    before = player.base.episode.goals()
    player.toggle()
    until_still(player)
    assert before and all("soap" in text and not is_met for text, is_met in before)
    assert player.base.episode.goals() == [(text, True) for text, _ in before]


def test_a_chunk_is_taken_step_by_step_and_an_error_loses_nothing():
    answers = [np.zeros(7), np.full(7, np.nan), np.zeros((3, 7))]
    player = live("libero", lambda _: answers.pop(), obs_type="state")
    for taken in (1, 2, 3):
        player.step()
        assert player.base.episode.step == taken
    with pytest.raises(ValueError, match="NaN"):
        player.step()
    player.step()
    assert (player.timeline.length, answers) == (4, [])


def test_every_part_goes_to_its_goal_in_every_control_mode(family):

    for mode in {"libero": PANDA, "ebench": LIFT2}[family].actions:
        player = live(family, obs_type="state", control_mode=mode)
        for part in player.driver().parts:
            driver = player.take_over()
            move = np.array([-0.03, 0.02, 0] if part == "base" else [0.03, 0.02, 0.04])
            wanted = shifted(driver.pose(part), move)
            driver.aim(part, wanted)
            driver.nudge(part, STILL, np.array([0, 0, 0.1]))
            until_still(player)
            miss_m, turn_rad = error_between(wanted, measured_pose(player.base, part))
            assert np.linalg.norm(miss_m) < 0.004, (mode, part)
            np.testing.assert_allclose(turn_rad, [0, 0, 0.1], atol=0.02)


def measured_pose(env, part):
    pose = np.eye(4)
    names = {"hand": "gripper0_grip_site", "base": "lift2"}
    found = (env.data.site if part == "hand" else env.data.body)(names.get(part, f"{part}_link6"))
    pose[:3, :3] = rotation = found.xmat.reshape(3, 3)
    pose[:3, 3] = found.xpos + (part not in names) * 0.145 * rotation[:, 0]
    return pose


def test_a_recording_shows_its_edits_only_from_their_step(tmp_path):
    with RecordEpisodes(small_env("libero", cameras="agentview"), tmp_path) as env:
        seen, actions = wander(env, 2)
        env.unwrapped.model.light_diffuse[:] = 0.1
        last = env.step(actions[0])[0]
    player = ClipPlayer(clips_in(tmp_path, None)[0])
    for position, observation in ((3, last), (1, seen[1]), (3, last)):
        player.seek(position)
        assert_same(player.timeline.observation, observation)


def drift(observation):
    return np.full((2, 7), 0.1)


def test_an_evaluations_failures(tmp_path):
    keywords = {"task_ids": 7, "episodes": 2, "max_steps": 3, "obs_type": "state", "videos": 1}
    manipgym.evaluate("Libero-Goal-v0", policy=drift, out=tmp_path, **keywords)
    clips, summary = clips_in(tmp_path, None)
    assert len(clips) == 1 and "1 of 2" in summary and "--policy" in summary

    player = ClipPlayer(clips_in(tmp_path, drift)[0])
    for index in range(2):
        player.open(index)
        assert (player.timeline.length, player.note) == (3, "")
    player = ClipPlayer(clips_in(tmp_path, lambda _: np.zeros(7))[0])
    notes = [(player.open(index), player.note)[1] for index in range(2)]
    assert sum("does not end as it did" in note for note in notes) == 1

    run = json.loads((tmp_path / "run.json").read_text())
    run["settings"]["policy"] = "never_to_be_imported:policy"
    (tmp_path / "run.json").write_text(json.dumps(run))
    assert len(clips_in(tmp_path, None)[0]) == 1


def test_a_folder_of_something_else(tmp_path):
    with pytest.raises(ValueError, match="neither a recording nor an evaluation"):
        clips_in(tmp_path, None)


def test_an_env_imports_none_of_it_and_a_missing_extra_is_named():
    code = """if True:
        import sys, gymnasium as gym, manipgym, pytest
        sys.modules["viser"] = None
        env = gym.make("EBench-SoapToDish-v0")
        assert env.metadata["render_modes"] == ["rgb_array"]
        assert not [name for name in sys.modules if "viewer" in name and "manipgym" in name]
        with pytest.raises(ValueError, match="view extra"):
            gym.make("EBench-SoapToDish-v0", render_mode="human")
        with pytest.raises(ValueError, match="view extra"):
            manipgym.view("EBench-SoapToDish-v0")
    """
    run_python(code)
