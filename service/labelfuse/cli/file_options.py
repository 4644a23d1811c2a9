"""The options of every command that reads annotations from a file."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from labelfuse.cli import options
from labelfuse.files.options import DateOrder, Format, Picking, ReadOptions

Command = TypeVar("Command", bound=Callable[..., None])


def _field(meaning: str) -> Any:
    return Annotated[str | None, typer.Option(metavar="NAME", help=f"The column of {meaning}.")]


def _switch(flag: str, meaning: str) -> Any:
    return Annotated[bool, typer.Option(flag, help=meaning)]


Kind = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What was asked for, if not a class: rating, or by question, as in good=rating.",
    ),
]

_OPTIONS = {
    "kind": Kind,
    "label_field": options.LabelField,
    "task_field": _field("the task's id. For a key of several: a,b"),
    "annotator_field": _field("the annotator's id; '' for the file's name"),
    "confidence_field": _field("the stated confidence; '' for none"),
    "second_choice_field": _field("the second choice"),
    "suggested_field": _field("the answer that was shown beforehand"),
    "annotated_at_field": _field("when the answer was given"),
    "seconds_field": _field("the time spent"),
    "text_field": _field("the task's text"),
    "gold_field": _field("the task's true label"),
    "question_field": _field("the question that a row answers"),
    "question": Annotated[
        str | None, typer.Option(metavar="NAME", help="Of several questions, the one to read.")
    ],
    "all_questions": _switch("--all-questions", "Read each field that could be the label."),
    "keep_latest": _switch("--keep-latest", "Repeated answers are edits, however many there are."),
    "transpose": _switch("--transpose", "A row for each annotator, and a column for each task."),
    "input_format": Annotated[Format | None, typer.Option("--format", help="If not detected.")],
    "no_header": _switch("--no-header", "The columns are task, annotator, label, or go by number."),
    "sheet": Annotated[str | None, typer.Option(help="The worksheet; '*' for all of them.")],
    "encoding": options.Encoding,
    "missing": Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A cell that means none. Repeatable.")
    ],
    "date_order": Annotated[DateOrder | None, typer.Option(help="For dates like 01/02/2026.")],
    "classes": options.Classes,
    "confidence_scale": options.ConfidenceScale,
    "exact_labels": options.ExactLabels,
    "picked": Annotated[
        Picking | None,
        typer.Option(help="How the gold's tasks were picked, where it does not say."),
    ],
    "machines": Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Annotators that are models, as in 'llm:*'. Repeatable."
        ),
    ],
    "default_confidence": options.DefaultConfidence,
    "more_files": Annotated[
        list[Path] | None,
        typer.Argument(metavar="[MORE]...", help="Further files, such as one for each annotator."),
    ],
    "scale": options.Scale,
    "left_field": _field("the item that was shown on the left"),
    "right_field": _field("the item that was shown on the right"),
    "winners": Annotated[
        str | None,
        typer.Option(metavar="LEFT,RIGHT[,TIE]", help="The cells that say which side won: 1,0."),
    ],
    "multi_label": _switch("--multi-label", "An answer is any number of tags, as in --kind tags."),
    "separator": Annotated[str | None, typer.Option(help="What is between a cell's labels.")],
    "keep_empty": _switch("--keep-empty", "An empty answer says no to every option."),
    "skip_empty": _switch("--skip-empty", "An empty cell is no answer, rather than no tags."),
}


def reads_files(command: Command) -> Command:
    """Spell a command's `**reading` out as options, so that Typer sees them."""
    signature = inspect.signature(command)
    own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if getattr(ReadOptions, name) is False else None,
            annotation=annotation,
        )
        for name, annotation in _OPTIONS.items()
        if name not in signature.parameters
    ]
    command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    return command
