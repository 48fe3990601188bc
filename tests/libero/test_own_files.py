"""Folders of problems in the commands, with their start states, models and predicates."""

import json
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
from own_problems import problem

import manipgym
from manipgym.assets.file_set import LIBERO_ASSETS
from manipgym.commands import main
from manipgym.integrations.libero import OffScreenRenderEnv
from manipgym.registry.libero import extensions
from manipgym.registry.libero.own_task import own_task
from support.envs import make
from support.policies import records_in
from support.server import zipped

QUICK = {"obs_type": "state", "max_steps": 2, "videos": 0}
CHEST = """<mujoco><worldbody><body><body name="object">
  <geom type="box" size="0.04 0.04 0.02" group="0"/>
  <geom type="box" size="0.04 0.04 0.02" group="1" contype="0" conaffinity="0"/>
  <body name="lid" pos="0 0 0.03"><joint name="lid" type="slide" axis="1 0 0" damping="9"/>
    <geom type="box" size="0.04 0.04 0.005" group="0"/></body></body>
  <site name="bottom_site" pos="0 0 -0.06"/><site name="top_site" pos="0 0 0.04"/>
  <site name="horizontal_radius_site" pos="0.04 0.04 0"/></body></worldbody></mujoco>"""


def text_of(kind="butter", goal="(On o p)"):
    return problem("tabletop", f"o - {kind} p - plate", "(On o @a) (On p @b)", goal)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def state_env(**keywords):
    return make("Libero-Goal-v0", obs_type="state", **keywords).unwrapped


@pytest.fixture(autouse=True)
def nothing_registered(monkeypatch, tmp_path):
    monkeypatch.setattr(extensions, "REGISTERED", extensions.Extensions())
    monkeypatch.chdir(tmp_path)
    ids = set(gym.registry)
    yield
    for env_id in set(gym.registry) - ids:
        del gym.registry[env_id]


@pytest.fixture(scope="module")
def rows():
    """Told apart by their times."""
    env = state_env(bddl_text=text_of())
    env.reset(seed=0)
    return np.array([[time, *env.get_sim_state()[1:]] for time in range(60)])


@pytest.fixture
def folder(tmp_path, rows):
    """The first problem has start states, and the last is the first again."""
    root = tmp_path / "my fork/bddl_files"
    for name, kind in (("a/pack", "butter"), ("b/<i>", "popcorn"), ("b/pack", "butter")):
        write(root / f"{name}.bddl", text_of(kind))
    write(root / "a/._pack.bddl", b"\xff")
    saved = zipped({"archive/data.pkl": pickle.dumps(rows, 4)})
    write(root.with_name("init_files") / "a/pack.pruned_init", saved)
    return root


def test_a_folder_is_listed_however_it_is_named(folder, capsys):
    a, b = folder / "a/pack.bddl", folder / "b"
    for given in (folder, f"{folder}/", [b, a, str(a)], f"{a}, {b}"):
        listed = [(t.task_id, t.base_name, len(t.start_states())) for t in manipgym.tasks(given)]
        assert listed == [(0, "a/pack", 60), (1, "b/<i>", 0), (2, "b/pack", 0)]
    assert main(["list", str(folder)]) == 0
    assert "b/pack" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("gone.bddl", "no file or folder gone.bddl"),
        ("my fork/init_files", "holds no .bddl file"),
        (["Libero-Goal-v0", "my fork"], "Give one id, or only problems"),
    ],
)
def test_a_wrong_path_is_named(folder, given, message):
    with pytest.raises(ValueError, match=message):
        manipgym.rollout(given)


def test_an_id_comes_before_a_folder_of_its_name(tmp_path):
    write(tmp_path / "libero_goal/mine.BDDL", text_of())
    write(tmp_path / "libero_goal/more.bddl", text_of())
    with pytest.warns(UserWarning, match="write ./libero_goal"):
        assert len(manipgym.tasks("libero_goal")) == 10
    assert len(manipgym.tasks("./libero_goal")) == 2


def test_start_states_are_used_and_checked(tmp_path, rows):
    path = write(tmp_path / "pack.bddl", text_of())
    np.save(tmp_path / "pack.npy", rows)
    env = state_env(bddl_file=path, init_states=[55])
    assert (env.reset(seed=0)[1]["init_state"], round(env.data.time, 3)) == (55, 55.5)
    np.savez(tmp_path / "pack.npz", rows[:, 1:])
    with pytest.raises(ValueError, match=r"pack.npz have 44 numbers.*pack.bddl have 45"):
        state_env(bddl_file=path, init_states=True)
    write(tmp_path / "pack.init", b"PK")
    with pytest.raises(ValueError, match=r"pack.init is not a file of start states"):
        state_env(bddl_file=tmp_path)
    for keywords in ({"bddl_file": tmp_path, "init_states": False}, {"bddl_file": path}):
        assert state_env(**keywords).reset(seed=0)[1]["init_state"] == -1


def test_an_evaluation_resumes_elsewhere_but_not_after_an_edit(folder, tmp_path, rows):
    def evaluate(problems):
        return manipgym.evaluate(problems, "random", tmp_path / "run", episodes=2, **QUICK)

    (figures,) = evaluate(folder)["benchmarks"].values()
    assert list(figures["by_task"]) == ["a/pack", "b/<i>", "b/pack"]
    assert [r["init_state"] for r in records_in(tmp_path / "run")] == [0, 1, -1, -1, -1, -1]
    assert "<i>" not in (tmp_path / "run/report.html").read_text()

    folder = folder.parent.rename(tmp_path / "moved") / "bddl_files"
    write(folder / "b/pack.bddl", f"; a comment\n{text_of().upper()}")
    assert evaluate(folder)["finished"] == 6
    np.save(folder / "a/pack.npy", rows[1:])
    write(folder / "b/pack.bddl", text_of(goal="(Up o)"))
    with pytest.raises(ValueError, match="before a change to a/pack, b/pack"):
        evaluate(folder)


@pytest.mark.sweep
@pytest.mark.parametrize("is_registered", [False, True])
def test_an_edited_problem_is_not_pooled_with_its_earlier_self(tmp_path, is_registered):
    keywords = {"env_id": "Libero-Goal-v0", "bddl_file": "pack.bddl"}
    gym.register("Pack-v0", gym.spec("Libero-Goal-v0").entry_point, kwargs=keywords)
    for shard, goal in enumerate(["(On o p)", "(On p o)"]):
        write(tmp_path / "pack.bddl", text_of(goal=goal))
        given = "Pack-v0" if is_registered else "pack.bddl"
        manipgym.evaluate(given, "random", str(shard), episodes=2, shard=(shard, 2), **QUICK)
    with pytest.raises(ValueError, match="another version of"):
        manipgym.report(["0", "1"])
    with pytest.raises(ValueError, match="different versions of"):
        manipgym.report("0", against="1")


def test_a_recording_of_a_folder_needs_none_of_its_files(folder):
    keywords = {"policy": "random", "obs_type": "state", "max_episode_steps": 2}
    manipgym.record(folder, "demos", episodes=5, **keywords)
    shutil.rmtree(folder.parent)
    infos = [episode.summary["final_info"] for episode in manipgym.read_episodes("demos")]
    assert {(i["task_id"], i["init_state"] >= 0) for i in infos} == {(0, 1), (1, 0), (2, 0)}
    assert manipgym.replay("demos").mismatches == {}


def test_a_snapshot_finds_its_own_among_equal_problems(folder):
    env = state_env(bddl_file=folder)
    env.reset(seed=0, options={"task_id": 2})
    snapshot = env.snapshot()
    env.reset(seed=0, options={"task_id": 0})
    (env := pickle.loads(pickle.dumps(env))).restore(snapshot)
    assert env.snapshot().info == snapshot.info


@pytest.fixture
def chest(tmp_path, monkeypatch):
    """A problem that needs a folder of models and a module, and starts half solved."""
    write(tmp_path / "models/deep/Chest.xml", CHEST)
    settings = {"chest": {"open": [0.03, 0.04], "close": [-0.005, 0.005]}}
    write(tmp_path / "models/objects.json", "\ufeff" + json.dumps(settings))
    code = "def lid_at(f, o, x): return f.get_joint_state()[0] > x and not f.check_contact(o)"
    write(tmp_path / "lids.py", code)
    monkeypatch.syspath_prepend(tmp_path)
    init, goal = "(On o @a) (On f @c) (Open f)", "(Open f) (LidAt f o 0.02) (LidAt f o 1) (Close f)"
    return write(
        tmp_path / "chest.bddl", problem("tabletop", "o - butter", init, goal, "f - chest")
    )


def test_models_and_predicates_reach_workers_from_the_command_line(chest, capsys):
    added = ["--objects", "models", "--predicates", "lids:lid_at"]
    record = "record chest.bddl --out demos --policy random --steps 2 --episodes 2 --obs-type state"
    assert main([*record.split(), "--workers", "1", *added]) == 0
    assert manipgym.read_episodes("demos")[1].summary["final_info"]["score"] == 0.5
    extensions.REGISTERED = extensions.Extensions()
    assert main(["replay", "demos", "--workers", "1"]) == 1
    assert "--predicates" in capsys.readouterr().err
    assert main(["replay", "demos", "--workers", "2", *added]) == 0


def test_the_stand_in_takes_them_from_the_environment(chest, monkeypatch):
    monkeypatch.setenv("MANIPGYM_OBJECTS", "models")
    monkeypatch.setenv("MANIPGYM_PREDICATES", "lids:lid_at")
    write(chest, chest.read_text().replace("(LidAt f o 1) (Close f)", ""))
    env = OffScreenRenderEnv(chest, use_camera_obs=False)
    env.reset()
    assert env.step(np.zeros(7))[2]
    goal = env.env.parsed_problem["goal_state"]
    assert goal == [["open", "f"], ["lidat", "f", "o", "0.02"]]
    asked = [*goal, ["lidat", "f", "o", "1"], ["up", "o"]]
    assert list(map(env.env._eval_predicate, asked)) == [True, True, False, False]


def test_only_a_changed_model_changes_the_name(tmp_path):
    usual, model = own_task(text_of(), "").name, "stable_hope_objects/butter/butter.xml"
    for relative in filter(lambda path: "/butter/" in path, LIBERO_ASSETS.digests):
        write(tmp_path / "fork" / relative, LIBERO_ASSETS.read(relative))
    manipgym.register_objects("fork")
    assert own_task(text_of(), "").name == usual
    write(tmp_path / "fork" / model, LIBERO_ASSETS.read(model).replace(b'ty="100"', b'ty="900"'))
    heavy, stock = state_env(bddl_text=text_of()), make("Libero-Object-v0", obs_type="state")
    assert heavy.reset(seed=0)[1]["task"] != usual
    stock.reset(seed=0, options={"task_id": 6})
    masses = heavy.model.body("o_main").mass, stock.unwrapped.model.body("butter_1_main").mass
    np.testing.assert_allclose(masses[0], 9 * masses[1])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("objects.json", "{}", "give the joint's ranges in objects.json"),
        ("objects.json", '{"chest": 1', "objects.json is not JSON"),
        ("objects.json", '{"chest": {"open": [0, 1]}}', "only one of open and close"),
        (
            "objects.json",
            '{"chest": {"rotation": {"x": "pi"}}}',
            "'pi' in objects.json is no range",
        ),
        ("objects.json", '{"chest": {"mass": 1}}', "Unknown setting 'mass'"),
        ("chest.xml", CHEST, "both chest.xml and deep/Chest.xml"),
        ("deep/Chest.xml", CHEST[:-9], "chest in .*models cannot be read"),
        ("deep/Chest.xml", CHEST.replace('"object"', '"a"'), "no body named object"),
        ("deep/Chest.xml", CHEST.replace("top_site", "a"), "no site named top_site"),
        ("deep/Chest.xml", CHEST.replace("damping", "damp"), "unrecognized attribute"),
        ("deep/Chest.xml", CHEST.replace("<w", '<asset><mesh file="a.stl"/></asset><w'), "a.stl"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_fault_in_a_folder_of_models_is_named(chest, tmp_path, name, content, message):
    write(tmp_path / "models" / name, content)
    extensions.register_named(["models"], ["lids:lid_at"])
    with pytest.raises((ValueError, manipgym.DataError), match=f"(?s){message}"):
        state_env(bddl_file=chest)


def test_a_model_in_its_own_folder_comes_before_a_part_of_the_same_name(chest, tmp_path):
    write(tmp_path / "models/chest/chest.xml", CHEST)
    extensions.register_named(["models"], ["lids:lid_at"])
    assert manipgym.tasks(chest)[0].problem().kind("f").model_file == "chest/chest.xml"


def test_a_predicate_has_to_fit():
    with pytest.raises(ValueError, match="one of LIBERO's"):
        manipgym.register_predicate("Turn_On", bool)
    manipgym.register_predicate("near", lambda first, second: True)
    with pytest.raises(ValueError, match=r"near\(o\) does not fit its function"):
        own_task(text_of(goal="(Near o)"), "")
