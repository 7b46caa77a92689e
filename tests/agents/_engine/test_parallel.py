import multiprocessing
import threading
import time

import pytest

from maze_agents._engine.parallel import blocks, in_parallel


def starts():
    together = threading.Barrier(2, timeout=30)

    def work(part):
        together.wait()
        return part.start

    return in_parallel(work, blocks(8, 2), threads=2)


def test_parts_run_together_and_come_back_in_order():
    assert starts() == [0, 2, 4, 6]


def test_no_work_outlives_an_error():
    second_began, finished = threading.Event(), []

    def work(part):
        if part.start == 0:
            second_began.wait()
            raise ArithmeticError
        second_began.set()
        time.sleep(0.1)
        finished.append(part.start)

    with pytest.raises(ArithmeticError):
        in_parallel(work, blocks(2, 1), threads=2)
    assert finished == [1]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    starts()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(starts).get(timeout=60) == [0, 2, 4, 6]
