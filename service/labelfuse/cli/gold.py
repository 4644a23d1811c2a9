"""`labelfuse gold`: one task's gold at a time. Files of gold go to `labelfuse import`."""

import json
from itertools import islice
from typing import Annotated, Any

import typer

from labelfuse.cli.options import DEFAULT_URL, AsJson, Key, ProjectName, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import as_cell, note, print_table
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import kind_named

app = typer.Typer(name="gold", help="Set, withdraw and undo gold, and read its history.")


@app.command("set")
def set_gold(
    project: ProjectName,
    task: str,
    label: Annotated[str, typer.Argument(help='Tags, spans or boxes are JSON, like ["art"].')],
    by: Annotated[str | None, typer.Option(help="Who decided it.")] = None,
    remark: Annotated[str | None, typer.Option("--note", help="Why.")] = None,
    expected: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Refuse unless this is its gold now; '' for none."),
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Set or correct a task's true label."""
    client = connect(url, key)

    def read(text: str) -> Any:
        """A class or a transcript may start with a bracket too, and then stays text."""
        kind = kind_named(client.project(project)["kind"]) if text.startswith("[") else None
        if kind is None or kind.label_type is not list:
            return text
        try:
            return json.loads(text)
        except ValueError as error:
            raise LabelfuseError(f"{text!r} is not a JSON list: {error}") from None

    item: dict[str, Any] = {"task": task, "label": read(label), "by": by, "note": remark}
    if expected is not None:
        item["expected"] = read(expected) if expected else None
    did = client.set_gold(project, [item])
    note(f"the gold of {task!r} {'is now' if did['changed'] else 'already was'} {label!r}")


@app.command()
def withdraw(
    project: ProjectName,
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...")],
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Withdraw the gold of these tasks."""
    did = connect(url, key).retract_gold(project, tasks)
    others = f"; {did['unchanged']} had none" if did["unchanged"] else ""
    note(f"withdrew the gold of {did['changed']} tasks{others}")


@app.command()
def history(
    project: ProjectName,
    task: Annotated[str | None, typer.Option(help="Only this task's.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 100,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """List the newest changes of gold."""
    changes = list(islice(connect(url, key).gold_history(project, task=task), limit))
    if as_json:
        print(json.dumps(changes))
        return
    rows = [
        [
            *(one.get(name) for name in ("id", "recorded_at", "task", "action")),
            one["previous"] and one["previous"]["label"],
            *(one["new"] and one["new"].get(name) for name in ("label", "by", "note")),
            one["key_name"],
        ]
        for one in changes
    ]
    print_table(["id", "recorded_at", "task", "action", "was", "is", "by", "note", "key"], rows)


@app.command()
def undo(
    project: ProjectName,
    change: Annotated[int, typer.Argument(metavar="ID", min=1, help="From `gold history`.")],
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Bring back the gold that a change replaced."""
    undone = connect(url, key).undo_gold(project, change)
    label = undone["new"] and undone["new"]["label"]
    shown = as_cell(label) if isinstance(label, list) else repr(label)
    has = "no gold" if label is None else f"the gold {shown}"
    note(f"{undone['task']!r} has {has} again")
