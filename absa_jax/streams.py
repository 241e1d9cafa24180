"""Cuts a lazy stream into windows that can be worked on together."""

from collections.abc import Callable, Iterable, Iterator

from absa_jax.errors import DataError


def read_ahead[T](items: Iterable[T], weigh: Callable[[T], int], limit: int) -> Iterator[list[T]]:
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
