"""Gymnasium environments for robot manipulation. Importing registers the ids and loads no data."""

import lazy_loader as _lazy_loader

from manipgym import _moved
from manipgym.registry.ids import register_installed as _register_installed

__version__ = "0.3.0"
# The public names are in __init__.pyi. Each is imported at its first use.
__getattr__, _, __all__ = _lazy_loader.attach_stub(__name__, __file__)

_moved.install()
_register_installed()
