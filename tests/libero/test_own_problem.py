"""A user's own BDDL file."""

import contextlib
import re
import shutil

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import manipgym
from manipgym.assets.task_data import task_data
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.misread import text_as_recorded
from manipgym.registry.libero.own_task import own_task
from support.envs import DATA, make, only_on_3_3

TEXT = """(define (problem LIBERO_Tabletop_Manipulation)
  (:language put the bowl on the plate)  ; café (unbalanced
  (:regions (left (:target main_table) (:ranges ((-0.06 -0.16 -0.04 -0.14))))
            (right (:target main_table) (:ranges ((0.04 0.09 0.06 0.11))))
            (back (:target main_table) (:ranges ((-0.4 0.3 -0.38 0.32))))
            (cook_region (:target stove)))
  (:fixtures main_table - table stove - flat_stove)
  (:objects bowl - akita_black_bowl plate - plate)
  (:init (On bowl main_table_left) (On plate main_table_right) (On stove main_table_back))
  (:goal (And (On bowl plate))))
"""


def env_of(path, content):
    path.write_bytes(content)
    return make("Libero-Goal-v0", bddl_file=path, obs_type="state")


def test_it_reads_the_same_however_it_was_saved(tmp_path):
    saved = [
        TEXT,
        TEXT.upper(),
        "\ufeff" + TEXT.replace("\n", "\r\n\r\n"),
        TEXT.replace("\n", "\r"),
    ]
    first, *others = (env_of(tmp_path / "é t.bddl", text.encode()).reset(seed=3) for text in saved)
    np.testing.assert_equal(others, [first] * 3)
    assert first[1]["instruction"] == "put the bowl on the plate"


def test_one_of_liberos_files_gives_its_own_task():
    (task,) = manipgym.tasks("Libero-Long-v0", task_ids=3)
    text = task_data().problem_text(task.suite, task.name)
    ours = make("Libero-Long-v0", bddl_text=text, image_size=16).reset(seed=1)[0]
    theirs = make("Libero-Long-v0", task_ids=3, init_states=False, image_size=16).reset(seed=1)[0]
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize(
    "env_id", ["LiberoPlus-90-v0", "Libero-Spatial-v0", "Libero-Object-v0", "Libero-Goal-v0"]
)
def test_liberos_files_pass_the_checks(env_id):
    for task in manipgym.tasks(env_id):
        assert own_task(task_data().problem_text(task.suite, task.name), "").arena == task.arena


def test_the_expert_solves_it_and_the_recording_needs_no_file(tmp_path):
    (path := tmp_path / "mine.bddl").write_text(TEXT, "utf-8")
    keywords = {"bddl_file": path, "obs_type": "state", "episodes": 1}
    assert manipgym.record("Libero-Goal-v0", tmp_path / "data", **keywords).successes == 1
    path.unlink()
    assert manipgym.replay(tmp_path / "data").mismatches == {}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LIBERO_Tabletop", "LIBERO_Garden", "line 1: .*libero_floor_manipulation"),
        ("- plate", "- saucer", "line 8: plate is a saucer. The kinds are akita_black_bowl"),
        ("(:init", "(:init (On bowl main_table_back)", "line 9: bowl is placed twice"),
        ("(On bowl plate)", "(On bowl stove_top)", "line 10: .*not declared"),
        ("(On bowl plate)", "(Near bowl plate)", "line 10: .*Add others with --predicates"),
        ("(On bowl plate)", "(Open plate)", "line 10: .*needs a cabinet"),
        ("(On bowl plate)", "(On bowl main_table)", "a region or another object"),
        pytest.param("(On bowl plate)", "(Up bowl)" * 1001, "at most 1,000", id="long"),
        ("(:ranges ((0.04 0.09 0.06 0.11)))", "", "line 4: .*needs :ranges"),
        ("(On bowl main_table_left)", "(On bowl bowl)", "before what it stands on"),
        ("café", "caf\udce9", "Save it as UTF-8"),
        (":goal", ":aim", "line 10: .*unknown section"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=f"mine.bddl.*{message}"):
        env_of(tmp_path / "mine.bddl", TEXT.replace(old, new).encode(errors="surrogateescape"))


def test_a_region_that_a_model_lacks_is_named_beside_those_it_has():
    text = TEXT.replace("cook_region", "top").replace("(On bowl plate)", "(On bowl stove_top)")
    with pytest.raises(ValueError, match=r"line 6: .*stove_top is no part.*cook_region"):
        own_task(text, "mine.bddl")


def test_every_predicate_of_a_goal_counts():
    text = TEXT.replace("(And (On bowl plate))", "(TurnOn stove) (On bowl plate)")
    text = text.replace("(:init", "(:init (TurnOn stove)")
    info = make("Libero-Goal-v0", bddl_text=text, obs_type="state").reset(seed=0)[1]
    assert (info["is_success"], info["score"]) == (False, 0.5)


def test_it_keeps_the_name_that_release_0_2_gave_it():
    assert own_task(TEXT, "").name == "own_ca4bf2effd50"


@pytest.mark.parametrize(
    ("old", "new", "name_in_0_2"),
    [
        ("(And (On bowl plate))", "(On plate bowl) (On bowl plate)", "own_57c45a553731"),
        ("(:init", "(:goal (On plate bowl)) (:camera top) (:init", "own_ca4bf2effd50"),
        ("0.11)))", "0.11)) ((0 0 1 1))) (:size 2)", "own_ca4bf2effd50"),
        ("0.11)))", "0.11))) (:ranges ((0 0 1 1)))", "own_5ab207540608"),
        ("0.11)))", "0.11))) (:yaw_rotation ((0 1) (2 3)))", "own_4a124d34eff2"),
        ("(back", "(left (:target main_table) (:ranges ((0 0 1 1)))) (back", "own_b4d39ea0ab81"),
        ("(:objects", "(:objects plate - butter", "own_0241516fec96"),
        ("- plate", "- plate - cup mug - red_coffee_mug", "own_ca4bf2effd50"),
    ],
)
def test_what_release_0_2_misread_is_found_by_its_name(old, new, name_in_0_2):
    text = TEXT.replace(old, new)
    assert own_task(text_as_recorded(text, name_in_0_2), "").name == name_in_0_2
    assert text_as_recorded(text, "own_other") == text


@only_on_3_3
def test_a_recording_of_a_misread_problem_still_plays(tmp_path):
    """Release 0.2 made it, of a goal of two predicates without an And."""
    shutil.unpack_archive(DATA / "recording_of_misread_problem.zip", tmp_path)
    (episode,) = manipgym.read_episodes(tmp_path)
    env = episode.make_env()
    env.reset(options={"snapshot": episode.start()})
    *_, (*_, info) = map(env.step, episode.actions())
    assert info == episode.summary["final_info"]

    whole = make("Libero-Goal-v0", **episode.summary["keywords"])
    with pytest.raises(ValueError, match="read only a part") as refusal:
        whole.reset(options={"snapshot": episode.start()})
    cure = re.search("bddl_text='(.*)'", str(refusal.value))[1]
    make("Libero-Goal-v0", bddl_text=cure, obs_type="state").reset(
        options={"snapshot": episode.start()}
    )


FURNISHED = """(define (problem {arena.problem}) (:language use the furniture)
  (:regions (a (:target {arena.workspace}) (:ranges ((0.1 0 0.1 0))))
            (b (:target {arena.workspace}) (:ranges ((-0.1 -0.3 -0.1 -0.3))))
            (c (:target {arena.workspace}) (:ranges ((-0.1 {y} -0.1 {y})))))
  (:fixtures stove - flat_stove other - {kind})
  (:objects mug - porcelain_mug)
  (:init (On mug {arena.workspace}_a) (On stove {arena.workspace}_b) (On other {arena.workspace}_c))
  (:goal (TurnOn stove)))"""


@pytest.mark.parametrize(
    ("arena", "kind", "y"),
    [*((arena, "wooden_cabinet", 0.3) for arena in ARENAS), ("tabletop", "wine_rack", -0.3)],
)
def test_knobs_and_drawers_move_and_nothing_is_flung(arena, kind, y):
    """In the study and on the floor they are partly sunk, and in the last case in the rack."""
    text = FURNISHED.format(arena=ARENAS[arena], kind=kind, y=y)
    env = make("Libero-Goal-v0", bddl_text=text, obs_type="state").unwrapped
    env.reset(seed=0)
    # As before MuJoCo 3.3.6, which has no such flag.
    env.model.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, "mjDSBL_ISLAND", 0))
    mug = env.data.joint("mug_joint0")
    place = mug.qpos[:3].copy()
    mug.qpos[2] += 0.01
    env.data.joint("stove_button").qfrc_applied = 5
    if kind == "wooden_cabinet":
        env.data.joint("other_bottom_level").qfrc_applied = -20
    for _ in range(20):
        info = env.step(np.zeros(7))[-1]
    np.testing.assert_allclose(mug.qpos[:3], place, atol=2e-3)
    assert info["is_success"]
    assert kind != "wooden_cabinet" or env.data.joint("other_bottom_level").qpos < -0.1


TOKENS = re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", TEXT))
WORDS = st.sampled_from([*sorted(set(TOKENS)), "()", "(a)", "", "1e400", "in", "stove_cook_region"])


@pytest.mark.filterwarnings("ignore:.*as in LIBERO")
@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, len(TOKENS) - 1), WORDS, min_size=1, max_size=2))
def test_a_mangled_problem_is_read_or_gets_a_clear_error(changes):
    text = " ".join(changes.get(place, token) for place, token in enumerate(TOKENS))
    with contextlib.suppress(ValueError):
        assert own_task(text, "mine.bddl").problem().goal
