"""The threads behind `make_vec`."""

import threading
import time

import numpy as np
import pytest

from manipgym.envs import helping, turns
from manipgym.threads import Rounds


@pytest.mark.parametrize("draws", [False, True])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_index_is_done_once_by_the_end_of_a_round(threads, draws):
    rounds, counts = Rounds(7, threads, draws), [0] * 7
    pauses_s = np.random.default_rng(0).choice([0, 0, 0, 1e-4, 1e-3], (200, 8))

    def work(index):
        time.sleep(pauses_s[counts[index], index])
        counts[index] += 1

    for number, pause_s in enumerate(pauses_s[:, -1], start=1):
        rounds.run(work)
        assert counts == [number] * 7
        time.sleep(pause_s)


def test_calls_overlap_though_none_gives_up_its_turn():
    meeting, rounds = threading.Barrier(3, timeout=60), Rounds(3, 3)
    for _ in range(3):
        rounds.run(lambda _: meeting.wait())
    assert not meeting.broken


def test_spare_helpers_stay_asleep():
    Rounds(5, 5).run(lambda _: None)
    rounds, meeting, workers = Rounds(2, 2), threading.Barrier(2, timeout=60), set()
    for _ in range(20):
        rounds.run(lambda _: (meeting.wait(), workers.add(threading.get_ident())))
    assert len(workers) == 2


def test_idle_threads_join_in_and_are_waited_for():
    meeting, done, seen = threading.Barrier(3, timeout=60), [], []

    def work(index):
        def piece():
            meeting.wait()
            time.sleep(0.1 * (threading.get_ident() != owner))
            done.append(threading.get_ident())

        owner = threading.get_ident()
        if index == 0:
            helping.with_help(piece)
            seen.extend(done)

    Rounds(3, 3, draws=True).run(work)
    assert len(set(seen)) == 3


def test_an_interrupt_while_helping_costs_no_thread():
    rounds, meeting = Rounds(3, 3, draws=True), threading.Barrier(3, timeout=60)

    def piece():
        meeting.wait()
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt

    def work(_):
        meeting.wait()
        if threading.current_thread() is not threading.main_thread() and next(first, False):
            helping.with_help(piece)

    first = iter([True])
    with pytest.raises(KeyboardInterrupt):
        rounds.run(work)
    rounds.run(lambda _: meeting.wait())
    assert not meeting.broken


@pytest.mark.parametrize("draws", [False, True])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_waits_for_what_has_begun_and_stops_the_rest(error, draws):
    rounds, meeting, done = Rounds(6, 2, draws), threading.Barrier(2, timeout=60), []

    def work(index):
        meeting.wait()
        if index == 0:
            raise error
        time.sleep(0.2)
        done.append(index)

    with pytest.raises(error):
        rounds.run(work)
    assert done == [1]
    rounds.run(done.append)
    assert sorted(done[1:]) == list(range(6))


def test_the_slowest_goes_first_next_time():
    rounds, order = Rounds(4, 1), []
    rounds.run(lambda index: time.sleep(0.2 * (index == 2)))
    rounds.run(order.append)
    assert order[0] == 2


def test_a_turn_is_taken_again_only_if_the_flag_is_raised():
    turn = np.ones(1, np.int64)
    assert (turns.give_up_until(turn, np.zeros(1, np.int64)), turn[0]) == (False, 0)
    assert (turns.give_up_until(turn, np.ones(1, np.int64)), turn[0]) == (True, 1)
