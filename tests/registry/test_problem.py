"""Reading BDDL."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manipgym.registry.libero.problem import Predicate, Problem, Rectangle, Region, parse_problem

pytestmark = pytest.mark.filterwarnings("ignore:.*as in LIBERO")
TEXT = """(define (problem Shelving)
  (:domain robosuite)
  (:language Put the Bowl away)  ; a comment
  (:regions
    (spot (:target table) (:ranges ((-0.1 0 0.1 0.2))) (:yaw_rotation ((0.5 1))))
    (top (:target cabinet)))
  (:fixtures table - table cabinet - wooden_cabinet)
  (:objects bowl_1 bowl_2 - white_bowl)
  (:init (On bowl_1 table_spot))
  (:goal (And (In bowl_1 cabinet_top) (Close cabinet_top))))
"""


@pytest.mark.parametrize("text", [TEXT, TEXT.upper(), "\ufeff" + TEXT.replace("\n", "\r")])
def test_a_problem(text):
    problem = parse_problem(text, "shelving.bddl")
    assert problem.language == "put the bowl away"
    assert problem.objects == {"bowl_1": "white_bowl", "bowl_2": "white_bowl"}
    assert problem.regions["table_spot"].rectangles == (Rectangle(-0.1, 0, 0.1, 0.2),)
    assert problem.regions["table_spot"].yaw_range_rad == (0.5, 1)
    assert problem.goal == (Predicate("in", "bowl_1", "cabinet_top"), ("close", "cabinet_top", ""))


GOAL = "(And (In bowl_1 cabinet_top) (Close cabinet_top))"
RANGES = "(:ranges ((-0.1 0 0.1 0.2)))"
TOP = "(top (:target cabinet))"


@pytest.mark.parametrize(
    ("old", "new", "plainly"),
    [
        (GOAL, GOAL[5:-1], GOAL),
        (GOAL, f"(And {GOAL})", GOAL),
        (RANGES, "(:ranges ((0 1 2 3)) ((4 5 6 7)))", "(:ranges ((0 1 2 3) (4 5 6 7)))"),
        (RANGES, "(:ranges ((0 1 2 3))) (:ranges ((4 5 6 7)))", "(:ranges ((0 1 2 3) (4 5 6 7)))"),
        (RANGES, f"{RANGES} (:rgba (0 0 1 0))", RANGES),
        (TOP, TOP * 2, TOP),
        ("(:domain robosuite)", "(:requirements :strips)", ""),
    ],
)
def test_another_way_to_say_the_same(old, new, plainly):
    assert parse_problem(TEXT.replace(old, new), "") == parse_problem(
        TEXT.replace(old, plainly), ""
    )


def test_parentheses_are_part_of_the_sentence():
    problem = parse_problem(TEXT.replace("Bowl away", "bowl (the (very) white one) away"), "")
    assert problem.language == "put the bowl (the (very) white one) away"


def test_a_colour_that_would_show_gets_a_warning():
    with pytest.warns(UserWarning, match="not drawn.*line 5"):
        parse_problem(TEXT.replace(RANGES, f"{RANGES} (:rgba (1 0 0 0.5))"), "")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(In bowl_1", "(In bowl_3", "line 10: .*bowl_3, which is not declared"),
        ("(Close", "\n(Locked", "line 11: .*none of the predicates"),
        ("(Close cabinet_top)", "(Close (cabinet_top))", "line 10: expected a name"),
        ("0.2", "nan", "line 5: expected 4 finite numbers"),
        ("0.5 1", "0 pi", "line 5: expected 2 finite numbers"),
        ("((-0.1 0 0.1 0.2))", "(-0.1 0 0.1 0.2)", "line 5: .*two pairs of parentheses"),
        ("(0.5 1)", "(0.5 1) (2 3)", "line 5: a region has one range of yaw"),
        (":yaw_rotation", ":yaw", "line 5: .*unknown attribute.*:yaw_rotation"),
        ("(:target cabinet)", "(:target cabinet table)", "line 6: .*after one name, not table"),
        ("(:target cabinet)", "(:target a) (:target b)", "line 6: :target was already given"),
        ("(:target cabinet)", "", "line 6: .*lacks its .:target"),
        (TOP, "(spot (:target table))", "line 6: table_spot is declared twice, first on line 5"),
        ("bowl_2", "\nbowl_1", "line 9: bowl_1 is declared twice, first on line 8"),
        ("bowl_2", "cabinet", "line 8: cabinet is declared twice, first on line 7"),
        ("bowl_2", "table_spot", "line 8: table_spot is declared twice, first on line 5"),
        ("- white_bowl", "- white_bowl - plate", "line 8: a - needs names"),
        ("- white_bowl", "", "line 8: bowl_1 has no kind"),
        ("(:init", "(:goal)\n(:init", "line 11: :goal was already given on line 9"),
        (":goal", ":aim", "line 10: .*unknown section.*:goal"),
        (f"(:goal {GOAL})", "", "line 1: it lacks ':goal'"),
        ("Shelving", "Shelving twice", "line 1: .*not twice"),
        ("away)", "away; then stop)", "line 3: a closing parenthesis is missing.*starts a comment"),
        ("away)", "away (:obj_of_interest bowl_1))", "line 3: expected the . that ends .:language"),
        ("white_bowl)", "white_bowl", "line 8: a closing parenthesis is missing"),
        (GOAL, f"{GOAL})", "line 10: one parenthesis too many"),
        (TEXT, TEXT * 2, "line 11: expected nothing after"),
        (TEXT, "; nothing", "it is empty"),
        (TEXT, "(" * 100 + "a" + ")" * 100, "line 1: it nests deeper than 32"),
        (TEXT, TEXT + " " * 2**20, "it is over 1,048,576 characters"),
    ],
    ids=lambda value: value[-16:].strip(),
)
def test_a_fault_is_named_with_its_file_and_line(old, new, message):
    with pytest.raises(ValueError, match=f"shelving.bddl: {message}"):
        parse_problem(TEXT.replace(old, new), "shelving.bddl")


# Without what has no effect: :domain, :requirements, :rgba and comments.
TREE = [
    "define",
    ["problem", "shelving"],
    [":language", "put", ["it"], "away"],
    [
        ":regions",
        ["spot", [":target", "table"], [":ranges", [["1", "2", "3", "4"]]]],
        ["back", [":target", "table"], [":yaw_rotation", [["5", "6"]]]],
    ],
    [":fixtures", "table", "-", "desk", "box", "-", "cabinet"],
    [":objects", "a", "b", "-", "bowl"],
    [":obj_of_interest", "a"],
    [":init", ["on", "a", "table_spot"], ["open", "box"]],
    [":goal", ["and", ["in", "a", "box"], ["close", "box"]]],
]


def tokens_of(item):
    if isinstance(item, str):
        return [item]
    return ["(", *(token for part in item for token in tokens_of(part)), ")"]


def parts_of(item):
    inner = [] if isinstance(item, str) else [each for part in item for each in parts_of(part)]
    return [tuple(tokens_of(item)), *inner]


TOKENS = tokens_of(TREE)
PARTS = [*dict.fromkeys(parts_of(TREE)), ("(",), (")",), ("(", ")"), ("new",), ("7",)]


def read(tokens):
    """With a token a line. The only other outcome is a ValueError that names one of those lines."""
    try:
        return parse_problem("\n".join(tokens), "")
    except ValueError as error:
        assert 1 <= int(re.search(r": line (\d+): ", str(error))[1]) <= len(tokens)
        return None


def check_read_whole(tokens):
    """Each word that is accepted counts: another one in its place changes the outcome."""
    if problem := read(tokens):
        for place, token in enumerate(tokens):
            if token not in "()":
                assert read([*tokens[:place], "99", *tokens[place + 1 :]]) != problem, tokens


def test_every_token_counts():
    problem = read(TOKENS)
    assert problem == Problem(
        "shelving",
        "put (it) away",
        {
            "table_spot": Region("table", (Rectangle(1, 2, 3, 4),), (0, 0)),
            "table_back": Region("table", (), (5, 6)),
        },
        {"table": "desk", "box": "cabinet"},
        {"a": "bowl", "b": "bowl"},
        (Predicate("on", "a", "table_spot"), Predicate("open", "box")),
        (Predicate("in", "a", "box"), Predicate("close", "box")),
        ("a",),
    )
    check_read_whole(TOKENS)
    for place in range(len(TOKENS)):
        assert read(TOKENS[:place] + TOKENS[place + 1 :]) != problem


def test_no_part_is_passed_over_wherever_it_is_added():
    problem = read(TOKENS)
    for part in PARTS:
        for place in range(len(TOKENS) + 1):
            tokens = [*TOKENS[:place], *part, *TOKENS[place:]]
            if read(tokens) == problem:  # as with an empty group, or a region's exact repeat
                check_read_whole(tokens)


EDITS = st.tuples(st.integers(0, len(TOKENS)), st.integers(0, 1), st.sampled_from([(), *PARTS]))


@settings(max_examples=300)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_what_is_accepted_has_been_read_whole(edits):
    tokens = list(TOKENS)
    for place, count, part in edits:
        tokens[place : place + count] = part
    check_read_whole(tokens)


@settings(max_examples=200)
@given(st.integers(0, len(TEXT)), st.integers(0, 40), st.text("();:-\n\r\t\0 1aİ\ufeff\udce9"))
def test_any_characters_give_a_problem_or_a_value_error(place, count, characters):
    with contextlib.suppress(ValueError):
        assert parse_problem(TEXT[:place] + characters + TEXT[place + count :], "").name
