"""The record of the EBench proxy."""

from manipgym.registry.benchmark import Benchmark, IdEntry
from manipgym.registry.ebench.ids import EBENCH_IDS, TRACK_IDS

EBENCH = Benchmark(
    name="ebench",
    title="EBench proxy",
    family="EBench",
    # Each task has a budget of steps of its own, which the env counts.
    ids=dict.fromkeys(EBENCH_IDS, IdEntry("ebench", part_of=TRACK_IDS["generalist"])),
    env="manipgym.envs.ebench.env:EBenchEnv",
    tasks="manipgym.registry.ebench.catalogue:tasks_of",
    expert="manipgym.experts.lift2.expert:Lift2Expert",
    driver="manipgym.viewer.drivers:Lift2Driver",
    aliases={track: [env_id] for track, env_id in TRACK_IDS.items()},
    options=("split", "episode"),
    episodes="manipgym.registry.ebench.splits:EBenchEpisodes",
    results="manipgym.evaluation.ebench_results:EBenchResults",
    columns="manipgym.datasets.columns:Lift2Columns",
    preview="manipgym.commands.previews:EBenchPreview",
    listed=("task_id", "subset", "max_steps", "name"),
    listed_in_json=("track", "control_hz", "instruction"),
    video_keywords={"cameras": "overlook", "image_size": (224, 300)},
)
