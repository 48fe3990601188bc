"""`evaluate` with a world model, and how well that tracks true success."""

import numpy as np
import pytest
from scipy import stats

import manipgym
from manipgym.evaluation import folder
from manipgym.evaluation.episodes import EpisodeWork
from manipgym.evaluation.fidelity import correlation, mean_maximum_rank_violation
from manipgym.evaluation.settings import Settings
from manipgym.policies.host import PolicyHost
from support.envs import FAMILY_IDS
from support.policies import SMALL, Looking, records_in


def played(env_id, world_model, policy=Looking, **keywords):
    settings = Settings.requested(env_id, {"image_size": 16} | keywords, max_steps=6, episodes=1)
    job = next(iter(settings.plan()))
    host = PolicyHost(policy, settings.env_for(job).action_spec.size, None)
    episode, answer = EpisodeWork(settings, None, world_model)(job), None
    with pytest.raises(StopIteration) as end:
        while True:
            (answer,) = host.answer([episode.send(answer)])
    return end.value.value.record


@pytest.mark.parametrize(
    "perturb", [None, "noise=fog:3,observation_delay=1,action_noise,occlusion"]
)
def test_the_simulator_gives_the_plain_episode(family, perturb):
    plain, imagined = (played(FAMILY_IDS[family], m, perturb=perturb) for m in (None, "simulator"))
    assert plain.items() <= imagined.items()
    assert imagined["parting_step"] is None


def test_actions_part_once_the_policy_has_seen_a_wrong_frame():
    record = played("Libero-Goal-v0", "copy-last-frame")
    assert (record["parting_step"], record["true_steps"]) == (2, 6)  # its chunks have two steps


def test_a_predicted_state_reaches_the_policy():
    heights = []

    def policy(observation):
        heights.append(observation["agent_pos"][2])
        return np.zeros((3, 7))

    played("Libero-Goal-v0", "support.world_models:Counting", policy)
    assert np.diff(heights)[::2] == pytest.approx([0, 0.03], abs=2e-3)


@pytest.mark.slow
def test_the_command(run, tmp_path):
    line = "evaluate Libero-Goal-v0 --task-ids 0-1 --policy support.policies:Looking --out o "
    line += " ".join(f"--{name.replace('_', '-')} {value}" for name, value in SMALL.items())
    assert "Use obs_type pixels" in run(f"{line} --world-model broken --obs-type state", 1)
    assert "acted on the frames of the world model broken" in run(f"{line} --world-model broken")
    assert [record["parting_step"] for record in records_in(tmp_path / "o")] == [2, 2]
    assert "world_model is" in run(line, 1)


def test_the_statistics_by_hand():
    true, imagined = np.array([0.9, 0.6, 0.2, 0.1]), np.array([0.5, 0.7, 0.1, 0.0])
    assert correlation(true, imagined) == pytest.approx(stats.pearsonr(true, imagined)[0])
    assert mean_maximum_rank_violation(true, imagined) == pytest.approx((0.3 + 0.3) / 4)
    assert np.isnan(correlation(true, np.zeros(4)))


def test_the_report_over_several_policies(tmp_path):
    for name, (true, imagined) in {"a": (90, 50), "b": (60, 70), "c": (20, 10)}.items():
        settings = Settings.requested(
            "Libero-Goal-v0", {}, policy=name, episodes=10, world_model="m"
        )
        run = folder.Run(settings, list(settings.plan()))
        for job in run.planned:
            rank = 10 * job.episode + job.task_id
            run.records[job] = job._asdict() | {"error": None, "task": str(job.task_id), "score": 0}
            run.records[job] |= {"is_success": rank < imagined, "true_is_success": rank < true}
            run.records[job] |= {"steps": 50, "parting_step": 8 if rank < 70 else None}
        folder.write_run(tmp_path / name, run)
    found = manipgym.report([tmp_path / name for name in "abc"], tmp_path / "all")["world_models"][
        "m"
    ]
    for key, value in (
        ("correlation", stats.pearsonr([90, 60, 20], [50, 70, 10])[0]),
        ("mean_maximum_rank_violation", 0.2),
    ):
        assert found[key]["low"] < found[key]["value"] == pytest.approx(value)
        assert found[key]["high"] > value
    assert found["policies"]["a under m"]["median_steps_before_parting"]["value"] == 8
    assert "tracks true success" in (tmp_path / "all/report.html").read_text()
