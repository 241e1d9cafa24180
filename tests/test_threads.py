import contextlib
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import pytest
from helpers import ROOT

from absa_jax.errors import DataError
from absa_jax.threads import Crew


def test_the_next_item_is_worked_on_while_the_caller_has_this_one():
    started = [threading.Event() for _ in range(3)]
    with Crew() as crew:
        for item, _ in crew.overlapped(lambda item: started[item].set(), range(3)):
            assert started[min(item + 1, 2)].wait(10)


def test_a_fault_in_a_thread_reaches_the_caller_after_the_results_before_it():
    def work(item):
        if item == 2:
            raise DataError("two")
        return -item

    found = []
    with Crew() as crew, pytest.raises(DataError, match="two"):
        found.extend(crew.overlapped(work, range(5)))
    assert found == [(0, 0), (1, -1)]
    with Crew() as crew, pytest.raises(DataError, match="two"):
        crew.in_pairs(work, range(5))


def test_leaving_early_stops_the_calls_that_are_left():
    done, has_left, has_ended = [], threading.Event(), threading.Event()

    def work(item):
        if item:
            with contextlib.suppress(CancelledError):
                crew.in_pairs(lambda _: done.append(has_left.wait(10)), range(50))
            has_ended.set()

    with Crew() as crew:
        next(crew.overlapped(work, range(9)))
    has_left.set()
    assert has_ended.wait(10)
    assert len(done) <= 2


def test_it_works_after_the_main_thread_has_ended():
    program = """
import threading
from absa_jax.threads import Crew
def serve():
    threading.main_thread().join()
    print(Crew().in_pairs(abs, [-1, -2, -3]))
threading.Thread(target=serve).start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout == "[1, 2, 3]\n", done.stderr
