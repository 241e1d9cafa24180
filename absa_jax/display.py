"""Shows a record to a person: in a terminal, as a table or a tree, and in a notebook."""

import io
import itertools
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text
from rich.tree import Tree

from absa_jax.schema import TASK_PARTS, Opinion, Record, Span

# Blue and orange stay apart for the colour-blind.
_COLOURS = {"positive": "dodger_blue2", "negative": "dark_orange3", "neutral": "grey50"}


def summary(record: Record) -> RenderableType:
    """The text with its aspects bold and its opinions underlined, over a table."""
    if not record.opinions:
        return Text("No opinions found.")
    text = Text(printable(record.text))
    for opinion in record.opinions:
        for term, style in ((opinion.aspect, "bold"), (opinion.opinion, "underline")):
            if term and term.start is not None:
                text.stylize(f"{style} {_colour(opinion)}", term.start, term.end)
    return Group(text, Text(), _table(record.opinions))


def opinion_tree(record: Record) -> Tree:
    """Opinions that follow each other with one aspect and category share a Q."""
    root = Tree(Text(printable(record.text)))
    for (aspect, category), group in itertools.groupby(
        record.opinions, lambda opinion: (opinion.aspect, opinion.category)
    ):
        clause = root.add("Q")
        clause.add(Text(_cell(category or "aspect"))).add(Text(_cell(aspect), "bold"))
        for opinion in group:
            branch = clause.add(Text(opinion.polarity or "opinion", _colour(opinion)))
            branch.add(Text(_cell(opinion.opinion), "underline"))
    return root


def as_html(record: Record) -> str:
    console = Console(record=True, file=io.StringIO(), width=100, force_jupyter=False)
    console.print(summary(record))
    return console.export_html(inline_styles=True, code_format="<pre>{code}</pre>")


def _table(opinions: list[Opinion]) -> Table:
    parts = [part for part in TASK_PARTS["quad"] if any(one.has(part) for one in opinions)]
    figures = [dict(_figures(opinion)) for opinion in opinions]
    names = list(dict.fromkeys(itertools.chain(*figures)))
    if not all(opinion.found for opinion in opinions):
        parts = ["aspect", "polarity"]
    table = Table(
        *(Column(part.capitalize(), overflow="fold") for part in parts),
        *(Column(Text(printable(name).capitalize()), justify="right") for name in names),
        box=None,
        pad_edge=False,
    )
    for opinion, own in zip(opinions, figures, strict=True):
        cells = [_cell(getattr(opinion, part)) for part in parts]
        if not opinion.found:
            cells[-1] = "(not found)"
        table.add_row(*map(Text, cells), *(own.get(name, "") for name in names))
    return table


def _figures(opinion: Opinion) -> Iterator[tuple[str, str]]:
    if opinion.probabilities and opinion.aspect:
        yield from ((name, f"{share:.1%}") for name, share in opinion.probabilities.items())
        yield "at", f"{opinion.aspect.start}-{opinion.aspect.end}"
    elif opinion.confidence is not None:
        yield "confidence", f"{opinion.confidence:.0%}"


def _colour(opinion: Opinion) -> str:
    return _COLOURS.get(opinion.polarity or "", "default")


def _cell(value: object) -> str:
    if not value:
        return "(implicit)"
    return printable(value.text if isinstance(value, Span) else str(value))


def printable(text: str) -> str:
    """A control character in the user's text must not command the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
