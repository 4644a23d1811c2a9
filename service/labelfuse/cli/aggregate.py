"""`labelfuse aggregate`: label a file with no server."""

import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.paths import check_output, check_terminal, writing
from labelfuse.cli.terminal import note, progress_bar
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import (
    DEFAULT_KIND,
    MULTI_LABEL_KIND,
    ReadOptions,
    kind_named,
)
from labelfuse.methods import Method

if TYPE_CHECKING:
    from labelfuse.files.interpreting.reading import Reading
    from labelfuse_models.kinds.protocol import Results


_METHOD_HELP = (
    f"For classes: {', '.join(Method)}. For ratings: auto, mean. "
    "For the other kinds: auto, majority."
)


@reads_files
def aggregate(
    file: Annotated[Path, typer.Argument(help=options.FILE_HELP)],
    gold: options.Gold = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHOD_HELP)] = "auto",
    output: options.Output = None,
    label_field: options.LabelField = None,
    classes: options.Classes = None,
    confidence_scale: options.ConfidenceScale = None,
    encoding: options.Encoding = None,
    exact_labels: options.ExactLabels = False,
    raw: options.Raw = False,
    seed: options.Seed = 0,
    max_iterations: Annotated[
        int, typer.Option(min=1, help="Stop dawid_skene's EM here if it has not settled.")
    ] = 100,
    dry_run: options.DryRun = False,
    pairs: Annotated[
        bool, typer.Option("--pairs", help="Write each comparison's chosen and rejected item.")
    ] = False,
    project_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of the project; '' for none.")
    ] = None,
    output_format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For spans conll or spacy, for boxes coco or yolo."),
    ] = None,
    **reading: Any,
) -> None:
    """Label every task of a file."""
    from labelfuse.files.labelling.labeller import Labeller, check_request
    from labelfuse.files.labelling.trust import with_trust
    from labelfuse.files.read import check_named, read_questions
    from labelfuse.files.writing.output import stacked, write_csv, write_json_lines, write_parquet
    from labelfuse.settings import read_settings
    from labelfuse_models.core.model import Training

    how = ReadOptions(label_field, classes, confidence_scale, encoding, exact_labels, **reading)
    how = replace(how, project_field=project_field, infers_kinds=method == Method.AUTO)
    check_output(output, [file, gold, *(how.more_files or ())])
    if how.multi_label and method == Method.AUTO:
        how = replace(how, kind=MULTI_LABEL_KIND)
    # With --multi-label and no kind, a method for classes takes each option in turn.
    if not how.kinds:
        check_request(kind_named(how.kind or DEFAULT_KIND), method, as_pairs=pairs)
    questions = read_questions(file, gold, how, note)
    check_named(how, questions)
    for kind in {one.kind for one in questions.values()}:
        if how.kinds or kind is not how.asks:
            check_request(kind, method, as_pairs=pairs and len(questions) == 1)
    for name in questions:
        (print if dry_run else note)("\n".join(questions[name].account.lines()))
    if dry_run:
        return
    if output_format:
        write = _writer(output_format, questions, output)
    questions = with_trust(questions)
    results, is_one, device = {}, len(questions) == 1, read_settings().device
    is_mixed = len({one.kind for one in questions.values()}) > 1
    for name in list(questions):
        notes: list[str] = []
        with progress_bar(name or method) as progress:
            training = Training(seed=seed, progress=progress, max_iterations=max_iterations)
            # Among other kinds, a comparison has a row for each task, as they have.
            as_pairs = questions[name].kind.has_sides and (pairs or is_mixed)
            labeller = Labeller(method, training, device, notes.append, notes.append, as_pairs)
            label = labeller.prepared(questions.pop(name))
            results[name] = label()
        note("\n".join(one if is_one else f"{name}: {one}" for one in notes))
    if output_format:
        write(results[name])
        return
    table = results[name] if is_one else stacked(results, "question")
    ending = output.suffix.lower() if output else ""
    if output and ending == ".parquet":
        with writing(output), output.open("wb") as file_of_bytes:
            write_parquet(file_of_bytes, table)
        return
    with _opened(output) as destination:
        if ending == ".jsonl":
            write_json_lines(destination, table)
        else:
            write_csv(destination, table, escape=not raw, note=note)


def _writer(
    name: str, questions: "Mapping[str, Reading]", output: Path | None
) -> "Callable[[Results], None]":
    """Refuse at once what could not be written, and keep only what is needed for that."""
    from labelfuse.files.writing import for_training

    read, *others = questions.values()
    if others:
        raise LabelfuseError(f"{name} holds one question; choose it with --question")
    if read.projects:
        raise LabelfuseError(f"{name} holds one project; make a file for each")
    texts, metadata, classes = read.texts, read.metadata, sorted(read.classes)
    to = None if str(output) == "-" else output
    check_terminal(name, to)

    def described(task: str) -> dict[str, Any]:
        return {"task": task, "text": texts.get(task), "metadata": metadata.get(task)}

    tasks = [*read.rows.task.where(read.current).values, *read.gold]
    writer = for_training.checked(name, read.kind.name, map(described, tasks))

    def write(results: "Results") -> None:
        labels = zip(results["task"], results["label"], strict=True)
        parts = writer.write((described(task) | {"label": it} for task, it in labels), classes)
        if to is None:
            sys.stdout.buffer.writelines(parts)
        else:
            with writing(to), to.open("wb") as file:
                file.writelines(parts)

    return write


@contextmanager
def _opened(output: Path | None) -> Iterator[TextIO]:
    if output is None or str(output) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        return
    with writing(output), output.open("w", encoding="utf-8", newline="") as file:
        yield file
