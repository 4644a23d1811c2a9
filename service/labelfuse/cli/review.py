"""`labelfuse review`: the expert's queue, a sheet at a time."""

import shlex
from typing import Annotated

import typer

from labelfuse.cli import expert_sheet
from labelfuse.cli.options import DEFAULT_URL, Key, Output, ProjectName, Raw, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note
from labelfuse.limits import MAX_TASKS_PER_QUERY

app = typer.Typer(name="review", help="Have an expert label the tasks that the service picks.")


@app.command("next")
def next_sheet(
    project: ProjectName,
    count: Annotated[
        int, typer.Option(min=1, max=MAX_TASKS_PER_QUERY, help="At most so many tasks.")
    ] = 50,
    expert: Annotated[
        str | None, typer.Option(help="Whose they are, if there are several.")
    ] = None,
    hours: Annotated[
        int, typer.Option(min=1, max=720, help="How long nobody else gets them.")
    ] = 24,
    output: Output = None,
    raw: Raw = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write the tasks that the expert should label next, as CSV."""
    to = expert_sheet.destination(output)
    tasks = connect(url, key).review(project, count, expert=expert, lease_seconds=3600 * hours)
    if not tasks:
        note(f"there is nothing for the expert to do; see `labelfuse projects status {project}`")
        return
    expert_sheet.write(tasks, to, raw=raw)
    note(f"have the expert fill in the labels of these {len(tasks):,} tasks")
    if "/" not in project and (question := tasks[0].get("question")):
        note(f"they are all for the question {question!r}")
        project = shlex.quote(f"{project}/{question}")
    note(f"then store them with `labelfuse import {project} --gold {to or 'SHEET'}`")


@app.command("cannot-tell")
def cannot_tell(
    project: ProjectName,
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...")],
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Say that the expert cannot label these tasks. The bound counts them as wrong."""
    did = connect(url, key).cannot_tell(project, list(dict.fromkeys(tasks)))
    others = f"; {did['unchanged']} had an answer already" if did["unchanged"] else ""
    note(f"{did['changed']} tasks will not be handed out again{others}")
