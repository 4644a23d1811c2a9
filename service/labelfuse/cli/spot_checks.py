"""`labelfuse spot-check`, for a project on a running service."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from labelfuse.cli import expert_sheet
from labelfuse.cli.export import Status
from labelfuse.cli.options import DEFAULT_URL, AsJson, Key, Output, ProjectName, Raw, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.spot_check_files import Width
from labelfuse.cli.spot_check_findings import print_findings
from labelfuse.cli.terminal import note, print_table
from labelfuse.errors import LabelfuseError, listing

if TYPE_CHECKING:
    from labelfuse.client import Client, replies

app = typer.Typer()

CheckId = Annotated[str | None, typer.Argument(metavar="[ID]", help="By default the newest.")]


@app.command()
def start(
    project: ProjectName,
    size: Annotated[int | None, typer.Option(min=1, help="How many tasks to draw: 200.")] = None,
    width: Width = None,
    release: Annotated[str | None, typer.Option(help="Check this release's labels.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only the tasks that have it.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes the draw repeatable.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print how many tasks --width needs.")
    ] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Draw a check of a project or a release, and print its id."""
    client = connect(url, key)
    wanted: replies.Status | None = status.value if status else None
    if size and width:
        raise LabelfuseError("give --size or --width, not both")
    if dry_run:
        if width is None:
            raise LabelfuseError("--dry-run needs a --width")
        print(client.plan_spot_check(project, width, release=release, status=wanted)["size"])
        return
    check = client.draw_spot_check(
        project, size, width=width, release=release, status=wanted, seed=seed
    )
    print(check["id"])
    note(f"drew {check['size']:,} of {check['population']:,} tasks")
    note(f"an expert labels them in the dashboard, or in `labelfuse spot-check sheet {project}`")


@app.command()
def sheet(
    project: ProjectName,
    check_id: CheckId = None,
    output: Output = None,
    raw: Raw = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write a project's sampled tasks that are not answered yet, as CSV for the expert."""
    to = expert_sheet.destination(output)
    client = connect(url, key)
    check_id = check_id or _newest(client, project)
    expert_sheet.write(tasks := client.unanswered_tasks(project, check_id), to, raw=raw)
    note(f"{len(tasks):,} tasks are left; have an expert fill in the labels from the top")
    if choices := next(
        one["choices"] for one in client.spot_checks(project) if one["id"] == check_id
    ):
        note(f"the classes to answer in are {listing(choices, most=20)}")
    note(f"then store them with `labelfuse import {project} --gold {to or 'SHEET'}`")


@app.command()
def show(
    project: ProjectName,
    check_id: CheckId = None,
    by: Annotated[
        str | None, typer.Option(metavar="KEY", help="Break accuracy down by this metadata key.")
    ] = None,
    width: Width = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Show the findings of a project's check, from the answers so far."""
    client = connect(url, key)
    findings = client.spot_check(project, check_id or _newest(client, project), by=by, width=width)
    if as_json:
        print(json.dumps(findings, indent=2))
    else:
        print_findings(findings)


@app.command("list")
def list_checks(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List a project's checks, newest first."""
    columns = ["id", "created_at", "release", "status", "population", "size", "answered"]
    found = connect(url, key).spot_checks(project)
    print_table(columns, ([one.get(name) for name in columns] for one in found))


@app.command()
def delete(
    project: ProjectName,
    check_id: Annotated[str, typer.Argument(metavar="ID")],
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Delete a project's check. The expert's answers stay as gold."""
    connect(url, key).delete_spot_check(project, check_id)
    note(f"deleted spot check {check_id}")


def _newest(client: "Client", project: str) -> str:
    for check in client.spot_checks(project):
        return check["id"]
    raise LabelfuseError(f"{project} has no spot check; `labelfuse spot-check start` draws one")
