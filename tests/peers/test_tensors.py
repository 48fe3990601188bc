"""Actions and predictions as PyTorch gives them."""

import numpy as np
import pytest

import manipgym
from manipgym.integrations.libero import OffScreenRenderEnv
from manipgym.wrappers import ActionChunk, EBenchInterface, UnifiedSpec, WorldModelProbe
from support.families import assert_same, small_env

pytestmark = pytest.mark.peers


@pytest.fixture(params=["bfloat16", "with a gradient", "on a device", "a list"])
def tensor(request):
    import torch

    class OnDevice(torch.Tensor):
        """It refuses NumPy as a GPU's tensor does, on a machine that has none."""

        def numpy(self, *_, **__):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")

        def __array__(self, *_, **__):
            self.numpy()

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    def on_device(values):
        return values.cuda() if torch.cuda.is_available() else values.as_subclass(OnDevice)

    convert = {
        "bfloat16": lambda values: values.bfloat16(),
        "with a gradient": lambda values: values.requires_grad_(),
        "on a device": on_device,
        "a list": lambda values: list(values.bfloat16()),
    }[request.param]
    return lambda values: convert(torch.tensor(values))


def eighths(*shape):
    return np.random.default_rng(0).integers(-8, 9, shape) / 8  # which bfloat16 holds exactly


@pytest.mark.parametrize(
    "make",
    [
        lambda: small_env("libero", obs_type="state"),
        lambda: ActionChunk(small_env("ebench", obs_type="state"), 2),
        lambda: UnifiedSpec(small_env("libero", obs_type="state")),
        lambda: manipgym.make_vec("Libero-Goal-v0", 2, task_ids=7, obs_type="state"),
    ],
)
def test_a_step_takes_it_as_the_same_numbers(make, tensor):
    env = make()
    action = eighths(*env.action_space.shape)
    assert_same(*((env.reset(seed=0), env.step(each))[1] for each in (tensor(action), action)))


def test_a_policy_may_answer_with_it(tensor, tmp_path):
    keywords = {"task_ids": 7, "obs_type": "state", "episodes": 1, "max_episode_steps": 2}
    manipgym.record("Libero-Goal-v0", tmp_path, policy=lambda _: tensor(eighths(2, 7)), **keywords)
    np.testing.assert_equal(manipgym.read_episodes(tmp_path)[0]["action"], eighths(2, 7))


def test_the_other_ways_in(tensor):
    env = EBenchInterface(small_env("ebench", obs_type="state"))
    command = env.action({"control_type": "joint_position", "action": tensor(eighths(16))})
    np.testing.assert_equal(command.arms, eighths(2, 8)[:, :6])

    old = [
        OffScreenRenderEnv("libero_goal/turn_on_the_stove.bddl", use_camera_obs=False) for _ in "ab"
    ]
    assert_same(old[0].step(tensor(eighths(7)))[0], old[1].step(eighths(7))[0])

    class InLatents:
        def encode(self, frames):
            return np.zeros((len(frames), 3))

        def predict(self, context, actions):
            return tensor(actions[:, 0, :3])

    probe = WorldModelProbe(small_env("libero"), InLatents())
    probe.reset(seed=0)
    np.testing.assert_equal(probe.predict(tensor(eighths(2, 7)))[0], eighths(2, 7)[:, :3])
