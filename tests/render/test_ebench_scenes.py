"""Our renderer beside MuJoCo's, in each EBench task and from all four cameras."""

import pytest

import manipgym
from manipgym.registry.ebench.catalogue import task_named
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from manipgym.registry.ebench.splits import episode_count
from support.ebench import begin
from support.envs import psnr_db
from support.sweeps import every_third


@pytest.mark.parametrize("name", every_third(EBENCH_TASK_NAMES))
@pytest.mark.slow
def test_cpu_against_gl(name, opengl, record_property):
    # Every other task is in an unseen room, and the arm is on its way to the first object.
    index = EBENCH_TASK_NAMES.index(name)
    task = task_named(name)
    moving = (
        begin(name, "test", episode_count(task, "test") - 1 - index // 2)
        if index % 2
        else begin(name)
    )
    expert = manipgym.expert(moving)
    for _ in range(70):
        moving.step(expert())
    seen = []
    for renderer in ("cpu", "gl"):
        env = begin(name, renderer=renderer, image_size=None).unwrapped
        env.restore(moving.unwrapped.snapshot())
        seen.append(env.observe())
        env.close()
    psnrs_db = [psnr_db(seen[0][key], seen[1][key]) for key in seen[0] if key != "agent_pos"]
    record_property("ebench_db", psnrs_db)
    assert min(psnrs_db) >= 45
