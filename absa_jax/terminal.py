"""The two consoles. Results go to stdout and progress to stderr; neither reads text as markup."""

from collections.abc import Iterable, Iterator

from rich.console import Console

stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def track[T](items: Iterable[T], description: str, total: int, done: int = 0) -> Iterator[T]:
    """`items`, under a progress bar if stderr is a terminal."""
    from rich import progress  # Slow to import, and most commands show none.

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(
        *columns,
        console=stderr,
        disable=not stderr.is_terminal,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
    ) as bar:
        yield from bar.track(items, total, done, description=description)
