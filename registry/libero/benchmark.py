"""The records of LIBERO-plus and LIBERO."""

import dataclasses
from typing import Any

from manipgym.registry.benchmark import Benchmark, EvaluationProtocol
from manipgym.registry.libero.ids import BASE_IDS, LIBERO_IDS, VARIANT_IDS


def _protocol(image_size: int, spatial_steps: int, **others: Any) -> EvaluationProtocol:
    """The other suites have the same step limits in every script."""
    keywords = {"image_size": image_size, "instruction": "upstream"}
    keywords |= {"image_orientation": "dataset", "control_mode": "relative"}
    limits = {"libero_spatial": spatial_steps}
    return EvaluationProtocol(keywords=keywords, step_limits=limits, **others)


LIBERO_PLUS = Benchmark(
    name="libero_plus",
    title="LIBERO-plus",
    family="LIBERO",
    ids={env_id: entry for env_id, entry in LIBERO_IDS.items() if entry.perturbed},
    env="manipgym.envs.libero.env:LiberoEnv",
    tasks="manipgym.registry.libero.tasks:tasks_of",
    expert="manipgym.experts.panda.expert:PandaExpert",
    aliases={s: [i] for s, i in VARIANT_IDS.items()} | {"libero_plus": [*VARIANT_IDS.values()]},
    filters={
        "category": "manipgym.registry.libero.filters:in_categories",
        "difficulty": "manipgym.registry.libero.filters:at_levels",
    },
    options=(
        *("pack", "init_state", "init_states", "category", "difficulty"),
        *("image_orientation", "instruction", "protocol"),
    ),
    episodes="manipgym.registry.libero.episodes:LiberoEpisodes",
    protocols={
        "openvla": _protocol(256, 220),
        "openpi": _protocol(256, 220, seed=7, chunk_steps=5, resized_to=224),
        "lerobot": _protocol(360, 280, seed=1000),
        "vla-eval": _protocol(256, 220, seed=7),
    },
    results="manipgym.evaluation.libero_results:LiberoPlusResults",
    columns="manipgym.datasets.columns:PandaColumns",
    preview="manipgym.commands.previews:LiberoPreview",
    listed=("task_id", "category", "difficulty", "name"),
    listed_in_json=("base_name", "instruction", "needs_pack", "parameters"),
    video_keywords={"cameras": "agentview", "image_size": 224},
)
LIBERO = dataclasses.replace(
    LIBERO_PLUS,
    name="libero",
    title="LIBERO",
    ids={env_id: LIBERO_IDS[env_id] for env_id in BASE_IDS.values()},
    aliases={"libero_90": [BASE_IDS["libero_90"]]},
    results="manipgym.evaluation.libero_results:LiberoResults",
)
