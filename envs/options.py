"""The envs' keywords, typed once for every function that passes them on."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict, TypeVar, get_args

from manipgym._util.choices import Numbers
from manipgym.envs.perturb.perturbations import PerturbationRequest
from manipgym.envs.render.cameras import Size
from manipgym.envs.render.own_cameras import CameraRequest
from manipgym.registry.libero.own_files import Paths

Function = TypeVar("Function", bound=Callable[..., Any])


class ObservationOptions(TypedDict, total=False):
    obs_type: str
    image_size: Size | Mapping[str, Size] | None
    cameras: CameraRequest | None
    depth: bool
    segmentation: bool
    renderer: str


class _ControlOptions(TypedDict, total=False):
    control_mode: str
    perturb: PerturbationRequest | None


class _EpisodeOptions(TypedDict, total=False):
    reward_type: str
    terminate_on_success: bool
    hard_reset: bool


class CommonOptions(ObservationOptions, _ControlOptions, _EpisodeOptions, total=False):
    """Those that every env takes."""

    render_mode: str | None


class RedrawOptions(ObservationOptions, total=False):
    """Those that change what is observed, and nothing else."""

    image_orientation: str


class EvaluationOptions(RedrawOptions, _ControlOptions, total=False):
    pack: str
    instruction: str


class MakeOptions(EvaluationOptions, _EpisodeOptions, total=False):
    """Those of any of our ids."""

    task_ids: Numbers | None
    original_camera: bool
    category: str | Iterable[str] | None
    difficulty: Numbers | None
    init_states: Numbers | bool | None
    bddl_file: Paths | None
    bddl_text: str | None
    split: str
    max_episode_steps: int | None


def named_options(defaults: Callable[..., Any] = lambda: None) -> Callable[[Function], Function]:
    """Spell out a function's `**keywords: Unpack[...]` for `help()`, as editors already do.

    `defaults` is the function that they go to. A default of `...` is the env's own.
    """

    def decorate(function: Function) -> Function:
        signature, known = inspect.signature(function), inspect.signature(defaults).parameters
        *named, rest = signature.parameters.values()
        for name, kind in get_args(rest.annotation)[0].__annotations__.items():
            unknown = inspect.Parameter(name, rest.KEYWORD_ONLY, default=..., annotation=kind)
            named.append(known.get(name, unknown))
        rest = rest.replace(annotation=Any)
        function.__signature__ = signature.replace(parameters=[*named, rest])  # type: ignore[attr-defined]
        return function

    return decorate
