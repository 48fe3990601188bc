"""The records of the EBench proxy, one for each version."""

from manipgym.registry.benchmark import Benchmark, IdEntry
from manipgym.registry.ebench.ids import TRACKS, id_of, ids_of
from manipgym.registry.ebench.versions import VERSIONS
from manipgym.registry.libero.ids import CATEGORIES


def _record(version: int) -> Benchmark:
    suffix = f"_v{version}" if version else ""
    has_dimensions = bool(VERSIONS[version].dimensions)
    return Benchmark(
        name=f"ebench{suffix}",
        title=f"EBench proxy, version {version}" if version else "EBench proxy",
        family="EBench",
        version=version,
        # Each task has a budget of steps of its own, which the env counts.
        ids=dict.fromkeys(ids_of(version), IdEntry("ebench", part_of=id_of("generalist", version))),
        env="manipgym.envs.ebench.env:EBenchEnv",
        tasks="manipgym.registry.ebench.catalogue:tasks_of",
        expert="manipgym.experts.lift2.expert:Lift2Expert",
        driver="manipgym.viewer.drivers:Lift2Driver",
        aliases={track + suffix: [id_of(track, version)] for track in TRACKS},
        options=("split", "episode"),
        episodes="manipgym.registry.ebench.splits:EBenchEpisodes",
        dimensions=tuple(CATEGORIES) if has_dimensions else (),
        results="manipgym.evaluation.dimension_results:DimensionResults"
        if has_dimensions
        else "manipgym.evaluation.ebench_results:EBenchResults",
        columns="manipgym.datasets.columns:Lift2Columns",
        preview="manipgym.commands.previews:EBenchPreview",
        listed=("task_id", "subset", "max_steps", "name"),
        listed_in_json=("track", "control_hz", "instruction"),
        video_keywords={"cameras": "overlook", "image_size": (224, 300)},
    )


EBENCH_VERSIONS = [_record(version.number) for version in VERSIONS]
