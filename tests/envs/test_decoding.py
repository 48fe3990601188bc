"""Decoding one asset at a time."""

import io

import mujoco
import numpy as np
import pytest
from PIL import Image

from manipgym.assets.blob import Blob
from manipgym.envs.scene.decoding import MUJOCO_CACHE_BYTES, Asset


def compiled(tag, content, suffix, **attributes):
    blob = Blob.of(content, suffix)
    return Asset(tag, (("file", blob.file_name), *attributes.items()), blob).compile()


@pytest.mark.skipif(not hasattr(mujoco, "mj_getCache"), reason="needs MuJoCo 3.3.7")
def test_pictures_do_not_pile_up_in_mujoco():
    for grey in range(12):
        content = io.BytesIO()
        Image.new("L", (1024, 1024), grey).save(content, "png")
        assert (compiled("texture", content.getvalue(), ".png", type="2d").tex_data == grey).all()
    assert mujoco.mj_getCacheSize(mujoco.mj_getCache()) < 2 * MUJOCO_CACHE_BYTES


def test_each_mesh_is_its_own():
    faces = "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    sizes = []
    for side in range(1, 5):
        corners = f"v 0 0 0\nv {side} 0 0\nv 0 {side} 0\nv 0 0 {side}\n"
        model = compiled("mesh", (corners + faces).encode(), ".obj")
        sizes.append(np.linalg.norm(model.mesh_vert, axis=1).max() / side)
    np.testing.assert_allclose(sizes, sizes[0], rtol=1e-5)
