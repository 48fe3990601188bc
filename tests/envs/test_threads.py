"""The threads behind `make_vec`."""

import os
import signal
import threading
import time

import numpy as np
import pytest

from manipgym.vector.threads import ParallelFor


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_index_is_done_once_by_the_end_of_a_round(threads):
    rounds, counts = ParallelFor(7, threads), [0] * 7
    pauses_s = np.random.default_rng(0).choice([0, 0, 0, 1e-4, 1e-3], (200, 8))

    def work(index):
        time.sleep(pauses_s[counts[index], index])
        counts[index] += 1

    for number, pause_s in enumerate(pauses_s[:, -1], start=1):
        rounds.run(work)
        assert counts == [number] * 7
        time.sleep(pause_s)


def test_calls_overlap():
    meeting, rounds = threading.Barrier(3, timeout=60), ParallelFor(3, 3)
    for _ in range(3):
        rounds.run(lambda _: meeting.wait())
    assert not meeting.broken


def test_spare_helpers_stay_asleep():
    ParallelFor(5, 5).run(lambda _: None)
    rounds, meeting, workers = ParallelFor(2, 2), threading.Barrier(2, timeout=60), set()
    for _ in range(20):
        rounds.run(lambda _: (meeting.wait(), workers.add(threading.get_ident())))
    assert len(workers) == 2


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_waits_for_what_has_begun_and_stops_the_rest(error):
    rounds, meeting, done = ParallelFor(6, 2), threading.Barrier(2, timeout=60), []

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
    rounds, order = ParallelFor(4, 1), []
    rounds.run(lambda index: time.sleep(0.2 * (index == 2)))
    rounds.run(order.append)
    assert order[0] == 2


def test_ctrl_c_while_waiting_is_raised_only_once_the_helpers_are_done():
    meeting, done = threading.Barrier(2, timeout=60), []

    def work(index):
        meeting.wait()
        if threading.current_thread() is not threading.main_thread():
            for _ in range(2):  # an impatient user
                time.sleep(0.1)
                os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.1)
        done.append(index)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ParallelFor(2, 2).run(work)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert sorted(done) == [0, 1]
