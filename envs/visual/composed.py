"""The lights and backgrounds of a `Composition`. They are our own, and need no pack."""

import functools

import mujoco
import numpy as np

from manipgym.assets.blob import Blob
from manipgym.envs.scene.scene import Scene, SomeScene
from manipgym.envs.sharing import made_once
from manipgym.envs.visual import stand_ins
from manipgym.registry.composition import Composition

_TEXTURES = 64
_FULL_STRENGTH = 0.8


def redecorated(scene: SomeScene, composition: Composition) -> SomeScene:
    return _redecorated(scene, composition.background) if composition.background else scene


def restyle(model: mujoco.MjModel, scene: Scene, composition: Composition) -> None:
    """The part of the change that lies in an episode's own model."""
    if composition.light:
        _relight(model, composition.light)
    for name in scene.backdrop_materials if composition.background else ():
        material = model.mat(name)
        material.rgba[:3] = 1
        if material.id in scene.once_plain_materials:
            material.texuniform, material.texrepeat = True, 4


def _relight(model: mujoco.MjModel, light: int) -> None:
    """Weak lights stay weaker, since their rooms have more ambient light."""
    strengths = np.sqrt(model.light_diffuse.mean(axis=1, keepdims=True) / _FULL_STRENGTH)
    stand_ins.relight(model, stand_ins.generator_for("light", str(light)))
    model.light_diffuse *= strengths
    model.light_specular *= strengths**4
    model.light_castshadow[1:] = False


@made_once(most_kept=8)
def _redecorated(scene: SomeScene, background: int) -> SomeScene:
    generator = stand_ins.generator_for("background", str(background))
    return scene.retextured(
        {name: _texture(generator.randint(_TEXTURES)) for name in scene.backdrop_materials}
    )


@functools.cache
def _texture(number: int) -> Blob:
    return stand_ins.texture(stand_ins.generator_for("texture", str(number)))
