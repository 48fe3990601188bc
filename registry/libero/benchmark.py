"""The records of LIBERO-plus, LIBERO and LIBERO-PRO."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from manipgym.registry.benchmark import Benchmark, EvaluationProtocol
from manipgym.registry.libero.ids import BASE_IDS, LIBERO_IDS, VARIANT_IDS
from manipgym.registry.libero.pro_ids import OFFSET_IDS, PRO_IDS, ProId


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
    driver="manipgym.viewer.drivers:PandaDriver",
    aliases={s: [i] for s, i in VARIANT_IDS.items()} | {"libero_plus": [*VARIANT_IDS.values()]},
    filters={
        "category": "manipgym.registry.libero.filters:in_categories",
        "difficulty": "manipgym.registry.libero.filters:at_levels",
    },
    options=(
        *("pack", "init_state", "init_states", "category", "difficulty"),
        *("image_orientation", "instruction", "protocol", "bddl_file"),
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


def _pro(name: str, title: str, ids: Mapping[str, ProId], results: str) -> Benchmark:
    def with_base_limits(protocol: EvaluationProtocol) -> EvaluationProtocol:
        usual = protocol.step_limits
        limits = {e.suite: usual[e.base_suite] for e in ids.values() if e.base_suite in usual}
        return dataclasses.replace(protocol, step_limits=limits)

    return dataclasses.replace(
        LIBERO,
        name=name,
        title=title,
        ids=ids,
        tasks="manipgym.registry.libero.pro_tasks:pro_tasks_of",
        aliases={entry.suite: [env_id] for env_id, entry in ids.items()} | {name: [*ids]},
        filters={},
        protocols={key: with_base_limits(each) for key, each in LIBERO.protocols.items()},
        results=f"manipgym.evaluation.pro_results:{results}",
        preview="manipgym.commands.pro_preview:ProPreview",
        listed=("task_id", "name", "instruction"),
        listed_in_json=("suite", "category"),
    )


LIBERO_PRO = _pro("libero_pro", "LIBERO-PRO", PRO_IDS, "ProResults")
PRO_OFFSETS = _pro("libero_pro_offsets", "LIBERO-PRO's offsets", OFFSET_IDS, "OffsetResults")
