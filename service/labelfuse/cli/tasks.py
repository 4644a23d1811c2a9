"""`labelfuse tasks`"""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labelfuse.cli import options
from labelfuse.cli.export import Status
from labelfuse.cli.import_destination import send_part
from labelfuse.cli.importing import RETRIES
from labelfuse.cli.options import DEFAULT_URL, AsJson, Key, ProjectName, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import as_cell, note, print_table
from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.options import ReadOptions
from labelfuse.limits import MAX_TASKS_PER_QUERY

if TYPE_CHECKING:
    from labelfuse.client import Client

app = typer.Typer(name="tasks", help="Describe, reopen and delete tasks.")

MOST_WAIT_SECONDS = 60


@app.command("set")
def set_tasks(
    project: ProjectName,
    file: Annotated[Path, typer.Argument(help="A table of tasks; - for standard input.")],
    metadata: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Put this column into the metadata. Repeatable."),
    ] = None,
    task_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of the task's id.")
    ] = None,
    text_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of the text; '' for none.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The worksheet, if there are several.")] = None,
    encoding: options.Encoding = None,
    exact_labels: Annotated[
        bool, typer.Option("--exact-labels", help="Keep ids like 5.0 as they are.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print what would be sent, as JSON lines.")
    ] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Set texts, priorities and metadata from a table. An empty cell changes nothing."""
    from labelfuse.files.formats.exported import is_empty_export
    from labelfuse.files.interpreting.task_tables import open_tasks, read_tasks

    how = ReadOptions(
        task_field=task_field,
        text_field=text_field,
        sheet=sheet,
        encoding=encoding,
        exact_labels=exact_labels,
    )
    items, gathered = [], metadata or ()
    if not is_empty_export(file):
        items = read_tasks(open_tasks(file, how, note, gathered), how, note, gathered)
    if not items:
        note(f"{file} has nothing to set")
    if dry_run:
        for item in items:
            print(json.dumps(item, ensure_ascii=False))
    else:
        send_part(project, "tasks", connect(url, key, retries=RETRIES).set_tasks, items, len(items))


@app.command()
def delete(
    project: ProjectName,
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...")],
    from_releases: Annotated[
        bool, typer.Option("--from-releases", help="Take them out of any releases too.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Delete tasks for good, with their annotations, gold, text and history."""
    names = list(dict.fromkeys(tasks))
    if not yes:
        where = f"{project} and its releases" if from_releases else project
        typer.confirm(f"Delete {listing(names)} from {where}, for good?", abort=True, err=True)
    did = connect(url, key).delete_tasks(project, names, from_releases=from_releases)
    unknown = f"; {did['unchanged']} did not exist" if did["unchanged"] else ""
    note(f"deleted {_tasks(did['changed'])}{unknown}")


@app.command()
def doubts(
    project: ProjectName,
    limit: Annotated[int, typer.Option(min=1, max=MAX_TASKS_PER_QUERY)] = 100,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """List the kept labels that the live model now doubts, worst first."""
    client = connect(url, key)
    found = client.doubts(project, limit=limit)
    if as_json:
        print(json.dumps(found))
        return
    rows = [
        [one["task"], kept["label"], kept["confidence"], now["label"], now["confidence"]]
        for one in found
        for kept, now in [(one["kept"], one["now"])]
    ]
    print_table(["task", "kept_label", "kept_confidence", "label_now", "confidence_now"], rows)
    progress = client.progress(project)
    if len(found) == limit < progress["doubted"]:
        note(f"these are the worst {limit} of {progress['doubted']} (--limit shows more)")
    _note_if_behind(progress["caught_up"])


@app.command()
def reopen(
    project: ProjectName,
    tasks: Annotated[list[str] | None, typer.Argument(metavar="[TASK]...")] = None,
    doubted: Annotated[bool, typer.Option("--doubted", help="All that are doubted.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Give up tasks' kept labels, so that they are handed out again."""
    if bool(tasks) == doubted:
        raise LabelfuseError("either name the tasks to reopen, or give --doubted")
    client = connect(url, key)
    if tasks:
        did = client.reopen(project, list(dict.fromkeys(tasks)))
        others = f"; {did['unchanged']} had no kept label" if did["unchanged"] else ""
        note(f"reopened {_tasks(did['changed'])}{others}")
    else:
        note(f"reopened {_tasks(_reopen_doubted(client, project))}")


def _reopen_doubted(client: "Client", project: str) -> int:
    """The list comes a part at a time, and shows the next part once the statuses have caught up."""
    total = 0
    while True:
        _wait_for_statuses(client, project)
        names = [one["task"] for one in client.doubts(project, limit=MAX_TASKS_PER_QUERY)]
        # Even with no names, this says if the project keeps no labels.
        if not (changed := client.reopen(project, names)["changed"]):
            return total
        total += changed


def _wait_for_statuses(client: "Client", project: str) -> None:
    deadline = time.monotonic() + MOST_WAIT_SECONDS
    while not client.progress(project)["caught_up"]:
        if time.monotonic() > deadline:  # a busy project may never quite catch up
            _note_if_behind(is_caught_up=False)
            return
        time.sleep(0.1)


@app.command()
def breakdown(
    project: ProjectName,
    by: Annotated[str, typer.Argument(metavar="KEY", help="A key of the tasks' metadata.")],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Count the tasks by status, for each value of a key of their metadata."""
    client = connect(url, key)
    is_caught_up = client.progress(project)["caught_up"]
    groups = client.breakdown(project, by)
    if as_json:
        print(json.dumps(groups))
    else:
        rows = [
            [one["value"], one["tasks"], *(one["statuses"][status.value] for status in Status)]
            for one in groups
        ]
        print_table([as_cell(by), "tasks", *Status], rows)
    if groups and all(one["value"] is None for one in groups):
        note(f"no task's metadata has the key {by!r}")
    _note_if_behind(is_caught_up)


def _tasks(count: int) -> str:
    return "1 task" if count == 1 else f"{count} tasks"


def _note_if_behind(is_caught_up: bool) -> None:
    if not is_caught_up:
        note("the statuses are still catching up with the latest changes, so some may be missed")
