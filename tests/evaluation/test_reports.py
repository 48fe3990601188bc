"""Tables, intervals, cautions, comparisons and the page."""

import base64
import csv
import dataclasses
import json
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

import manipgym
from manipgym._util.statistics import bounded_mean, paired_difference
from manipgym._util.video import frames_of
from manipgym.commands import main
from manipgym.evaluation import failures, folder
from manipgym.evaluation.libero_results import PUBLISHED
from manipgym.evaluation.settings import Settings
from manipgym.evaluation.summary import summary_of
from manipgym.registry.libero.ids import CATEGORIES
from manipgym.reports.tables import Table, as_csv, as_latex, as_markdown
from support.envs import DATA, make, psnr_db
from support.policies import records_in

MARKUP = '<script>alert(1)</script><img src=x onerror="y"> & {{ 7 * 7 }} $x^'


def made_up_run(rates, **given):
    """All of LIBERO-plus, with the given share of successes in each dimension."""
    fields = {name: given.pop(name, None) for name in ("seed", "max_steps", "sample")}
    wanted = Settings.requested("libero_plus", given, policy="made:up", **fields)
    jobs = wanted.plan()
    run = folder.Run(dataclasses.replace(wanted, mujoco_version="3.3.7"), list(jobs))
    for category, rate in zip(CATEGORIES, rates, strict=False):
        own = [(job, task) for job, task in jobs.items() if task.category == category]
        for number, (job, task) in enumerate(own):
            wins = number < round(rate / 100 * len(own))
            run.records[job] = job._asdict() | {
                **{"is_success": wins, "score": float(wins), "steps": 9, "error": None},
                **{"category": category, "difficulty": number % 6, "exact_assets": True},
                **{"instruction": task.instruction, "final_state": str(wins)},
            }
    return run


@pytest.mark.parametrize("model", sorted(set(PUBLISHED) - {"UniVLA"}))
def test_the_leaderboards_totals_follow_from_its_columns(model):
    *rates, total = PUBLISHED[model]
    summary = summary_of(made_up_run(rates))
    figures = summary["benchmarks"]["libero_plus"]
    assert 100 * figures["total"]["success_rate"]["value"] == pytest.approx(total, abs=0.1)
    assert list(figures["by_category"]) == list(CATEGORIES)
    for table in ("by_suite", "by_difficulty"):
        assert sum(row["total"]["episodes"] for row in figures[table].values()) == 10_030
    assert (summary["is_comparable"], summary["cautions"]) == (True, [])


@pytest.mark.parametrize(
    ("given", "caution"),
    [
        ({"max_steps": 99}, "max_steps is 99"),
        ({"instruction": "clean"}, "instruction is clean, not upstream"),
        ({"seed": 5, "image_size": 64}, "image_size is 64, not 256; seed is 5, not 0"),
        ({"obs_type": "state"}, "true state"),
        ({"sample": 10_030}, "estimate from a stratified sample"),
    ],
)
def test_a_departure_is_flagged(given, caution):
    (found,) = summary_of(made_up_run([50] * 7, **given))["cautions"]
    assert caution in found


def test_a_run_on_another_mujoco_is_flagged():
    run = made_up_run([50] * 7)
    run.settings = dataclasses.replace(run.settings, mujoco_version="4.2.0")
    (found,) = summary_of(run)["cautions"]
    assert "MuJoCo 4.2.0 are not comparable" in found


@pytest.mark.parametrize(("wins", "count"), [(0, 1), (0, 40), (3, 10), (7021, 10_030), (9, 9)])
def test_intervals_agree_with_scipy(wins, count):
    ours = bounded_mean([True] * wins + [False] * (count - wins))
    theirs = stats.binomtest(wins, count).proportion_ci(method="wilson")
    assert (ours["low"], ours["high"]) == pytest.approx(tuple(theirs), abs=1e-12)


def test_the_paired_interval_covers_the_truth():
    trials = np.random.default_rng(0).multinomial(60, [0.15, 0.05, 0.8], 2000)
    results = [paired_difference(wins, losses, 60) for wins, losses, _ in trials]
    assert 0.93 < np.mean([each["low"] <= 0.1 <= each["high"] for each, _ in results]) < 0.98
    assert paired_difference(12, 3, 60)[1] == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert paired_difference(0, 0, 60)[1] == 1


def test_two_runs_are_compared_episode_by_episode_but_not_merged(tmp_path, capsys):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    folder.write_run(ours, made_up_run([100, 0]))
    folder.write_run(theirs, made_up_run([0, 100, 100], seed=1))
    assert main(["report", str(ours), "--against", str(theirs)]) == 0
    assert "episode by episode" in capsys.readouterr().out
    found = json.loads((ours / "summary.json").read_text())["comparison"]
    assert [found["total"][key] for key in ("episodes", "only_this", "only_other")] == [
        3149,
        1599,
        1550,
    ]
    assert len(found["changed"]) == 3149
    assert "seed is 0 here and 1 there" in (ours / "report.html").read_text()
    with pytest.raises(ValueError, match="not parts of one run: seed is 0"):
        manipgym.report([ours, theirs])
    with pytest.raises(ValueError, match="holds episodes of another run"):
        manipgym.report(ours, theirs)
    folder.write_run(theirs, made_up_run([0]))
    with pytest.raises(ValueError, match="has one result in"):
        manipgym.report([ours, theirs])


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    out = tmp_path_factory.mktemp("filmed")
    keywords = {"task_ids": "0,700", "max_steps": 12, "renderer": "cpu", "pack": "stand-in"}
    manipgym.evaluate("libero_spatial", "random", out, name=MARKUP, **keywords)
    return out


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_markup_stays_text(filmed, tmp_path):
    shutil.copytree(filmed, tmp_path, dirs_exist_ok=True)
    records = [record | {"instruction": MARKUP} for record in records_in(tmp_path)]
    (tmp_path / "episodes.jsonl").write_text("\r\n\r\n".join(map(json.dumps, records)))
    manipgym.report(tmp_path)
    page = Tags((tmp_path / "report.html").read_text())
    assert page.text.count(MARKUP) == 6  # title, heading, two tables, and under two videos
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.found}
    assert all(values["src"].startswith("data:") for _, values in page.found if "src" in values)
    for words in ("Not comparable", "2 of LIBERO-plus's 10,030", "OpenVLA-OFT", "mujoco_version"):
        assert words in page.text


def test_a_failures_video_ends_as_its_episode_did(filmed, tmp_path):
    *_, video = re.findall(r"video/mp4;base64,([^\"]+)", (filmed / "report.html").read_text())
    (tmp_path / "video.mp4").write_bytes(base64.b64decode(video))
    first, *_, last = frames_of(tmp_path / "video.mp4")
    env = make("LiberoPlus-Spatial-v0", image_size=224, image_orientation="upright")
    env.reset(seed=0, options={"task_id": 700, "init_state": 0})
    (actions,) = map(np.load, filmed.glob("failures/*task700*.npy"))
    *_, expected = [env.step(action)[0]["image_agentview"] for action in actions]
    assert psnr_db(last, expected) > max(33, psnr_db(first, expected) + 3)


def test_ebench_by_task_track_split_and_axis(tmp_path):
    keywords = {"task_ids": "16,24", "split": "val_train,test_mini", "episodes": 1, "max_steps": 2}
    summary = manipgym.evaluate("generalist", "random", tmp_path, videos=1, **keywords)
    figures = summary["benchmarks"]["ebench"]
    assert {key: list(figures[key]) for key in figures if key != "total"} == {
        "by_track": ["mobile_manip", "table_top_manip"],
        "by_split": ["test_mini", "val_train"],
        "by_axis": ["object", "background", "none"],
        "by_task": ["soap_to_dish", "put_glass_in_glassbox"],
    }
    proxy, subset = (each for each in summary["cautions"] if "Scores under MuJoCo" not in each)
    assert "proxy" in proxy and "4 of the 640 episodes" in subset
    assert (tmp_path / "report.html").read_text().count("<video") == 1


def test_a_run_of_format_1_opens(tmp_path):
    shutil.copytree(DATA / "evaluation_format_1", tmp_path, dirs_exist_ok=True)
    stored = json.loads((tmp_path / "summary.json").read_text())
    assert stored.items() <= manipgym.report(tmp_path).items()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", '{"format_version": 99}', "Upgrade manipgym"),
        ("run.json", "[" * 100_000, "run.json is damaged"),
        ("episodes.jsonl", '\n{"task_id": 1}\n', "Line 2 of .* is damaged"),
    ],
    ids=["newer", "nested", "line"],
)
def test_a_damaged_or_newer_run_is_named(filmed, tmp_path, name, text, message):
    shutil.copytree(filmed, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        manipgym.report(tmp_path)


def test_the_report_explains_and_stands_among_the_published(filmed):
    summary = json.loads((filmed / "summary.json").read_text())
    assert [record["failure"] for record in records_in(filmed)] == ["never_reached"] * 2
    explanation = summary["explanation"]
    assert list(explanation["dimensions"]) == ["all", "background", "camera"]
    assert explanation["dimensions"]["all"]["failures"] == {"never_reached": 2}
    assert list(explanation["dimensions"]["camera"]["funnel"].values()) == [1, 0, 0, 0, 0, 0]
    (task,) = manipgym.tasks("LiberoPlus-Spatial-v0", task_ids=700)
    (point,) = explanation["strengths"]["camera turn, degrees"]
    assert point["strength"] == -task.camera.pitch_deg == 10
    (table,) = filmed.glob("tables/*leaderboard*.csv")
    *_, own = csv.reader(table.read_text("utf-8-sig").splitlines())
    assert own == [f"{MARKUP} (this run, not comparable)", "0.0", "", "", "", "0.0", "", "", "0.0"]


def test_tables_keep_text_as_text():
    table = Table("a_b", [["", "Success"], ["=1+1|<b>\\%", "50.0 [9.5, 90.5]"], ["[x]", "-"]])
    assert list(csv.reader(as_csv(table).splitlines())) == [
        ["", "Success", "Success low", "Success high"],
        ["'=1+1|<b>\\%", "50.0", "9.5", "90.5"],
        ["[x]", "", "", ""],
    ]
    assert r"| =1+1\|\<b\>\\% | 50.0 \[9.5, 90.5] |" in as_markdown(table)
    assert r"=1+1\textbar{}\textless{}b\textgreater{}\textbackslash{}\% & 50.0" in as_latex(table)


def test_each_kind_of_failure_is_filmed_first_and_opens_at_its_moment():
    run = made_up_run([0, 0])
    for number, record in enumerate(run.records.values()):
        record["failure"] = {7: "dropped", 2000: "undone"}.get(number, "missed_grasp")
    assert len({record["failure"] for record in failures.examples(run)[:3]}) == 3
    # Frame 24 of 48 shows step 110, and the video has 8 a second.
    assert failures.moment_s({"steps": 220, "failure_step": 110}) == 22 / 8
