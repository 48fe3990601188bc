"""Reading BDDL."""

import pytest

from manipgym.registry.libero.problem import Predicate, Rectangle, parse_problem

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


@pytest.mark.parametrize("text", [TEXT, TEXT.upper(), TEXT.replace("\n", "\r\n\r\n")])
def test_a_problem(text):
    problem = parse_problem(text, "shelving.bddl")
    assert problem.language == "put the bowl away"
    assert problem.objects == {"bowl_1": "white_bowl", "bowl_2": "white_bowl"}
    assert problem.regions["table_spot"].rectangles == (Rectangle(-0.1, 0, 0.1, 0.2),)
    assert problem.regions["table_spot"].yaw_range_rad == (0.5, 1)
    assert problem.goal == (Predicate("in", "bowl_1", "cabinet_top"), ("close", "cabinet_top", ""))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("(In bowl_1", "(In bowl_3"), "bowl_3, which is not declared"),
        (TEXT.replace("Close", "Locked"), "none of the predicates"),
        (TEXT.replace("0.2", "nan"), "4 finite numbers"),
        (TEXT.replace(":goal", ":aim"), "lacks ':goal'"),
        (TEXT.rstrip()[:-1], "parenthes"),
        ("(" * 100 + "a" + ")" * 100, "nests deeper than 32"),
        (TEXT + " " * 2**20, "over 1,048,576 characters"),
    ],
    ids=lambda value: value[-24:].strip(),
)
def test_a_fault_is_named_with_its_file(text, message):
    with pytest.raises(ValueError, match=f"shelving.bddl.*{message}"):
        parse_problem(text, "shelving.bddl")
