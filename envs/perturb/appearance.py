"""The lights and backgrounds of a `Perturbations`. They are our own, and need no pack."""

import functools

import mujoco
import numpy as np

from manipgym._util.locked_cache import locked_cache
from manipgym.assets.blob import Blob
from manipgym.envs.perturb import stand_ins
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.scene.scene import Scene, SomeScene

_TEXTURES = 64
_FULL_STRENGTH = 0.8


def redecorated(scene: SomeScene, perturbations: Perturbations) -> SomeScene:
    return _redecorated(scene, perturbations.background) if perturbations.background else scene


def restyle(model: mujoco.MjModel, scene: Scene, perturbations: Perturbations) -> None:
    """The part of the change that lies in an episode's own model."""
    if perturbations.light:
        _relight(model, perturbations.light)
    for name in scene.backdrop_materials if perturbations.background else ():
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


@locked_cache(most_kept=8)
def _redecorated(scene: SomeScene, background: int) -> SomeScene:
    generator = stand_ins.generator_for("background", str(background))
    return scene.retextured(
        {name: _texture(generator.randint(_TEXTURES)) for name in scene.backdrop_materials}
    )


@functools.cache
def _texture(number: int) -> Blob:
    return stand_ins.texture(stand_ins.generator_for("texture", str(number)))
