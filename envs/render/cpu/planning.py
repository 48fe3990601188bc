"""Setting a picture up: its arrays, and which parts of the camera's last one it cannot keep."""

import numpy as np

from manipgym.envs.jit.kernels import fixed_kernel
from manipgym.envs.render.cpu.areas import include_items, moved_between, whole
from manipgym.envs.render.cpu.backdrop import MOST_PIXELS, NO_BACKDROP, after_moves, new_backdrop
from manipgym.envs.render.cpu.bands import BAND_PIXELS, Moment, Picture
from manipgym.envs.render.cpu.mirror import Mirror, reflect_eye
from manipgym.envs.render.cpu.raster import cover
from manipgym.envs.render.interface import View

_MOST_BAND_ROWS = 32  # lower bands follow what has moved more closely
_NO_DEPTH, _NO_LABELS = np.empty((0, 0), np.float32), np.empty((0, 0), np.uint8)


def new_picture(
    view: View, eye: np.ndarray, opaque: np.ndarray, blend_order: np.ndarray
) -> Picture:
    """With all of it still to be drawn."""
    size, rows = (view.height, view.width), _band_rows(eye)
    starts = range(0, view.height, rows)
    bands = np.array([(0, y, view.width, min(y + rows, view.height)) for y in starts], np.int64)
    image = np.empty((*size, 3), np.uint8)
    depth = np.empty(size, np.float32) if view.depth else _NO_DEPTH
    labels = np.empty(size, np.uint8) if view.segmentation else _NO_LABELS
    return Picture(eye, image, depth, labels, blend_order, bands, opaque, NO_BACKDROP)


def is_worth_keeping(view: View, moment: Moment) -> bool:
    """Shadows fall anywhere, so with those only a backdrop can be kept."""
    return not len(moment.shadows) or _may_have_backdrop(view)


def _may_have_backdrop(view: View) -> bool:
    return view.height * view.width <= MOST_PIXELS


def keep_unchanged(
    view: View,
    picture: Picture,
    now: Moment,
    earlier: Picture,
    then: Moment,
    workspaces: np.ndarray,
) -> Picture:
    """The earlier picture has to be from the same eye, with the same lights. It is used up."""
    rows, eyes, has_shadows = _band_rows(picture.eyes), picture.eyes, bool(len(now.shadows))
    moved = moved_between(then.items, now.items)
    if _may_have_backdrop(view):
        backdrop = earlier.backdrop
        if backdrop is NO_BACKDROP:
            backdrop = new_backdrop(eyes, picture.bands, len(now.items), has_shadows)
        backdrop, moving, changed = after_moves(backdrop, moved, now.opaque)
        picture = picture._replace(opaque=moving, backdrop=backdrop)
        _mark_stale(backdrop.stale, rows, eyes, then.items, changed, workspaces)
    if not has_shadows:
        picture.image[:], picture.depth[:] = earlier.image, earlier.depth
        picture.labels[:] = earlier.labels
        tables = then.items, now.items
        _mark_changes(picture.bands, rows, eyes, tables, moved, now.mirror, workspaces)
    return picture


def _band_rows(eye: np.ndarray) -> int:
    return min(BAND_PIXELS // int(eye["stride"][0]), _MOST_BAND_ROWS)


@fixed_kernel
def _mark_changes(
    bands: np.ndarray,
    rows: int,
    eyes: np.ndarray,
    tables: tuple[np.ndarray, np.ndarray],
    moved: np.ndarray,
    mirror: Mirror,
    workspaces: np.ndarray,
) -> None:
    """Where the moved items were and where they are, in the mirror too."""
    workspace = workspaces[0]
    bands[:], workspace.eyes[0] = 0, eyes[0]
    eye, scratch = workspace.eyes[0], workspace.raster
    for items in tables:
        include_items(bands, rows, items, moved, eye, whole(eye), scratch)
    if mirror.reflectance > 0:
        item = tables[1][mirror.item]
        face = cover(item, eye, scratch)
        reflect_eye(mirror, item, eye)
        for items in tables:
            include_items(bands, rows, items, moved, eye, face, scratch)


@fixed_kernel
def _mark_stale(
    bands: np.ndarray,
    rows: int,
    eyes: np.ndarray,
    items: np.ndarray,
    chosen: np.ndarray,
    workspaces: np.ndarray,
) -> None:
    include_items(bands, rows, items, chosen, eyes[0], whole(eyes[0]), workspaces[0].raster)
