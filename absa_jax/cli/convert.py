"""`absa convert`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from absa_jax import data
from absa_jax.cli.options import LabelColumns, Overwrite, check_output, write_text
from absa_jax.data import preannotations
from absa_jax.data.exporting import FORMATS, Format, FormatName
from absa_jax.errors import ConfigError, DataError
from absa_jax.folders import expand_home
from absa_jax.schema import Opinion, Record
from absa_jax.terminal import stderr

Target = Literal["records", "label-studio", FormatName]


def convert(
    *,
    source: Annotated[Path, typer.Argument(metavar="FILE", help="Labels or predictions.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The new file.")],
    to: Annotated[
        Target | None, typer.Option(case_sensitive=False, help="Default for OUT.jsonl: records.")
    ] = None,
    columns: LabelColumns,
    leave_out: Annotated[
        bool, typer.Option("--leave-out", help="Go on without the opinions that OUT cannot hold.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write labels as records, in a benchmark's format, or as pre-annotations for Label Studio."""
    source, output = expand_home(source), expand_home(output)
    if to is None and output.suffix.lower() != ".jsonl":
        names = ", ".join(["records", "label-studio", *FORMATS])
        raise ConfigError(f"Which format is {output} to have? Give --to one of: {names}.")
    outputs = [output]
    if to == "label-studio":
        if output.suffix.lower() != ".json":
            raise ConfigError(f"Label Studio imports tasks as .json, so rename {output}.")
        outputs.append(output.with_suffix(".xml"))
    for path in outputs:
        check_output(path, overwrite, inputs=[source])

    records = data.read_records(source, columns)
    if to == "label-studio":
        records = _fitting(records, to, preannotations.lacks, leave_out)
        write_text(output, preannotations.format_tasks(records))
        write_text(outputs[1], preannotations.format_interface(records))
        stderr.print(f"Give a project {outputs[1]} as its labelling interface. Import {output}.")
    elif to is None or to == "records":
        data.write_records(records, output)
        count = sum(len(record.opinions) for record in records)
        stderr.print(f"Wrote {len(records):,} texts with {count:,} opinions to {output}.")
    else:
        data.require_labels(records)
        fitting = _fitting(records, to, FORMATS[to].lacks, leave_out)
        write_text(output, FORMATS[to].write(_without_emptied(fitting, records, FORMATS[to])))


def _fitting(
    records: Sequence[Record], name: Target, lacks: Callable[[Opinion], str | None], leave_out: bool
) -> list[Record]:
    lost = [
        f"{one.origin or record.origin}: {cause}"
        for record in records
        for one in record.opinions
        if (cause := lacks(one))
    ]
    if lost and not leave_out:
        raise DataError(
            f"{lost[0]}, which {name} cannot hold. Choose another format, or add --leave-out to "
            f"go on without such opinions ({len(lost):,})."
        )
    if lost:
        stderr.print(f"Left out {len(lost):,} opinions that {name} cannot hold.")
    return [replace(r, opinions=[one for one in r.opinions if not lacks(one)]) for r in records]


def _without_emptied(
    fitting: Sequence[Record], records: Sequence[Record], target: Format
) -> list[Record]:
    """A text that lost all its opinions must not pass as one that has none."""
    kept = [
        new
        for new, old in zip(fitting, records, strict=True)
        if new.opinions or (target.has_bare_texts and not old.opinions)
    ]
    if len(kept) < len(records):
        stderr.print(f"Left out {len(records) - len(kept):,} texts, which had nothing to write.")
    return kept
