"""An archive laid out as LIBERO-plus's pack is reported to be, with contents of our own."""

import io
import re

import numpy as np
from PIL import Image

from manipgym.assets.file_set import LIBERO_ASSETS
from manipgym.registry.libero.objects import OBJECT_KINDS

PREFIX = (
    "inspire/hdd/project/embodied-multimodality/public/syfei/libero_new/release/dataset/"
    "LIBERO-plus-0/assets/"
)
_BASE_SCENE = "scenes/libero_tabletop_base_style.xml"
_MESH = "v 0 0 0\nv .05 0 0\nv 0 .05 0\nv 0 0 .05\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
_OBJECT = """<mujoco>
  <asset><mesh name="shape" file="meshes/shape.obj"/></asset>
  <worldbody><body name="object">
    <geom class="visual" mesh="shape"/><geom class="collision" mesh="shape"/>
    <site name="bottom_site" pos="0 0 -0.25"/><site name="top_site" pos="0 0 0.04"/>
    <site name="horizontal_radius_site" pos="0.025 0.025 0"/>
  </body></worldbody>
  <default>
    <default class="visual">
      <geom type="mesh" group="1" contype="0" conaffinity="0" rgba="1 0 1 1"/>
    </default>
    <default class="collision"><geom type="mesh" group="0" solref="0.001 1"/></default>
  </default>
</mujoco>"""


def toy_pack(light, background, layout):
    """For three tabletop tasks: red light, a green table and magenta distractors."""
    scene = LIBERO_ASSETS.read(_BASE_SCENE).decode().replace('file="../', 'file="../../')
    table = background.background.table
    green = io.BytesIO()
    Image.new("RGB", (16, 16), (0, 255, 0)).save(green, "png")
    files = {
        f"scenes/lights/tabletop_light_sync_modified_{light.light.scene}.xml": re.sub(
            r'diffuse="[^"]*"', 'diffuse="0.9 0 0"', scene
        ),
        f"scenes/tabletop250/tabletop_table_{table}.xml": scene.replace(
            "martin_novak_wood_table.png", f"{table}.png"
        ),
        f"textures/{table}.png": green.getvalue(),
        "textures/unused.png": np.random.default_rng(0).bytes(3 << 20),
        "../outside.txt": "never written",
    }
    for kind in layout.layout.distractors:
        model = OBJECT_KINDS[kind].model_file
        files |= {model: _OBJECT, f"{model.rpartition('/')[0]}/meshes/shape.obj": _MESH}
    return files
