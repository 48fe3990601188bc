"""`stress`, against policies and made-up verdicts whose limits are known."""

import json
import shlex

import numpy as np
import pytest

import manipgym
from manipgym.commands import main
from manipgym.envs.perturb.perturbations import DIMENSIONS, Perturbations
from manipgym.evaluation.plan import Job, chance
from manipgym.robustness.axes import AXES, axes_named, perturb_text
from manipgym.robustness.search import Search
from manipgym.robustness.trials import stored_test
from support.envs import DATA, make
from support.policies import records_in

STARTS = [Job("Libero-Goal-v0", "", task, episode) for episode in range(40) for task in range(10)]


def searched(rate, axes, budget, seed=0):
    """`rate` gives the chance of success under an episode's perturbations."""

    def record(trial):
        wins = chance(seed, trial) / 2**31 < rate(Perturbations.from_info(trial._asdict()))
        verdict = {"is_success": wins, "score": float(wins), "failure": "" if wins else "dropped"}
        return trial.job._asdict() | verdict | {"error": None}

    search = Search(STARTS, budget, lambda trials: list(map(record, trials)))
    found = search.run(axes, has_prompts=True)
    assert len(search.records) <= budget
    return found


def azimuth(perturbations):
    return perturbations.camera.azimuth_deg if perturbations.camera else 0


@pytest.mark.parametrize("planted", [1, 4, 12, 33, 61, 90])
def test_a_sharp_threshold_is_found_with_a_fifth_of_a_grids_episodes(planted):
    grid = 19 * 10  # ten episodes at every fifth degree
    found = searched(lambda p: azimuth(p) < planted, ["camera_azimuth"], grid // 5)
    low, high = (axis := found["axes"]["camera_azimuth"])["interval"]
    assert low <= planted <= (high or 90) <= low + max(5, planted / 4)
    assert axis["unit"] == "degrees"


@pytest.mark.parametrize("runs", [20, pytest.param(400, marks=pytest.mark.sweep)])
@pytest.mark.parametrize("softness", [0.1, 0.35])
def test_the_interval_covers_a_gradual_threshold(softness, runs, record_property):
    """The curves are Gaussian in the strength itself, which is not what is fitted."""
    from scipy.special import ndtr

    hits = 0
    for seed, planted in enumerate(np.random.default_rng(0).uniform(4, 70, runs)):

        def rate(p, planted=planted):
            return ndtr((planted - azimuth(p)) / (softness * planted)) if azimuth(p) else 1

        low, high = searched(rate, ["camera_azimuth"], 60, seed)["axes"]["camera_azimuth"][
            "interval"
        ]
        hits += low <= planted <= (high or np.inf)
    record_property("coverage", hits / runs)
    assert hits / runs >= 0.95 - 2 * (0.05 * 0.95 / runs) ** 0.5


def test_two_perturbations_that_only_break_it_together_are_found():
    def rate(p):
        return azimuth(p) < 20 or (p.displace or 0) < 5

    found = searched(rate, axes_named(None, DIMENSIONS), 900)
    assert {axis["breaking_point"] for axis in found["axes"].values()} == {None}
    combination = found["combination"]
    assert set(combination["strengths"]) == {"camera_azimuth", "displace"}
    assert 5 <= combination["strengths"]["displace"] <= 7
    assert combination["is_confirmed"]
    assert combination["fresh"]["successes"] == 0


@pytest.mark.parametrize(
    ("rate", "listens"), [(lambda p: 1, False), (lambda p: p.prompt is None, True)]
)
def test_whether_it_listens(rate, listens):
    assert searched(rate, ["mass"], 100)["language"]["listens"] is listens


def test_every_axis_is_a_perturbation_at_both_its_ends():
    env = make("Libero-Goal-v0", obs_type="state")
    for name, axis in AXES.items():
        texts = {perturb_text({name: strength}, 99) for strength in axis.levels[[0, -1]]}
        assert len(texts) == 2
        assert {env.reset(options={"perturb": text})[1]["perturb"] for text in texts} == texts


def test_axes_as_people_type_them():
    assert axes_named(" Displace; camera-azimuth,", DIMENSIONS) == ["camera_azimuth", "displace"]
    assert len(axes_named("noise", DIMENSIONS)) == 5
    with pytest.raises(ValueError, match="Unknown axis 'robot'"):
        axes_named("robot", ["camera"])


@pytest.fixture(scope="module")
def stressed(tmp_path_factory):
    out = tmp_path_factory.mktemp("stressed")
    options = {
        "task_ids": 7,
        "image_size": 16,
        "max_steps": 80,
        "axes": "camera_azimuth,brightness",
    }
    options |= {"policy": "support.policies:Brittle", "budget": 60, "episodes": 6}
    return out, options, manipgym.stress("Libero-Goal-v0", out=out, **options)


@pytest.mark.slow
def test_a_planted_policy_breaks_where_it_should_and_the_command_replays_that(stressed, run):
    out, _, report = stressed
    assert report == json.loads((out / "report.json").read_text())
    for name, planted in (("camera_azimuth", 12), ("brightness", 40)):
        low, high = report["axes"][name]["interval"]
        assert low <= planted <= high
    assert report["language"]["listens"] is False
    page = (out / "report.html").read_text()
    assert "It breaks when camera_azimuth reaches" in page
    assert page.count("data:image/jpeg") == 3
    assert main(shlex.split(report["combination"]["command"])[1:]) == 0
    last = records_in("replay")[-1]
    assert not last["is_success"]
    assert last | {"under": last["perturb"]} in records_in(out)


@pytest.mark.slow
def test_it_resumes_to_the_same_findings_with_other_workers(stressed, tmp_path):
    out, options, report = stressed
    (tmp_path / "stress.json").write_bytes((out / "stress.json").read_bytes())
    lines = (out / "episodes.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "episodes.jsonl").write_text("".join(lines[5:]) + lines[0][:50])
    again = manipgym.stress("Libero-Goal-v0", out=tmp_path, workers=2, **options)
    assert (again["axes"], records_in(tmp_path)) == (report["axes"], records_in(out))
    with pytest.raises(ValueError, match="other settings: seed"):
        manipgym.stress("Libero-Goal-v0", out=tmp_path, seed=3, **options)
    with pytest.raises(ValueError, match="of something else"):
        manipgym.evaluate("Libero-Goal-v0", "random", tmp_path)


@pytest.mark.slow
def test_a_policy_that_solves_nothing(run):
    line = (
        "stress EBench-SoapToDish-v0 --policy random --out s --axes mass --max-steps 1 --workers 1"
    )
    assert "budget must be 18 or more" in run(f"{line} --budget 5", status=1)
    assert "nothing to break" in run(f"{line} --budget 20")


def test_a_test_of_format_1_opens():
    settings, records = stored_test(DATA / "stress_format_1")
    assert (settings.policy, settings.task_ids) == (
        "examples.pixel_policy:Policy",
        [0, 1, 2, 4, 7, 8],
    )
    assert [trial.perturb for trial in records] == [row["perturb"] for row in records.values()]
    assert len(records) == 2
