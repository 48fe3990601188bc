"""Problems that use all that LIBERO can run and its 130 tasks do not. Needs only Python."""

import itertools

ARENAS = {
    "tabletop": "main_table",
    "kitchen_tabletop": "kitchen_table",
    "study_tabletop": "study_table",
    "living_room_tabletop": "living_room_table",
    "floor": "floor",
    "coffee_table": "coffee_table",
}
MOVABLE = """alphabet_soup bbq_sauce butter chocolate_pudding cookies cream_cheese ketchup
macaroni_and_cheese milk orange_juice popcorn salad_dressing new_salad_dressing tomato_sauce
akita_black_bowl basket chefmate_8_frypan glazed_rim_porcelain_ramekin plate white_bowl black_book
yellow_book moka_pot porcelain_mug red_coffee_mug white_yellow_mug wine_bottle"""
EITHER = """rack bowl_drainer desk_caddy white_storage_box wine_rack wooden_shelf wooden_tray
wooden_two_layer_shelf microwave short_cabinet short_fridge white_cabinet wooden_cabinet faucet
window"""
FIXED = "basin_faucet dining_set_group flat_stove slide_cabinet"
SITES = {
    "bowl_drainer": "left_region right_region",
    "desk_caddy": "front_contain_region",
    "flat_stove": "cook_region",
    "microwave": "top_side heating_region",
    "short_cabinet": "top_region middle_region bottom_region",
    "short_fridge": "upper_region middle_region lower_region",
    "white_storage_box": "top_side bottom_side",
    "wooden_cabinet": "top_side top_region",
    "wooden_shelf": "top_side top_region middle_region bottom_region",
    "wooden_tray": "contain_region",
}
JOINTED = {
    "flat_stove": ("TurnOn f", "TurnOff f"),
    "microwave": ("Open f", "Close f"),
    "short_cabinet": ("Open f_middle_region", "Close f_middle_region", "Open f", "Close f"),
    "short_fridge": ("Open f", "Close f"),
    "white_cabinet": ("Open f", "Close f"),
}
FORKS_KINDS = ("yellow_bowl", "red_ramekin", "bigger_milk", "white_porcelain_mug", "yellow_cookies")
"""The oracle has these too, and manipgym only from its folder of assets, with these settings."""
FORKS_SETTINGS = {
    "bigger_milk": {"like": "alphabet_soup"},
    "white_porcelain_mug": {"rotation": {"x": -1.5707963267948966}},
}


def problem(arena, objects, init, goal, fixtures="", regions=""):
    """`@a`, `@b` and `@c` are regions of the work surface, which is `@`."""
    surface = ARENAS[arena]
    kind = surface.removeprefix("main_")
    text = f"""(define (problem LIBERO_{arena}_Manipulation) (:domain robosuite) (:language do it)
  (:regions (a (:target @) (:ranges ((0 -0.3 0.1 -0.2))))
            (b (:target @) (:ranges ((0.1 -0.05 0.2 0.05) (0.1 0 0.15 0.02))))
            (c (:target @) (:ranges ((-0.05 0.28 0 0.32))) (:yaw_rotation ((-0.2 0.3)))) {regions})
  (:fixtures @ - {kind} {fixtures}) (:objects {objects})
  (:init {init}) (:goal (And {goal})))"""
    for name in "abc":
        text = text.replace(f"@{name}", f"@_{name}")
    return text.replace("@", surface)


def of_kinds():
    arenas = itertools.cycle(ARENAS)
    for kind in (*MOVABLE.split(), *EITHER.split(), *FORKS_KINDS, "blue_ketchup", "red_basket"):
        goal = "(On o @c) (In o @c) (On o p) (On p o) (Up o) (On p @a)"
        objects = "o p - plate" if kind == "plate" else f"o - {kind} p - plate"
        yield f"object-{kind}", problem(next(arenas), objects, "(On o @c) (On p @a)", goal)
    for kind in (*EITHER.split(), *FIXED.split(), "yellow_stove"):
        sites, states = SITES.get(kind, "").split(), [f"({s})" for s in JOINTED.get(kind, ())]
        regions = " ".join(f"({site} (:target f))" for site in sites)
        tests = [f"(On o f_{site}) (In o f_{site}) (Up f_{site})" for site in sites]
        goal = " ".join([*tests, *states, "(On o f) (Up f) (On o @a)"])
        starts = [f"({'On' if 'side' in s or s[:2] == 'co' else 'In'} o f_{s})" for s in sites]
        pairs = itertools.zip_longest(starts or ["(On o @a)"], states[::2], fillvalue="")
        for number, (start, state) in enumerate(pairs):
            init = f"(On f @c) {start or '(On o @a)'} {state}"
            text = problem(next(arenas), "o - butter", init, goal, f"f - {kind}", regions)
            yield f"fixture-{kind}-{number}", text


def of_arenas():
    regions = "(cook_region (:target s)) (top_region (:target f))"
    init = "(On o @b) (On s @a) (On f @c) (On p o) (On m s_cook_region) (Open f_top_region)"
    goal = "(On o @b) (In o @b) (Up @b) (On p o) (On m s_cook_region) (Open f_top_region) (Up m)"
    for arena in ARENAS:
        objects, fixtures = (
            "o - plate p - popcorn m - moka_pot",
            "s - flat_stove f - wooden_cabinet",
        )
        yield f"arena-{arena}", problem(arena, objects, init, goal, fixtures, regions)


def of_oddities():
    two, placed, goal = "o - butter p - plate", "(On o @a) (On p @b)", "(On o @a) (On o p)"
    rack, site = "f - wine_rack", "(top_region (:target f))"
    cases = {
        "unplaced-object": (f"{two} q - cookies", placed, f"{goal} (Up q)"),
        "unplaced-fixture": (two, placed, f"{goal} (Up f)", rack),
        "undeclared-names": (two, f"{placed} (On q @_gone) (Open r) (In p nowhere)", goal),
        "undeclared-region": (two, "(On o @a) (On p @_gone)", goal),
        "undeclared-owner": (two, f"{placed} (Open f_top_region)", goal, "", site),
        "no-such-site": (two, f"{placed} (On f @c) (Close f_x)", goal, rack, "(x (:target f))"),
        "other-predicates": (two, f"(Near o p) (not (Up o)) {placed} (Up o)", goal),
        "on-a-fixture": (two, "(On o @a) (On f @c) (On p f)", goal, rack),
        "in-an-object": (two, "(On o @a) (In p o)", goal),
        "constants": (two, placed, "(True o) (False o p) (PrintJointState f)", rack),
        "empty-goal": (two, placed, ""),
        "no-joints": (two, f"{placed} (On f @c)", "(Open f) (Close f_top_region)", rack, site),
        "kind-twice": (f"q - plate {two}", placed, goal),
        "ranges-on-a-site": (
            *(two, "(On o f_top_side) (On p @b) (On f @c)", "(On o f_top_side)"),
            *("f - white_cabinet", "(top_side (:target f) (:ranges ((0 0 1 1))))"),
        ),
    }
    for name, parts in cases.items():
        yield f"odd-{name}", problem("tabletop", *parts)
    names = [f"o{number}" for number in range(24)]
    init, goal = (" ".join(f"(On {name} @_{r})" for name in names) for r in ("all", "half"))
    regions = "(all (:target @) (:ranges ((-0.1 -0.5 0.4 0.5))))"
    regions += "(half (:target @) (:ranges ((-0.1 0 0.4 0.5))))"
    objects = f"{' '.join(names)} - butter"
    yield "odd-many", problem("kitchen_tabletop", objects, init, goal, "", regions)


PROBLEMS = dict([*of_kinds(), *of_arenas(), *of_oddities()])
