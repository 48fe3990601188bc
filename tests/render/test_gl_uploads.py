"""What `gl` uploads again, and that reusing an upload changes no picture."""

import gc

import numpy as np
import pytest

from manipgym.envs.render import gl
from manipgym.envs.scene.scene import Scene
from support.envs import make
from support.sweeps import every_third


def forget_uploads():
    gl._recent_stages.clear()
    gl._stages.clear()
    gc.collect()


def picture(env, background):
    observation, _ = env.reset(seed=0, options={"perturb": f"background={background}"})
    return np.stack(list(observation.values()))


@pytest.mark.parametrize(
    "env_id", every_third(["Libero-Object-v0", "EBench-PegInHole-v0"], first=1)
)
def test_other_textures_replace_only_themselves(opengl, monkeypatch, env_id):
    compiled, full_model = [], Scene.full_model
    monkeypatch.setattr(Scene, "full_model", lambda scene: compiled.append(1) or full_model(scene))
    keywords = {"renderer": "gl", "image_size": 48, "obs_type": "pixels"}
    forget_uploads()
    first, second = make(env_id, **keywords), make(env_id, **keywords)
    earlier, retextured = picture(first, 1), picture(first, 2)
    assert len(compiled) == 1
    assert np.abs(earlier.astype(int) - retextured).mean() > 3

    np.testing.assert_array_equal(picture(second, 2), retextured)
    assert len(compiled) == 1
    np.testing.assert_array_equal(picture(second, 1), earlier)
    assert len(compiled) == 2, "the first env still shows the other upload"
    np.testing.assert_array_equal(np.stack(list(first.unwrapped.observe().values())), retextured)

    first.close()
    forget_uploads()
    np.testing.assert_array_equal(picture(first, 2), retextured)
    assert len(compiled) == 3
