"""The viewer in the browser. Only the modules that make the page need the `view` extra."""

import importlib.util


def require_viser() -> None:
    if importlib.util.find_spec("viser") is None:
        raise ValueError(
            "The viewer needs viser. Install the view extra: in manipgym's clone, "
            "run pip install '.[view]'."
        )
