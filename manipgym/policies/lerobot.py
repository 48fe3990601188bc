"""A checkpoint of LeRobot, with its processors."""

import contextlib
import copy
import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from manipgym.datasets.columns import PandaColumns
from manipgym.envs.libero.panda import ARENA_CAMERAS
from manipgym.policies.client import Client, Needs, Request

_IMAGES, _ENVIRONMENT_STATE = "observation.images.", "observation.environment_state"
_NEED_LEROBOTS_OWN_ENV = ("xvla", "cosmos3")


class LerobotPolicy(Client):
    """`settings` replace those of the checkpoint's config, such as `device` or `n_action_steps`."""

    def __init__(
        self, address: str, rename_map: Mapping[str, str] | None = None, **settings: Any
    ) -> None:
        try:
            from lerobot.configs.policies import PreTrainedConfig
            from lerobot.policies.factory import get_policy_class, make_pre_post_processors
        except ImportError as error:
            raise ValueError(
                f"{address} needs LeRobot ({error}). `pip install lerobot`."
            ) from error
        place = _place_of(address)
        self._config = config = PreTrainedConfig.from_pretrained(place)
        for name, value in settings.items():
            if not hasattr(config, name):
                raise ValueError(f"{address} has no setting {name}. It has {list(vars(config))}.")
            setattr(config, name, value)
        policy = get_policy_class(config.type).from_pretrained(place, config=config)
        overrides = {
            "device_processor": {"device": str(config.device)},
            "rename_observations_processor": {"rename_map": dict(rename_map or {})},
        }
        processors = make_pre_post_processors(
            config, pretrained_path=place, preprocessor_overrides=overrides
        )
        self._parts = (policy.eval(), *processors)
        self._by_slot: dict[int, tuple[Any, ...]] | None = {} if _has_memory(policy) else None

    @classmethod
    def needs(
        cls, address: str, family: str, arguments: Mapping[str, Any], own_cameras: list[str]
    ) -> Needs:
        config = _read_config(address)
        if config.get("type") in _NEED_LEROBOTS_OWN_ENV or config.get("use_peft"):
            raise ValueError(
                f"{address} needs steps that only LeRobot's own evaluation has. Use "
                "`manipgym run -- lerobot-eval`."
            )
        ours = {theirs: key for key, theirs in (arguments.get("rename_map") or {}).items()}
        inputs = {ours.get(key, key): each for key, each in config["input_features"].items()}
        images = {
            key: each["shape"][1:] for key, each in inputs.items() if each["type"] == "VISUAL"
        }
        kind = {"obs_type": "pixels_state" if images else "state"}
        keywords: dict[str, Any] = kind if _ENVIRONMENT_STATE in inputs else {}
        cameras = {key: key.removeprefix(_IMAGES) for key in images}
        if family == "LIBERO":
            others = {k: c for k, c in cameras.items() if c in (*ARENA_CAMERAS, *own_cameras)}
            cameras = {_IMAGES + name: camera for camera, name in PandaColumns.camera_names.items()}
            cameras |= others
        sizes = {camera: images[key] for key, camera in cameras.items() if key in images}
        if len(sizes) < min(len(cameras), sum("empty" not in key for key in images)):
            raise ValueError(
                f"{address} looks at {list(images)}, and the env has {list(cameras)}. Say which is "
                "which, with --policy-args \"rename_map={'ENV_KEY': 'ITS_KEY'}\", or describe "
                "your own in --cameras."
            )
        return Needs(keywords | {"cameras": list(sizes)}, sizes) if sizes else Needs(keywords)

    def answer(self, requests: list[Request]) -> list[Any]:
        import torch

        device = torch.device(self._config.device).type
        precision = torch.autocast(device) if self._config.use_amp else contextlib.nullcontext()
        with torch.inference_mode(), precision, torch.random.fork_rng(devices=[]):
            # So that a policy that samples repeats, at least in batches of one.
            torch.manual_seed(hash(tuple((r.info["seed"], r.step) for r in requests)) % 2**63)
            if self._by_slot is None:
                return list(self._chunks(requests))
            return [self._next_action(request, self._by_slot) for request in requests]

    def _chunks(self, requests: list[Request]) -> Any:
        policy, before, after = _reset(self._parts)
        chunks = after(_action_in(policy.predict_action_chunk(before(_batch_of(requests)))))
        return chunks[:, : getattr(self._config, "n_action_steps", None)]

    def _next_action(self, request: Request, by_slot: dict[int, tuple[Any, ...]]) -> Any:
        """Each slot has its own copy of the policy's memory, but not of its weights."""
        if request.slot not in by_slot:
            weights = itertools.chain(self._parts[0].parameters(), self._parts[0].buffers())
            by_slot[request.slot] = copy.deepcopy(self._parts, {id(each): each for each in weights})
        parts = by_slot[request.slot]
        policy, before, after = parts if request.step else _reset(parts)
        return after(_action_in(policy.select_action(before(_batch_of([request])))))[0]


def _place_of(address: str) -> str:
    """A training run's checkpoint has the model in a folder of its own."""
    given = address.partition(":")[2].strip()
    folder = Path(given).expanduser()
    places = (folder / "checkpoints/last/pretrained_model", folder / "pretrained_model", folder)
    return next((str(place) for place in places if place.is_dir()), given)


def _read_config(address: str) -> dict[str, Any]:
    from huggingface_hub import hf_hub_download

    place = _place_of(address)
    try:
        is_local = Path(place).is_dir()
        path = Path(place, "config.json") if is_local else hf_hub_download(place, "config.json")
        config = json.loads(Path(path).read_bytes())
        config["input_features"] = dict(config["input_features"])
    except Exception as error:  # the hub's library raises those of its changing HTTP client
        raise ValueError(
            f"Cannot read the config.json of a LeRobot policy from {place!r}: {error}. Name a "
            "checkpoint's folder, or a model's id on the hub."
        ) from error
    return config


def _has_memory(policy: Any) -> bool:
    """If so, it has to see every step."""
    config = policy.config
    if not hasattr(policy, "chunk_inference_spec"):  # before LeRobot 0.7
        is_plain = config.n_obs_steps == 1 and hasattr(config, "chunk_size")
        return not is_plain or getattr(config, "temporal_ensemble_coeff", None) is not None
    with contextlib.suppress(ValueError):
        policy.chunk_inference_spec()
        return False
    return True


def _reset(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    for part in parts:
        part.reset()
    return parts


def _action_in(output: Any) -> Any:
    return output["action"] if isinstance(output, Mapping) else output


def _batch_of(requests: list[Request]) -> dict[str, Any]:
    import torch

    rows = list(map(_row_of, requests))
    batch: dict[str, Any] = {"task": [request.info["instruction"] for request in requests]}
    for key in rows[0]:
        values = torch.from_numpy(np.stack([row[key] for row in rows]))
        is_image = key.startswith(_IMAGES)
        batch[key] = values.permute(0, 3, 1, 2).contiguous() / 255 if is_image else values
    return batch


def _row_of(request: Request) -> dict[str, np.ndarray]:
    row, shown = {"observation.state": request.readings["agent_pos"]}, request.observation
    if not isinstance(shown, dict):
        return row | {_ENVIRONMENT_STATE: shown}
    if "state" in shown:
        row[_ENVIRONMENT_STATE] = shown["state"]
    cameras = [key.removeprefix("image_") for key in shown if key.startswith("image_")]
    names = PandaColumns.camera_names
    return row | {
        _IMAGES + names.get(camera, camera): shown[f"image_{camera}"] for camera in cameras
    }
