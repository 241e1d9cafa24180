"""Cuts a lazy stream into windows, and works on one window while the next is read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from absa_jax.errors import DataError

T = TypeVar("T")
R = TypeVar("R")


def read_ahead(items: Iterable[T], weigh: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Windows that each weigh about `limit`. A bad item fails only after those before it."""
    window, weight = [], 0
    try:
        for item in items:
            window.append(item)
            weight += max(weigh(item), 1)
            if weight >= limit:
                yield window
                window, weight = [], 0
    except DataError:
        if window:
            yield window
        raise
    if window:
        yield window


def overlapped(work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item with its `work`, which a thread does while the caller handles the one before.

    `items` is read in the caller's thread. A bad item fails only after those before it.
    """
    waiting: deque[tuple[T, Future[R]]] = deque()

    def finished(keep: int) -> Iterator[tuple[T, R]]:
        while len(waiting) > keep:
            item, result = waiting.popleft()
            yield item, result.result()

    worker = ThreadPoolExecutor(1)
    try:
        for item in items:
            waiting.append((item, worker.submit(work, item)))
            yield from finished(keep=1)
    except DataError:
        yield from finished(keep=0)
        raise
    else:
        yield from finished(keep=0)
    finally:
        worker.shutdown(wait=False, cancel_futures=True)
