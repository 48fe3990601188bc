"""The perturbations that are an amount or a word: objects, physics, delays, images and prompts."""

import copy
import pickle

import numpy as np
import pytest

import manipgym
from manipgym.envs import mujoco
from manipgym.envs.ebench import spec as lift2
from manipgym.envs.libero import panda
from manipgym.envs.perturb.perturbations import RECORDS
from manipgym.wrappers import ActionChunk, EBenchInterface, RecordEpisodes, SoftReset
from support.envs import DATA, make, random_actions
from support.families import assert_same, small_env, wander
from support.moved import check_start, positions

# The family's id, a task in which the goal has loose objects, and the goal's subject.
MOVING = {
    "libero": ("Libero-Goal-v0", 8, "akita_black_bowl_1"),
    "ebench": ("EBench-SoapToDish-v0", 16, "soap"),
}
EVERYTHING = (
    "displace=5,distractors=2,mass=2,friction=0.5,action_delay=2,observation_delay=3,"
    "action_noise=0.1,shove=4,occlusion=0.2,brightness=0.7,prompt=other"
)


def moving_env(family, **keywords):
    env_id, task_id, _ = MOVING[family]
    pictures = {} if keywords.get("obs_type") == "state" else {"image_size": 24}
    return make(env_id, task_ids=task_id, **pictures | keywords)


def played(env, actions, **options):
    return [env.reset(seed=0, options=options), *map(env.step, actions)]


def test_neutral_values_give_the_plain_episode(family):
    env, neutral = moving_env(family), {name: each.neutral for name, each in RECORDS.items()}
    actions = random_actions(env, 3, 0)
    plain = played(env, actions), env.unwrapped.snapshot().arrays
    assert_same((played(env, actions, perturb=neutral), env.unwrapped.snapshot().arrays), plain)


def test_names_alone_are_drawn_and_info_recreates_them(family):
    env = moving_env(family, obs_type="state", perturb=[*RECORDS, "distractors=2"])
    first = env.reset(seed=3)
    assert [item.split("=")[0] for item in first[1]["perturb"].split(",")] == list(RECORDS)
    assert_same(moving_env(family, obs_type="state").reset(options=first[1]), first)


def test_displaced_objects_and_distractors_stand_clear_and_still(family):
    env, subject = moving_env(family, obs_type="state").unwrapped, MOVING[family][2]
    for seed, distance_cm in enumerate((2, 8)):
        moves = check_start(env, seed, distance_cm, 2)
        assert moves[subject] == pytest.approx(distance_cm, abs=0.05)
    slots, state = env.state_spec.slices, env.observe()
    last = len(env.segmentation_labels) - 3
    assert state[slots[f"object{last}_position"]] == pytest.approx(positions(env)["distractor/2"])


def test_a_move_that_does_not_fit_is_shortened_to_stay_within_reach():
    env = make("Libero-Object-v0", task_ids=0, obs_type="state").unwrapped
    moves = check_start(env, 0, 50, 0)
    assert moves["alphabet_soup_1"] > 10
    assert 0.34 < np.hypot(*(positions(env)["alphabet_soup_1"][:2] - (-0.6, 0))) < 0.77


def test_a_goal_without_loose_objects_has_its_fixture_moved():
    env = small_env("libero", obs_type="state").unwrapped
    moves = check_start(env, 0, 5, 0)
    assert {name: round(cm, 1) for name, cm in moves.items() if cm > 0.1} == {"flat_stove_1": 5}


def test_no_displacement_meets_the_goal():
    """The plate only has to get to the front of the stove, which is about this far off."""
    env = make("Libero-Goal-v0", task_ids=5, obs_type="state", perturb="displace=22")
    assert not any(env.reset(seed=seed)[1]["score"] for seed in range(8))


def test_mass_is_what_mujoco_would_work_out_for_heavier_objects(family):
    env = moving_env(family, obs_type="state").unwrapped
    env.reset(seed=0)
    expected = copy.copy(env.model)
    loose = expected.body_dofnum[expected.body_rootid] == 6
    for values in (expected.body_mass, expected.body_inertia):
        values[loose] *= 3
    expected.dof_armature[loose[expected.dof_bodyid]] *= 3
    mujoco.mj_setConst(expected, mujoco.MjData(expected))
    env.reset(seed=0, options={"perturb": "mass=3"})
    for name in ("body_mass", "body_subtreemass", "body_invweight0", "dof_M0", "dof_invweight0"):
        np.testing.assert_allclose(getattr(env.model, name), getattr(expected, name), 1e-6, 1e-12)


def test_with_half_the_friction_an_object_slides_twice_as_far():
    env, slid_m = moving_env("ebench", obs_type="state").unwrapped, []
    for friction in (0.4, 0.2):
        env.reset(seed=0, options={"perturb": {"friction": friction}})
        start = positions(env)["soap"]
        env.data.joint("soap").qvel[1] = -0.4
        for _ in range(10):
            env.step(np.zeros(17))
        slid_m.append(np.linalg.norm(positions(env)["soap"] - start))
    assert slid_m[1] / slid_m[0] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_an_action_delay_gives_the_episode_of_the_shifted_actions(family, noise):
    env = moving_env(family)
    actions = random_actions(env, 6, 0)
    shifted = np.concatenate([np.zeros_like(actions[:2]), actions[:-2]])
    delayed = played(env, actions, perturb={"action_delay": 2, "action_noise": noise})
    plain = played(env, shifted, perturb={"action_noise": noise})
    assert_same([step[:-1] for step in delayed], [step[:-1] for step in plain])


@pytest.mark.parametrize(
    ("family", "mode"),
    [(f, m) for f, spec in (("libero", panda.SPEC), ("ebench", lift2.SPEC)) for m in spec.actions],
)
def test_the_robot_waits_for_its_first_target(family, mode):
    env = moving_env(family, control_mode=mode, perturb="action_delay=3,action_noise=1e-6")
    observations, _ = wander(env, 4)
    moved = [
        np.abs(each["agent_pos"] - observations[0]["agent_pos"]).max() for each in observations
    ]
    assert moved[3] < 0.005 < moved[4]


def test_action_noise_has_the_stated_size_and_spares_the_grippers_and_base():
    env = moving_env("ebench", obs_type="state", control_mode="joint", perturb="action_noise=0.1")
    env.reset(seed=0)
    errors = []
    for _ in range(30):
        env.step(np.zeros(19))
        errors.append(env.unwrapped.episode.controller.targets.copy())
    spread = np.std(errors, axis=0)
    assert np.flatnonzero(spread).tolist() == [*range(3, 9), *range(11, 17)]
    assert spread[spread > 0].mean() == pytest.approx(0.1 * 0.2, rel=0.15)


@pytest.mark.parametrize("obs_type", ["state", "pixels_agent_pos"])
def test_an_observation_delay_shows_earlier_steps_though_frames_are_skipped(family, obs_type):
    env = moving_env(family, obs_type=obs_type)
    actions = random_actions(env, 6, 0)
    plain = played(env, actions, perturb="noise=fog:2")
    wish = "noise=fog:2,observation_delay=2"
    late = played(env, actions, perturb=wish)
    assert_same([step[0] for step in late], [plain[max(i - 2, 0)][0] for i in range(7)])
    assert_same([step[1:-1] for step in late], [step[1:-1] for step in plain])
    chunked = played(ActionChunk(env, 3), actions.reshape(2, 3, -1), perturb=wish)
    assert_same([step[0] for step in chunked], [step[0] for step in late[::3]])


def test_ebenchs_own_interface_is_delayed_and_prompted_too():
    def run(perturb, heights):
        env = EBenchInterface(moving_env("ebench", cameras="left"), jpeg_quality=None)
        env.unwrapped.set_image_size(16)
        results = [env.reset(seed=0, options={"perturb": perturb})[0]]
        for height in heights:
            action = {"action": [0, height, *[0] * 14], "control_type": "joint_position"}
            results.append(env.step(action | {"base_motion": [0, 0, 0], "is_rel": True})[0])
            env.unwrapped.restore(pickle.loads(pickle.dumps(env.unwrapped.snapshot())))
        return results

    plain = run("", [0, 0.1, 0.2])
    late = run("action_delay=1,observation_delay=1,prompt=blank", [0.1, 0.2, 0, 0])
    np.testing.assert_allclose(late[4]["state.joints"], plain[3]["state.joints"], atol=1e-6)
    assert (late[4]["instruction"], late[4]["timestep"]) == ("", 4)


def test_a_shove_moves_the_subject_once_in_the_second_second(family):
    env, subject = (
        moving_env(family, obs_type="state", perturb="shove=6").unwrapped,
        MOVING[family][2],
    )
    env.reset(seed=0)
    rate, path = env.metadata["render_fps"], [positions(env)[subject]]
    for _ in range(2 * rate + 3):
        env.step(np.zeros(env.action_space.shape))
        env.restore(env.snapshot())
        path.append(positions(env)[subject])
    moves_m = np.linalg.norm(np.diff(path, axis=0), axis=1)
    (step,) = np.flatnonzero(moves_m > 0.002) + 1
    assert rate <= step <= 2 * rate
    assert moves_m.max() == pytest.approx(0.06, abs=0.001)


def test_occlusion_and_brightness_have_the_stated_size_on_every_camera(family):
    env = moving_env(family, image_size=40)
    plain, hidden, dim, black = (
        env.reset(seed=0, options={"perturb": wish})[0]
        for wish in ("", "occlusion=0.25", "brightness=0.5", "brightness=0")
    )
    for key in (key for key in plain if key.startswith("image_")):
        assert (hidden[key] != plain[key]).any(axis=2).mean() == pytest.approx(0.25, abs=0.02)
        assert np.abs(dim[key] - plain[key] / 2).max() <= 0.5
        assert not black[key].any()


@pytest.mark.parametrize("env_id", ["Libero-Spatial-v0", "EBench-Generalist-v0"])
def test_another_tasks_prompt_follows_the_seed(env_id):
    tasks = manipgym.tasks(env_id)
    env = make(env_id, task_ids=tasks[3].task_id, obs_type="state", perturb="prompt=other")
    prompts, first = [], None
    for seed in range(4):
        prompts.append(env.reset(seed=seed)[1]["instruction"])
        first = first or env.unwrapped.snapshot()
    assert len(set(prompts)) > 1
    assert set(prompts) <= {task.instruction for task in tasks} - {tasks[3].instruction}
    env.unwrapped.restore(first)
    assert env.unwrapped.task_description == prompts[0]
    assert env.reset(options={"perturb": "prompt=Blank"})[1]["instruction"] == ""


def test_all_at_once_survive_copies_and_soft_resets(family):
    env = SoftReset(moving_env(family, perturb=EVERYTHING))
    actions = 0.2 * random_actions(env, 2 * env.metadata["render_fps"] + 4, 0)

    def future(env, actions):
        with env.unwrapped.unobserved():
            infos = [env.step(action)[4] for action in actions]
        return infos, env.unwrapped.observe(), env.unwrapped.snapshot().arrays

    first = env.reset(seed=0)
    assert first[1]["perturb"] == EVERYTHING
    future(env, actions[:4])
    twin, snapshot = copy.deepcopy(env), pickle.loads(pickle.dumps(env.unwrapped.snapshot()))
    expected = future(env, actions[4:])
    assert "has_shoved" in expected[2]
    assert_same(future(twin, actions[4:]), expected)
    twin.unwrapped.restore(snapshot)
    assert_same(future(twin, actions[4:]), expected)
    assert_same(env.reset(seed=0), first)
    assert_same(future(env, actions[:4])[2], snapshot.arrays)


def test_make_vec_gives_the_same(family):
    env_id, task_id, _ = MOVING[family]
    envs = manipgym.make_vec(
        env_id, 2, chunk=5, task_ids=task_id, image_size=24, perturb=EVERYTHING
    )
    single = moving_env(family, perturb=EVERYTHING)
    observations, actions = wander(single, 5)
    envs.reset(seed=0)
    batch = envs.step(np.stack([actions] * 2))[0]
    assert_same({key: each[0] for key, each in batch.items()}, observations[-1])


def test_a_recording_replays_and_takes_only_another_look(family, tmp_path):
    with RecordEpisodes(moving_env(family, perturb=EVERYTHING), tmp_path / "a") as env:
        observations, _ = wander(env, 5)
        wander(env, 2, seed=1)
        env.unwrapped.model.light_diffuse[:] = 0.2
        for _ in range(3):
            env.step(env.action_space.high)
    assert not manipgym.replay(tmp_path / "a").mismatches
    states = manipgym.read_episodes(tmp_path / "a")[0]["observation.state"]
    assert_same(states, np.array([each["agent_pos"] for each in observations[:-1]]))
    manipgym.replay(tmp_path / "a", tmp_path / "b", episodes=0, perturb="occlusion=0,brightness=2")
    redrawn = manipgym.read_episodes(tmp_path / "b")[0].summary["final_info"]["perturb"]
    assert redrawn == EVERYTHING.replace("occlusion=0.2,brightness=0.7", "brightness=2")
    with pytest.raises(ValueError, match="mass and prompt would change more"):
        manipgym.replay(tmp_path / "a", tmp_path / "c", perturb="light,mass=2,prompt")
    with pytest.raises(ValueError, match="shove would change more"):
        manipgym.import_demos([], out=tmp_path / "c", perturb="shove")


def test_an_evaluation_is_not_comparable(tmp_path):
    keywords = {"task_ids": 8, "episodes": 1, "max_steps": 3, "workers": 1}
    summary = manipgym.evaluate(
        "Libero-Goal-v0", "random", out=tmp_path, perturb=EVERYTHING, **keywords
    )
    assert (summary["finished"], summary["is_comparable"]) == (1, False)
    assert f"perturb is {EVERYTHING}" in " ".join(summary["cautions"])


def test_a_stored_snapshot_holds_its_waiting_actions_and_its_past():
    env = moving_env("libero", obs_type="state")
    snapshot = pickle.loads((DATA / "snapshot_format_2_delayed.pickle").read_bytes())
    expected = played(env, np.ones((6, 7)), perturb="action_delay=2,observation_delay=1")
    observations = [env.reset(options={"snapshot": snapshot})[0]]
    observations += [env.step(-np.ones(7))[0] for _ in range(3)]
    np.testing.assert_allclose(observations, [step[0] for step in expected[3:]], atol=0.01)


def test_a_saved_moment_takes_other_physics_but_keeps_its_objects():
    env = moving_env("libero", obs_type="state")
    env.reset(seed=0)
    snapshot, row = env.unwrapped.snapshot(), env.unwrapped.get_sim_state()
    assert env.reset(options={"snapshot": snapshot, "perturb": "mass=2"})[1]["perturb"] == "mass=2"
    for start in ({"snapshot": snapshot}, {"state": row}):
        with pytest.raises(ValueError, match="Leave displace out"):
            env.reset(options=start | {"perturb": "displace=3"})


@pytest.mark.parametrize(
    ("wish", "result"),
    [
        ("Displace = 5 CM; MASS=.5, action-delay=2.0", "displace=5,mass=0.5,action_delay=2"),
        ({"shove": np.float32(2.5), "distractors": 0, "prompt": "OWN"}, "shove=2.5"),
        ("occlusion=30", "from 0 to 1 .share of the image"),
        ("action_delay=1.5", "whole number from 0 to 60 .steps"),
        ("mass=nan", "from 0.05 to 20"),
        ("displace=-3", "from 0 to 50 .cm"),
        ("prompt=none", "Choose from 'own', 'blank', 'other'"),
    ],
)
def test_spellings_and_errors(wish, result):
    if "=" in result:
        assert small_env("libero", obs_type="state", perturb=wish).reset()[1]["perturb"] == result
    else:
        with pytest.raises(ValueError, match=result):
            small_env("ebench", perturb=wish)


@pytest.mark.sweep
@pytest.mark.parametrize(
    "env_id",
    [
        *(f"Libero-{suite}-v0" for suite in ("Spatial", "Object", "Goal", "Long")),
        *("LiberoPlus-90-v0", "LiberoPro-Goal-Task-v0", "LiberoPro-Long-Object-v0"),
        "EBench-Generalist-v0",
    ],
)
def test_every_task_has_room(env_id, record_property):
    env, furthest_cm = make(env_id, obs_type="state").unwrapped, {}
    for task in env.tasks:
        furthest_cm[task.name] = max(check_start(env, 0, 10, 8, task_id=task.task_id).values())
    record_property("furthest_cm", list(furthest_cm.values()))
    assert np.median(list(furthest_cm.values())) == pytest.approx(10, abs=0.1)
