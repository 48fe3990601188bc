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
TRACKS = {
    "mobile_manip": _MOBILE_TASKS,
    "table_top_manip": _TABLE_TOP_TASKS,
    "generalist": EBENCH_TASK_NAMES,
}


def id_of(name: str, version: int) -> str:
    """Of a track or a task."""
    return f"EBench-{name.title().replace('_', '')}-v{version}"


def ids_of(version: int) -> dict[str, tuple[str, ...]]:
    """The names of each id's tasks."""
    groups = TRACKS | {name: (name,) for name in EBENCH_TASK_NAMES}
    return {id_of(name, version): tasks for name, tasks in groups.items()}


EBENCH_IDS = ids_of(0)
