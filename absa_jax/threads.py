"""Keeps the device busy while the caller reads input and handles results."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from typing import Self

from absa_jax.errors import DataError


class Crew:
    """Threads that start no more calls once its `with` block is left, as on Ctrl-C.

    They are plain ones, since an executor takes no work after the main thread has ended.
    """

    def __init__(self) -> None:
        self._dismissed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._dismissed.set()

    def overlapped[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Each item with its `work`, which is done while the caller handles the one before.

        `items` is read in the caller's thread. A bad item fails only after those before it.
        """
        running: list[tuple[T, Future[R]]] = []  # None yet, or one.
        try:
            for item in items:
                finished = [(earlier, result.result()) for earlier, result in running]
                running = [(item, in_background(work, item))]
                yield from finished
        except DataError:
            yield from ((item, result.result()) for item, result in running)
            raise
        yield from ((item, result.result()) for item, result in running)

    def in_pairs[T, R](self, run: Callable[[T], R], calls: Sequence[T]) -> list[R]:
        """`map`, two at a time: one call's small steps leave cores idle for another."""
        results: dict[int, R] = {}

        def drain(waiting: Iterator[int]) -> None:
            for index in waiting:
                if self._dismissed.is_set():
                    raise CancelledError
                results[index] = run(calls[index])

        indices = iter(range(len(calls)))
        helper = in_background(drain, indices) if len(calls) > 1 else None
        drain(indices)
        if helper:
            helper.result()
        return [results[index] for index in range(len(calls))]


def in_background[T, R](work: Callable[[T], R], argument: T) -> Future[R]:
    result: Future[R] = Future()

    def run() -> None:
        try:
            result.set_result(work(argument))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run).start()
    return result
