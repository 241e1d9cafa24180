"""`absa check`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table
from rich.text import Text

from absa_jax import data
from absa_jax.cli.options import AsJson, LabelColumns, print_json
from absa_jax.config import Config
from absa_jax.data.problems import Kind, Problem
from absa_jax.display import printable
from absa_jax.errors import DataError
from absa_jax.schema import Record, TaskName
from absa_jax.terminal import stdout


def check(
    *,
    labels: Annotated[Path, typer.Argument(metavar="FILE", help="Labels, as for absa train.")],
    dev_file: Annotated[
        Path | None, typer.Option("--dev", metavar="FILE", help="Check these against them too.")
    ] = None,
    columns: LabelColumns,
    task: Annotated[
        TaskName, typer.Option(case_sensitive=False, help="What they are to train.")
    ] = "quad",
    as_json: AsJson = False,
) -> None:
    """List every problem in a file of labels, and count the labels. Fails if there is a mistake."""
    files = {"train": labels} | ({"dev": dev_file} if dev_file else {})
    parsed = {name: list(data.parse_file(p, columns)) for name, p in files.items()}
    sets = {name: [x for x in some if isinstance(x, Record)] for name, some in parsed.items()}

    from absa_jax import checking

    problems = [one for some in parsed.values() for one in some if isinstance(one, Problem)]
    problems += checking.check(sets["train"], sets.get("dev"), task)
    if not any(problem.kind is Kind.UNREADABLE for problem in problems):
        try:
            data.train_and_dev(Config.default(task), sets["train"], sets.get("dev"))
        except DataError as error:
            problems.append(Problem(Kind.UNTRAINABLE, str(labels), str(error)))
    kinds = checking.by_kind(problems)
    counts = {name: _count(records) for name, records in sets.items()}
    mistakes = sum(len(some) for kind, some in kinds.items() if kind.is_mistake)
    if as_json:
        listed = [one.to_dict() for some in kinds.values() for one in some]
        print_json({"counts": counts, "mistakes": mistakes, "problems": listed})
    else:
        _print_counts(counts)
        for kind, some in reversed(kinds.items()):  # The gravest end up in view.
            style = "bold red" if kind.is_mistake else "bold"
            stdout.print(f"\n{kind.value} ({len(some):,})", style=style)
            stdout.print("\n".join(f"  {printable(str(problem))}" for problem in some))
        others = sum(map(len, kinds.values())) - mistakes
        stdout.print(f"\nMistakes to correct: {mistakes:,}. Other things to know: {others:,}.")
    if mistakes:
        raise typer.Exit(1)


def _count(records: Sequence[Record]) -> dict[str, Counter[str]]:
    opinions = [opinion for record in records for opinion in record.opinions]
    totals = {
        "texts": len(records),
        "texts with no opinion": sum(not record.opinions for record in records),
        "opinions": len(opinions),
        "implicit aspects": sum(one.aspect is None for one in opinions),
        "implicit opinions": sum(one.opinion is None for one in opinions),
    }
    named = {part: data.count_labels(records, part) for part in ("polarity", "category")}
    return {"total": Counter(totals)} | named


def _print_counts(counts: Mapping[str, Mapping[str, Counter[str]]]) -> None:
    table = Table("", *(Column(name, justify="right") for name in counts), box=None, pad_edge=False)
    for section, trained in counts["train"].items():
        sides = [own[section] for own in counts.values()]
        names = list(dict.fromkeys(name for side in sides for name in side))
        if names and section != "total":
            names.sort(key=trained.__getitem__, reverse=True)
            table.add_row()
            table.add_row(section.capitalize(), style="bold")
        for name in names:
            table.add_row(Text(printable(name)), *(f"{side[name]:,}" for side in sides))
    stdout.print(table)
