"""`absa predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from absa_jax import display, load
from absa_jax.cli import predict_file
from absa_jax.cli.options import (
    AsJson,
    MinConfidence,
    Overwrite,
    Parses,
    Precision,
    TextColumn,
    check_output,
    print_json,
    read_parses,
    write_text,
)
from absa_jax.data import Treebank
from absa_jax.errors import ConfigError
from absa_jax.folders import DEFAULT_MODEL, DEFAULT_POLARITY_MODEL, expand_home, find_model_folder
from absa_jax.tables.writing import check_suffix
from absa_jax.terminal import stdout

if TYPE_CHECKING:
    from absa_jax.analyzer import Analyzer


def predict(
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="A review, in quotes.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="NAME_OR_DIR",
            help="A shipped model, a run folder or a model folder. "
            "Default: general, or with --aspect polarity.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--input",
            metavar="FILE",
            help="Reviews as CSV, TSV, JSON Lines, Parquet, xlsx or text. - is standard input.",
        ),
    ] = None,
    text_column: TextColumn = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Records (.jsonl), or a row for each opinion (.csv, .tsv, .parquet). "
            "Default: records on standard output.",
        ),
    ] = None,
    aspects: Annotated[
        list[str] | None,
        typer.Option("--aspect", metavar="WORDS", help="An aspect to judge. May be repeated."),
    ] = None,
    explain: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.html", help="Draw a polarity model's attention in this new file."
        ),
    ] = None,
    tree: Annotated[bool, typer.Option("--tree", help="Draw the opinion tree.")] = False,
    overwrite: Overwrite = False,
    parses: Parses = None,
    precision: Precision = "auto",
    min_confidence: MinConfidence = None,
    as_json: AsJson = False,
) -> None:
    """Find the opinions in a review or in a file of them, or the polarities of given aspects."""
    if text is None and source is None and not sys.stdin.isatty():
        source = Path("-")
    if (text is None) == (source is None):
        raise ConfigError("Give either a review in quotes, or a file as --input FILE.")
    if source is None and (output or text_column):
        raise ConfigError("--output and --text-column are for a file. Give it as --input FILE.")
    if source is not None and (explain or tree or parses):
        raise ConfigError("--explain, --tree and --parses are for one review. Give it in quotes.")
    if tree and (as_json or aspects):
        raise ConfigError("--tree draws a parser's opinions. Drop --json and --aspect.")
    if explain and not aspects:
        raise ConfigError("--explain draws the attention for an aspect. Give --aspect WORDS.")
    folder = find_model_folder(model or (DEFAULT_POLARITY_MODEL if aspects else DEFAULT_MODEL))

    if source is not None:
        if output:
            check_suffix(output := expand_home(output))
            check_output(output, overwrite, inputs=[source])
        with predict_file.opening(source, text_column) as reviews:
            analyzer = load(folder, precision, min_confidence)
            if output:
                predict_file.write_file(reviews, analyzer, aspects, output, folder)
            else:
                predict_file.print_records(reviews, analyzer, aspects)
    elif text is not None:
        if explain:
            check_output(explain, overwrite, inputs=[parses])
        analyzer = load(folder, precision, min_confidence)
        treebank = read_parses(parses, analyzer.model.config.task)
        record = analyzer(text, aspects, treebank)
        if explain and aspects:
            _write_explanation(analyzer, text, aspects, treebank, explain)
        if as_json:
            print_json(record.to_dict())
        else:
            stdout.print(display.opinion_tree(record) if tree else display.summary(record))


def _write_explanation(
    analyzer: Analyzer, text: str, aspects: list[str], parses: Treebank | None, path: Path
) -> None:
    from absa_jax.report import render_explanations  # Jinja2 would slow every other call.

    write_text(path, render_explanations(analyzer.explain(text, aspects, parses)))
