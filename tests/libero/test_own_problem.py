"""A user's own BDDL file."""

import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import manipgym
from manipgym.assets.task_data import task_data
from manipgym.registry.libero.own_task import own_task
from support.envs import make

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
        ("LIBERO_Tabletop", "LIBERO_Garden", "libero_floor_manipulation"),
        ("- plate", "- saucer", "plate is a saucer. The kinds are alphabet_soup"),
        ("(On bowl main_table_left)", "", "bowl needs exactly one On"),
        ("(On bowl plate)", "(Open plate)", "needs a cabinet"),
        ("(On bowl plate)", "(On bowl main_table)", "a region or another object"),
        ("(On bowl plate)", "(On bowl plate) " * 4, "Give 1 to 3"),
        ("(:ranges ((0.04 0.09 0.06 0.11)))", "", "needs :ranges"),
        ("(On bowl main_table_left)", "(On bowl bowl)", "before what it stands on"),
        ("café", "caf\udce9", "Save it as UTF-8"),
        (":goal", ":aim", "lacks ':goal'"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=f"mine.bddl.*{message}"):
        env_of(tmp_path / "mine.bddl", TEXT.replace(old, new).encode(errors="surrogateescape"))


TOKENS = re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", TEXT))
WORDS = st.sampled_from([*sorted(set(TOKENS)), "()", "(a)", "", "1e400", "in", "stove_cook_region"])


@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, len(TOKENS) - 1), WORDS, min_size=1, max_size=2))
def test_a_mangled_problem_is_read_or_gets_a_clear_error(changes):
    text = " ".join(changes.get(place, token) for place, token in enumerate(TOKENS))
    with contextlib.suppress(ValueError):
        assert own_task(text, "mine.bddl").problem().goal
