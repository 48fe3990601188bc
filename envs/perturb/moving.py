"""Moving the goal's objects along their surfaces, and standing distractors among them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from manipgym.envs.perturb import distractors
from manipgym.envs.perturb.free_space import FreeSpace, is_level_with
from manipgym.envs.perturb.physics import is_loose
from manipgym.envs.sim.simulation import Simulation

_CLEARANCE_M, _LEAST_CLEARANCE_M = 0.01, 0.001
_DIRECTIONS = 24
_SHARES = (1, 0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0.05)
"""Of the distance that was asked for, in the order in which they are tried."""
_DISTRACTOR_TRIES = 600
_FROM_GOAL_M, _FINGER_ROOM_M = 0.12, 0.04
_SURFACE_WITHIN_M = 0.04
_PARKED_M = 100.0


class Workspace(NamedTuple):
    """What moving things has to know of a task. Positions are in the world's frame."""

    sim: Simulation
    body_labels: np.ndarray
    """As in segmentation: 0 for the room and its furniture."""
    things: Sequence[int]
    """The root bodies of what the goal names, with its subjects first."""
    places: Sequence[np.ndarray]
    """Live views of where those are, and the goal's regions."""
    surface_m: float
    """The work surface's height, to within 4 cm."""
    beyond_reach_m: Callable[[np.ndarray], float]
    """Of an x and y; 0 within reach."""
    verdicts: Callable[[], list[bool]]
    """For each of the goal's conditions."""


def move_objects(
    workspace: Workspace,
    distance_m: float,
    generator: np.random.RandomState,
    *,
    first_only: bool = False,
) -> None:
    """Move the goal's loose objects or, if it has none, its fixtures, each as far as it fits."""
    sim, tried = workspace.sim, set[int]()
    sim.observe_present()
    loose = is_loose(sim.model)
    for root in [root for root in workspace.things if loose[root]] or workspace.things:
        if root not in tried:
            tried |= (pile := _pile_of(sim, root))
            offsets = _offsets(workspace, pile, loose[root], distance_m, generator)
            if _move_by_first_harmless(workspace, pile, offsets) and first_only:
                return


def _pile_of(sim: Simulation, root: int) -> set[int]:
    """It and the loose objects that touch it, or each other. Nothing, if the robot touches it."""
    model, pile = sim.model, {root}
    pairs = model.body_rootid[model.geom_bodyid[sim.data.contact.geom]]
    loose = set(np.flatnonzero(is_loose(model)).tolist())
    while True:
        touched = set(pairs[np.isin(pairs, list(pile)).any(axis=1)].ravel().tolist())
        if model.body_rootid[model.jnt_bodyid[0]] in touched:
            return set()
        if touched & loose <= pile:
            return pile
        pile |= touched & loose


def _offsets(
    workspace: Workspace,
    pile: set[int],
    must_rest: bool,
    distance_m: float,
    generator: np.random.RandomState,
) -> Iterator[np.ndarray]:
    """Those that leave it no worse off than it is: in support, clearance and reach."""
    turns = (generator.uniform() + generator.permutation(_DIRECTIONS) / _DIRECTIONS) * math.tau
    if not pile:
        return
    space, here = FreeSpace(workspace.sim, pile), np.zeros(3)
    surface = space.surfaces_under(here, space.high[2])[0]
    if not surface or (must_rest and not space.rests_on(surface)):
        return
    above_m = surface.height_m + _CLEARANCE_M
    feet = np.array([is_level_with(each, surface) for each in space.surfaces_under(here, above_m)])
    clearance_m = max(space.gap_m(here, surface, _CLEARANCE_M), _LEAST_CLEARANCE_M)
    blocked, beyond_m = space.blocked(here, surface), workspace.beyond_reach_m(space.centre[:2])
    for share in _SHARES:
        for turn in turns:
            offset = share * distance_m * np.array([math.cos(turn), math.sin(turn), 0])
            if workspace.beyond_reach_m((space.centre + offset)[:2]) > beyond_m:
                continue
            under = space.surfaces_under(offset, above_m)
            if under[0] and np.all(feet <= [is_level_with(each, surface) for each in under]):
                offset[2] = under[0].height_m - surface.height_m
                is_clear = space.gap_m(offset, surface, _CLEARANCE_M) >= clearance_m
                if is_clear and space.blocked(offset, surface) <= blocked:
                    yield offset


def _move_by_first_harmless(
    workspace: Workspace, pile: set[int], offsets: Iterator[np.ndarray]
) -> bool:
    """A harmless move neither meets a condition of the goal, nor undoes one."""
    sim, verdicts, loose = workspace.sim, workspace.verdicts(), is_loose(workspace.sim.model)
    fixed = [root for root in pile if not loose[root]]
    firsts = sim.model.jnt_qposadr[sim.model.body_jntadr[[root for root in pile if loose[root]]]]
    addresses = firsts[:, None] + np.arange(3)
    positions, fixed_positions = sim.data.qpos[addresses], sim.unedited_model.body_pos[fixed]

    def move(offset: np.ndarray | float) -> None:
        sim.data.qpos[addresses] = positions + offset
        sim.set_in_model("body_pos", fixed, fixed_positions + offset)
        sim.observe_present()

    for offset in offsets:
        move(offset)
        if workspace.verdicts() == verdicts:
            return True
        move(0)
    return False


def park_distractors(sim: Simulation, count: int) -> None:
    """High above the room, where they touch nothing while the scene settles."""
    for number, name in enumerate(distractors.names(count)):
        sim.data.joint(name).qpos = number, 0, _PARKED_M, 1, 0, 0, 0


def place_distractors(workspace: Workspace, count: int, generator: np.random.RandomState) -> None:
    sim = workspace.sim
    for number, name in enumerate(distractors.names(count)):
        joint, half_turn = sim.data.joint(name), generator.uniform(0, math.pi)
        joint.qpos = 0, 0, 0, math.cos(half_turn), 0, 0, math.sin(half_turn)
        joint.qvel = 0
        space = FreeSpace(sim, [sim.model.jnt_bodyid[joint.id]])
        position = next(_free_spots(workspace, space, generator), None)
        if position is None:
            raise ValueError(
                f"This scene's work surface has room for {number} distractors, not {count}. "
                "Ask for fewer in perturb."
            )
        joint.qpos[:3] = position
    sim.observe_present()


def _free_spots(
    workspace: Workspace, space: FreeSpace, generator: np.random.RandomState
) -> Iterator[np.ndarray]:
    """Near the goal's things but out of their way. Later ones lie further off, and tighter."""
    places = np.array([place[:2] for place in workspace.places])
    for crowding in np.linspace(0, 1, _DISTRACTOR_TRIES):
        turn, radius_m = generator.uniform((0, _FROM_GOAL_M), (math.tau, 0.3 + 0.6 * crowding))
        x, y = places[generator.randint(len(places))]
        spot = np.array([x + radius_m * math.cos(turn), y + radius_m * math.sin(turn), 0])
        is_in_the_way = np.hypot(*(places - spot[:2]).T).min() < _FROM_GOAL_M
        if is_in_the_way or workspace.beyond_reach_m(spot[:2]) > 0.03 + crowding:
            continue
        under = space.surfaces_under(spot, workspace.surface_m + _SURFACE_WITHIN_M)
        surface = under[0]
        if not surface or not all(is_level_with(each, surface) for each in under):
            continue
        is_work_surface = workspace.body_labels[surface.root] == 0
        if is_work_surface and surface.height_m > workspace.surface_m - _SURFACE_WITHIN_M:
            spot[2] = max(each.height_m for each in under if each) - space.low[2]
            clearance_m = _FINGER_ROOM_M + crowding * (_CLEARANCE_M - _FINGER_ROOM_M)
            is_clear = space.gap_m(spot, surface, clearance_m) >= clearance_m
            if is_clear and not space.blocked(spot, surface):
                yield spot
