"""`labelfuse spot-check`: check a file of labels with no server."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from labelfuse.cli import options
from labelfuse.cli.export import Status
from labelfuse.cli.paths import check_output, replacing
from labelfuse.cli.spot_check_findings import print_findings
from labelfuse.cli.terminal import note
from labelfuse.errors import BadFile, LabelfuseError, listing

app = typer.Typer(name="spot-check", help="Draw and score a spot check of a labels file.")

DEFAULT_SIZE = 200
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".gz")


def _fraction(width: float | None) -> float | None:
    if width is not None and not 0 < width < 1:
        raise typer.BadParameter("give a number between 0 and 1, as in 0.1 for 80% to 90%")
    return width


LabelsFile = Annotated[
    Path, typer.Argument(metavar="LABELS", help="From aggregate, a labels export or a release.")
]
Gold = Annotated[
    Path | None, typer.Option(help="The gold that aggregate was given. It counts as known right.")
]
Kind = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The kind of question, if the file does not show it."),
]
Width = Annotated[
    float | None,
    typer.Option(callback=_fraction, help="The wanted width of accuracy's interval, as in 0.1."),
]


@app.command()
def draw(
    file: LabelsFile,
    output: options.Output = None,
    size: Annotated[
        int | None, typer.Option(min=1, help=f"How many tasks to draw: {DEFAULT_SIZE}.")
    ] = None,
    width: Width = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the draw.")] = 0,
    status: Annotated[Status | None, typer.Option(help="Only the tasks that have it.")] = None,
    gold: Gold = None,
    texts: Annotated[
        Path | None, typer.Option(help="A table with task,text: what the expert is to read.")
    ] = None,
    text_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of --texts, if not text.")
    ] = None,
    kind: Kind = None,
    encoding: options.Encoding = None,
    raw: options.Raw = False,
) -> None:
    """Write a sheet of the tasks that an expert should label, in that order."""
    from labelfuse.files.spot_checks.draws import Draw
    from labelfuse.files.spot_checks.labels import read_labels
    from labelfuse.files.spot_checks.sheet import read_texts, sheet_bytes

    if size and width:
        raise LabelfuseError("give --size or --width, not both")
    if text_field and not texts:
        raise LabelfuseError("--text-field names a column of --texts, so give that too")
    to = None if str(output) == "-" else output
    check_output(to, [file, gold, texts])
    _check_sheet(to)
    wanted = status.value if status else None
    labels = read_labels(file, kind=kind, encoding=encoding, note=note, status=wanted, gold=gold)
    if not labels.rows:
        raise LabelfuseError(f"{labels.name}: every label came from gold, so none needs a check")
    n_known = labels.coverage.n_known
    size = labels.coverage.size_for_width(width) if width else size
    size = min(size or DEFAULT_SIZE, len(labels.rows))
    drawn = Draw(labels.fingerprint, wanted, gold is not None, seed, size)
    rows = [labels.rows[one] for one in labels.coverage.draw(size, seed).tasks]
    shown = {row.task: row.text for row in rows if row.text}
    if texts:
        tasks = [row.task for row in rows]
        shown = read_texts(texts, tasks, field=text_field, encoding=encoding, note=note)
    content = sheet_bytes(drawn, rows, shown, raw=raw)
    if to is None:
        sys.stdout.buffer.writelines(content)
    else:
        with replacing(to) as destination:
            destination.writelines(content)
    from_gold = f"; another {n_known:,} have their label from gold" if n_known else ""
    note(f"drew {size:,} of {len(labels.rows):,} tasks{from_gold}")
    if labels.may_hide_gold:
        note("if some labels came from gold, give it as --gold, and they will not be drawn")
    how = ": ".join(filter(None, [labels.kind.cells.answer_is, listing(labels.classes, most=20)]))
    note(
        f"have an expert fill in the labels from the top{f' ({how})' if how else ''}, "
        f"and keep {labels.name} as it is for `labelfuse spot-check score`"
    )


def _check_sheet(output: Path | None) -> None:
    from labelfuse.files.spot_checks.sheet import has_answers

    if output and output.suffix.lower() in _NOT_CSV:
        raise LabelfuseError(f"the sheet is written as CSV; name it {output.stem}.csv")
    if output and output.is_file() and has_answers(output):
        raise LabelfuseError(f"{output} already has answers; choose another name for the output")


@app.command()
def score(
    file: LabelsFile,
    sheet: Annotated[Path, typer.Argument(help="From draw, with some or all labels filled in.")],
    gold: Gold = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Break accuracy down by a column or a metadata key."),
    ] = None,
    width: Width = None,
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", help="A class that the labels file lacks. Repeatable."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(min=0, help="For ratings: how far a right one may be from the expert's."),
    ] = None,
    kind: Kind = None,
    encoding: options.Encoding = None,
    as_json: options.AsJson = False,
) -> None:
    """Estimate accuracy, and each class's share, precision and recall, from a filled sheet."""
    from labelfuse.files.spot_checks import scoring
    from labelfuse.files.spot_checks.labels import read_labels
    from labelfuse.files.spot_checks.sheet import FilledSheet

    filled = FilledSheet(sheet, encoding, note, by)
    if (drawn := filled.draw).has_gold_file != (gold is not None):
        how = "with --gold; give the same file" if gold is None else "without --gold; leave it out"
        raise BadFile(f"{filled.name}: it was drawn {how}")
    labels = read_labels(
        file, kind=kind, encoding=encoding, note=note, status=drawn.status, gold=gold, by=by
    )
    if labels.fingerprint != drawn.fingerprint or drawn.size > len(labels.rows):
        raise BadFile(
            f"{filled.name} was not drawn from {labels.name}{f' with {gold}' if gold else ''}: the "
            "tasks, labels, confidences or gold differ; give the labels and any --kind as they "
            "were at the draw"
        )
    more = [name for name in map(str.strip, classes or ()) if name]
    reply = scoring.score(
        labels, filled, more_classes=more, by=by, width=width, tolerance=tolerance
    )
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        print_findings(reply)
