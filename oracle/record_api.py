"""Touch all that scripts use of `libero`, and save what it gives: `python record_api.py OUT.npz`.

The same file runs on the original LIBERO, and on us under `manipgym run --as libero`.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from libero.libero import benchmark, get_libero_path
from libero.libero.envs import (
    DummyVectorEnv,
    OffScreenRenderEnv,
    SegmentationRenderEnv,
    SubprocVectorEnv,
)
from libero.libero.utils import get_libero_path as second_get_libero_path
from libero.libero.utils.time_utils import Timer
from robosuite.utils import camera_utils

STILL = [0, 0, 0, 0, 0, 0, -1]
MOVES = np.random.RandomState(0).uniform(-1, 1, (4, 7))
SMALL = {"camera_heights": 48, "camera_widths": 64}
found: dict[str, np.ndarray] = {}


def note(label: str, *values: Any, **named: Any) -> None:
    for key, value in [*enumerate(values), *named.items()]:
        found[f"{label}/{key}"] = np.array(value)


def note_robot(label: str, env: Any, observation: dict[str, np.ndarray]) -> None:
    controller = env.robots[0].controller
    note(label, observation["robot0_proprio-state"], controller.ee_pos, controller.ee_ori_mat)
    note(label, state=env.get_sim_state(), use_delta=controller.use_delta)


def moved(env: Any) -> dict[str, np.ndarray]:
    return [env.step(action)[0] for action in MOVES][-1]


def suites() -> None:
    for name in ("libero_spatial", "libero_object", "libero_goal", "libero_10", "libero_90"):
        suite = benchmark.get_benchmark(name.upper())()
        assert isinstance(suite, benchmark.Benchmark) and name in benchmark.libero_suites
        assert benchmark.BENCHMARK_MAPPING[name] is benchmark.get_benchmark_dict()[name]
        assert list(benchmark.task_maps[name].values()) == suite.tasks
        path = Path(suite.get_task_bddl_file_path(3))
        assert path.is_file() and path.parents[1].samefile(second_get_libero_path("bddl_files"))
        assert any(Path(get_libero_path("init_states"), name).glob(f"{path.stem}.*"))
        note(name, suite.tasks, suite.get_num_tasks(), suite.get_task_names())
        note(name, demo=suite.get_task_demonstration(3), row=suite.get_task_init_states(3)[7])


def control(file: str, rows: np.ndarray) -> None:
    env = OffScreenRenderEnv(bddl_file_name=file, camera_depths=[True, False], **SMALL)
    env.seed(None)
    env.seed(3)
    note("keys", list(first := env.reset()), env.language_instruction, env.obj_of_interest)
    note_robot("reset", env, first)
    note_robot("moved after reset alone", env, moved(env))
    for count in range(3):
        note_robot(f"loaded {count}", env, env.set_init_state(rows[count]))
        note_robot(f"moved after load {count}", env, moved(env))
    env.env.robots[0].controller.use_delta = False
    for _ in range(3):
        observation = env.step([0, 0.1, 1.1, 2.2, 2.2, 0, 1])[0]
    note_robot("absolute", env, observation)
    note("cached", env.env._get_observations()["robot0_eef_pos"])
    note_robot("next reset", env, env.reset())

    env = OffScreenRenderEnv(bddl_file_name=file, hard_reset=False, control_freq=20, **SMALL)
    for episode in range(2):
        env.seed(episode)
        note_robot(f"soft reset {episode}", env, env.reset())
        env.set_init_state(rows[episode])
        note_robot(f"moved after soft reset {episode}", env, moved(env))


def simulation(env: Any, rows: np.ndarray) -> None:
    env.seed(5)
    env.reset()
    env.set_init_state(rows[0])
    moved(env)
    sim, inner = env.sim, env.env
    model, data, plate = sim.model, sim.data, "plate_1"
    note("bodies", [data.body_xpos[inner.obj_body_id[name]] for name in inner.obj_body_id])
    note("body", model.body_name2id("plate_1_main"), model.body_id2name(23), model.joint_names)
    note("joint", data.get_joint_qpos("plate_1_joint0"), data.get_joint_qvel("robot0_joint2"))
    note("address", model.get_joint_qpos_addr("plate_1_joint0"), len(data.qpos))
    note("site", *(getattr(data, f"get_site_{x}")("gripper0_grip_site") for x in ("xmat", "xvelp")))
    parsed = inner.parsed_problem
    note("problem", *map(str, map(parsed.get, ("goal_state", "initial_state", "objects"))))
    note("geoms", inner.objects_dict[plate].contact_geoms, inner.objects_dict[plate].root_body)

    state = sim.get_state().flatten()
    state[1 + model.get_joint_qpos_addr("flat_stove_1_button")] = 1
    sim.set_state_from_flattened(state)
    sim.forward()
    asked = [*parsed["goal_state"], ["turnoff", "flat_stove_1"], ["on", plate, "wine_bottle_1"]]
    note("verdicts", [*map(inner._eval_predicate, asked), inner._check_success()])
    inner._post_process()
    inner._update_observables(force=True)
    note_robot("by parts", env, inner._get_observations())

    for camera in ("agentview", "robot0_eye_in_hand", "frontview", "birdview", "sideview"):
        image, depth = sim.render(width=64, height=48, camera_name=camera, depth=True)
        note(camera, camera_utils.get_camera_transform_matrix(sim, camera, 48, 64))
        note(camera, image=image, depth=camera_utils.get_real_depth_map(sim, depth))
    note("geom ids", labels=camera_utils.get_camera_segmentation(sim, "agentview", 96, 96))

    xml = model.get_xml()
    env.reset()
    env.reset_from_xml_string(xml)
    env.sim.reset()
    env.set_state(state)
    note_robot("from xml", env, env.regenerate_obs_from_state(state))
    note("from xml", stove=env.sim.data.get_body_xpos("flat_stove_1_main"))

    env.reset()
    hand = env.set_init_state(rows[0])["robot0_eef_pos"]
    cheese, gripper = env.env.objects_dict["cream_cheese_1"], env.robots[0].gripper
    grasps = [env.env._check_grasp(gripper, cheese.contact_geoms)]
    env.sim.model.opt.gravity[:] = 0
    env.sim.data.set_joint_qpos(cheese.joints[0], [*hand, 0.5**0.5, 0.5**0.5, 0, 0])
    for _ in range(12):
        env.step([0, 0, 0, 0, 0, 0, 1])
    note("grasps", [*grasps, env.env._check_grasp(gripper, cheese.contact_geoms)])


def segmentation(file: str, rows: np.ndarray) -> None:
    env = SegmentationRenderEnv(bddl_file_name=file, camera_heights=96, camera_widths=96)
    env.seed(1)
    env.reset()
    labels = env.set_init_state(rows[0])["agentview_segmentation_instance"]
    note("instances", str(env.instance_to_id), labels=labels)
    note("of interest", labels=env.get_segmentation_of_interest(labels))


def vectors(file: str, rows: np.ndarray) -> None:
    for kind in (SubprocVectorEnv, DummyVectorEnv):
        envs = kind([lambda: OffScreenRenderEnv(bddl_file_name=file, **SMALL)] * 2)
        envs.seed(4)
        first = envs.reset()
        if kind is SubprocVectorEnv:  # the other's envs share NumPy's generator upstream
            note("seeded", envs.get_sim_state())
        envs.set_init_state(rows[:2])
        envs.step(MOVES[:2])
        observations, rewards, dones, infos = envs.step(MOVES[2:3], id=[1])
        note(kind.__name__, str(first.dtype), first.shape, rewards, dones, str(list(infos)))
        note(kind.__name__, hand=observations[0]["robot0_eef_pos"], done=envs.check_success())
        envs.close()


if __name__ == "__main__":
    goal, long = benchmark.get_benchmark("libero_goal")(), benchmark.get_benchmark("libero_10")()
    stove = goal.get_task_bddl_file_path(7), goal.get_task_init_states(7)
    with Timer() as timer:
        vectors(*stove)  # first, since upstream's workers cannot be forked after OpenGL has begun
        suites()
        control(long.get_task_bddl_file_path(3), long.get_task_init_states(3))
        simulation(OffScreenRenderEnv(bddl_file_name=stove[0], **SMALL), stove[1])
        segmentation(*stove)
    print(f"{len(found)} values in {timer.get_elapsed_time():.1f} s")
    np.savez_compressed(sys.argv[1], **found)
