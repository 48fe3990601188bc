"""Every base task can be solved. benchmarks/libero_expert.py counts ten start states of each."""

import pytest

import manipgym
from support.envs import BASE_IDS, make
from support.families import assert_same, expert_steps, small_env
from support.sweeps import assert_nearly_always, every_third


def succeeds(env, **options):
    env.reset(seed=0, options=options)
    return expert_steps(env)[-1][1][4]["is_success"]


@pytest.mark.parametrize("task_id", every_third(range(10), first=1))
@pytest.mark.parametrize("env_id", [i for i in BASE_IDS.values() if "90" not in i])
@pytest.mark.slow
def test_each_base_task(env_id, task_id):
    env = make(env_id, task_ids=task_id, obs_type="state")
    assert_nearly_always(lambda row: succeeds(env, init_state=row), first=4, least=8, of=10)


@pytest.mark.parametrize(
    ("suite", "task_id"),
    every_third(
        [
            ("Goal-Task", 9),
            ("Goal-Task", 0),
            ("Goal-Task", 4),
            ("Goal-Position", 5),
            ("Long-Task", 3),
            ("Long-Object", 9),
        ]
    ),
)
@pytest.mark.slow
def test_what_only_libero_pro_asks_for(suite, task_id):
    env = make(f"LiberoPro-{suite}-v0", task_ids=task_id, obs_type="state")
    assert any(succeeds(env, init_state=row) for row in range(3))


@pytest.mark.parametrize("task_id", [0, 7, 8])
def test_in_joint_control(task_id):
    env = make("Libero-Goal-v0", task_ids=task_id, obs_type="state", control_mode="joint")
    assert any(succeeds(env, init_state=row) for row in range(2))


@pytest.mark.parametrize("category", ["robot", "layout"])
def test_variants_that_change_the_physics(category):
    tasks = manipgym.tasks("LiberoPlus-Object-v0", category=category)[::80]
    env = make("LiberoPlus-Object-v0", obs_type="state")
    assert (
        sum(succeeds(env, task_id=task.task_id, init_state=0) for task in tasks) >= len(tasks) - 1
    )


@pytest.mark.parametrize("mode", ["relative", "absolute"])
def test_its_actions_alone_replay_the_success(mode):
    env, other = (
        small_env("libero", task_ids=3, obs_type="state", control_mode=mode) for _ in "ab"
    )
    env.reset(seed=0), other.reset(seed=0)
    for action, outcome in expert_steps(env):
        assert action in env.action_space
        assert_same(other.step(action), outcome)
    assert outcome[4]["is_success"]


def test_it_lets_go_and_holds_still_once_it_is_done():
    env = small_env("libero", task_ids=8, obs_type="state", terminate_on_success=False)
    env.reset(seed=0)
    steps = expert_steps(env)
    assert all(outcome[4]["is_success"] for _, outcome in steps[-100:])
    assert abs(steps[-1][0][:6]).max() < 0.02
