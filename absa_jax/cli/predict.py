"""`absa predict`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table

from absa_jax import load
from absa_jax.cli.options import (
    AsJson,
    MinConfidence,
    Overwrite,
    Parses,
    Precision,
    check_output,
    print_json,
    read_parses,
)
from absa_jax.errors import ConfigError
from absa_jax.folders import find_model_folder
from absa_jax.schema import POLARITIES, TASK_PARTS, Opinion, Record, Span, TaskName
from absa_jax.terminal import stderr, stdout


def predict(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A sentence, in quotes.")],
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A run folder or a model folder.")
    ] = None,
    aspects: Annotated[
        list[str] | None,
        typer.Option(
            "--aspect", metavar="WORDS", help="What a polarity model is to judge. May be repeated."
        ),
    ] = None,
    explain: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.html", help="Draw a polarity model's attention in this new file."
        ),
    ] = None,
    overwrite: Overwrite = False,
    parses: Parses = None,
    precision: Precision = "auto",
    min_confidence: MinConfidence = None,
    as_json: AsJson = False,
) -> None:
    """Print the opinions in a sentence, or the polarities of given aspects."""
    if model is None:
        task = " --task polarity" if aspects else ""
        raise ConfigError(f"Give --model DIR. To make a model: absa train{task} --domain demo")
    if explain:
        if not aspects:
            raise ConfigError("--explain draws the attention for an aspect. Give --aspect WORDS.")
        check_output(explain, overwrite, inputs=[parses])
    analyzer = load(find_model_folder(model), precision, min_confidence)
    treebank = read_parses(parses, analyzer.model.config.task)
    if explain and aspects:
        from absa_jax.report import render_explanations  # Jinja2 would slow every other call.

        explanations = analyzer.explain(text, aspects, treebank)
        record = Record(text, [explanation.opinion for explanation in explanations])
        explain.parent.mkdir(parents=True, exist_ok=True)
        explain.write_text(render_explanations(explanations), "utf-8", "xmlcharrefreplace")
        stderr.print(f"Wrote {explain}.")
    else:
        record = analyzer(text, aspects, treebank)
    if as_json:
        print_json(record.to_dict())
    elif record.opinions:
        stdout.print(_table(record.opinions, analyzer.model.config.task))
    else:
        stdout.print("No opinions found.")


def _table(opinions: list[Opinion], task: TaskName) -> Table:
    parts = TASK_PARTS[task]
    columns = [Column(part.capitalize(), overflow="fold") for part in parts]
    if task == "polarity":
        columns += [Column(name.capitalize(), justify="right") for name in (*POLARITIES, "at")]
    elif opinions[0].confidence is not None:
        columns.append(Column("Confidence", justify="right"))
    table = Table(*columns, box=None, pad_edge=False)
    for opinion in opinions:
        cells = [_cell(getattr(opinion, part)) for part in parts]
        if not opinion.found:
            cells[-1] = "(not found)"
        elif opinion.probabilities and opinion.aspect:
            cells += [f"{opinion.probabilities[name]:.1%}" for name in POLARITIES]
            cells.append(f"{opinion.aspect.start}-{opinion.aspect.end}")
        elif opinion.confidence is not None:
            cells.append(f"{opinion.confidence:.0%}")
        table.add_row(*cells)
    return table


def _cell(value: Span | str | None) -> str:
    if value is None:
        return "(implicit)"
    words = value.text if isinstance(value, Span) else value
    # A control character in the user's text must not command the terminal.
    return "".join(character if character.isprintable() else " " for character in words)
