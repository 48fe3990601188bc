"""The ids of the EBench proxy."""

_MOBILE_TASKS = (
    "bottle",
    "detergent",
    "dish",
    "dishwasher",
    "fruit",
    "make_sandwich",
    "microwave",
    "pen",
    "shop",
    "apple_from_shelf",
    "apple_to_fruit_bowl",
    "bookmark_on_book",
    "bowl_to_plate",
    "perfume_to_cosmetics_rack",
    "remote_to_holder",
    "salt_to_spice_rack",
    "soap_to_dish",
    "teacup_to_saucer_teapot_to_tray",
    "utensils_to_holder",
)
_TABLE_TOP_TASKS = (
    "collect_coffee_beans",
    "flip_cup_collect_cookies",
    "frame_against_pen_holder",
    "install_gear",
    "peg_in_hole",
    "put_glass_in_glassbox",
    "tighten_nut",
)
EBENCH_TASK_NAMES = _MOBILE_TASKS + _TABLE_TOP_TASKS
"""In order of `task_id`."""
EBENCH_IDS: dict[str, tuple[str, ...]] = {
    "EBench-MobileManip-v0": _MOBILE_TASKS,
    "EBench-TableTopManip-v0": _TABLE_TOP_TASKS,
    "EBench-Generalist-v0": EBENCH_TASK_NAMES,
    **{f"EBench-{name.title().replace('_', '')}-v0": (name,) for name in EBENCH_TASK_NAMES},
}
"""The names of each id's tasks."""
TRACK_IDS = {
    "mobile_manip": "EBench-MobileManip-v0",
    "table_top_manip": "EBench-TableTopManip-v0",
    "generalist": "EBench-Generalist-v0",
}
