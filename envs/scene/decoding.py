"""Meshes and textures as MuJoCo decodes them, one at a time, through the shared cache."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from manipgym._util.locked_cache import locked_cache
from manipgym.assets.blob import Blob, sha256
from manipgym.assets.cache import Arrays, mapped_arrays

MUJOCO_CACHE_BYTES = 8 << 20
_READS_RAW_TEXTURES = mujoco.mj_version() < 3_012_000


@dataclass(frozen=True)
class Asset:
    """A `<mesh>` or `<texture>` without its name, so that equal ones are decoded once."""

    tag: str
    attributes: tuple[tuple[str, str], ...]
    file: Blob | None

    @classmethod
    def of(cls, element: Element, files: Mapping[str, Blob]) -> "Asset":
        attributes = tuple(sorted(item for item in element.items() if item[0] != "name"))
        return cls(element.tag, attributes, files.get(element.get("file", "")))

    def get(self, attribute: str, default: str) -> str:
        return dict(self.attributes).get(attribute, default)

    def compile(self) -> mujoco.MjModel:
        """A model that holds only this asset and, for a mesh, a geom that shows it."""
        element = ElementTree.tostring(
            Element(self.tag, dict(self.attributes), name="a"), "unicode"
        )
        geom = '<geom type="mesh" mesh="a" contype="0" conaffinity="0" group="1"/>'
        xml = f"""<mujoco><compiler inertiagrouprange="0 0"/><asset>{element}</asset>
            <worldbody>{geom if self.tag == "mesh" else ""}</worldbody></mujoco>"""
        files = {self.file.file_name: self.file.read()} if self.file else {}
        model = mujoco.MjModel.from_xml_string(xml, files)
        _limit_mujoco_cache()
        return model


def _limit_mujoco_cache() -> None:
    """MuJoCo keeps up to 500 MB of decoded files, and we ask for few of them twice.

    Reusing one file name is no cure: its check for new content misses some changes.
    """
    if hasattr(mujoco, "mj_getCache"):  # from 3.3.7
        cache = mujoco.mj_getCache()
        if mujoco.mj_getCacheSize(cache) > MUJOCO_CACHE_BYTES:
            mujoco.mj_clearCache(cache)


Decoder = Callable[[mujoco.MjModel], Arrays]


def decode(asset: Asset, decoder: Decoder, layout: str) -> Arrays:
    """What `decoder` makes of the asset. `layout` names that form, and changes when it does."""
    if asset.file is None or asset.file.common:
        return _decode_common(asset, decoder, layout, True)
    return _decode(asset, decoder, layout, asset.file.lasting)


def _decode(asset: Asset, decoder: Decoder, layout: str, store: bool) -> Arrays:
    identity = sha256(repr((asset.tag, asset.attributes, mujoco.__version__)).encode())[:32]
    return mapped_arrays(f"{layout}-{identity}", lambda: decoder(asset.compile()), store=store)


_decode_common = locked_cache(most_kept=1024)(_decode)


def contents_for(root: Element, files: Mapping[str, Blob]) -> dict[str, bytes]:
    """The files that a model names. It is changed to take the pack's pictures already decoded."""
    contents = {}
    for asset in root.iterfind("asset/*[@file]"):
        blob = files[asset.attrib["file"]]
        is_large_picture = blob.lasting and blob.suffix == ".png"
        if _READS_RAW_TEXTURES and is_large_picture and asset.get("nchannel", "3") == "3":
            picture = Asset("texture", (("file", blob.file_name), ("type", "2d")), blob)
            asset.attrib.update(file=f"{blob.digest}.rgb", content_type="image/vnd.mujoco.texture")
            contents[f"{blob.digest}.rgb"] = decode(picture, _raw_file, "raw1")["file"].tobytes()
        elif blob.file_name not in contents:
            contents[blob.file_name] = blob.read()
    return contents


def _raw_file(model: mujoco.MjModel) -> Arrays:
    """MuJoCo's own format for a texture."""
    size = np.array([model.tex_width[0], model.tex_height[0]], np.int32)
    return {"file": np.concatenate([size.view(np.uint8), model.tex_data])}


def mesh_box(asset: Asset) -> np.ndarray:
    """The position, quaternion and half-sizes of the frame that MuJoCo gives a mesh."""
    return decode(asset, _box, "box1")["box"]


def _box(model: mujoco.MjModel) -> Arrays:
    return {"box": np.concatenate([model.mesh_pos[0], model.mesh_quat[0], model.geom_size[0]])}
