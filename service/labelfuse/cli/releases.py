"""`labelfuse releases`"""

import json
import sys
from typing import Annotated

import typer

from labelfuse.cli.administration import Yes
from labelfuse.cli.export import Status
from labelfuse.cli.options import DEFAULT_URL, AsJson, Key, Output, ProjectName, Raw, Url
from labelfuse.cli.paths import check_output, check_terminal
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table
from labelfuse.files.options import TableFormat

app = typer.Typer(name="releases", help="Freeze labels under a name, and deliver them.")

ReleaseName = Annotated[str, typer.Argument(metavar="RELEASE")]


@app.command()
def create(
    project: ProjectName,
    name: ReleaseName,
    status: Annotated[Status | None, typer.Option(help="Only the tasks that have it.")] = None,
    remark: Annotated[str | None, typer.Option("--note", help="Shown in the report.")] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Freeze the present labels. They never change afterwards."""
    made = connect(url, key).create_release(
        project, name, status=status.value if status else None, note=remark
    )
    left_out = f", and leaves out {made['left_out']:,}" if made["left_out"] else ""
    note(f"release {name} holds {made['tasks']:,} tasks{left_out}")
    for warning in (*made["drift"], *made["warnings"]):
        note(f"warning: {warning}")


@app.command("list")
def list_releases(
    project: ProjectName, as_json: AsJson = False, url: Url = DEFAULT_URL, key: Key = None
) -> None:
    """List the releases, newest first. The JSON has each one's model, settings and counts."""
    found = connect(url, key).releases(project)
    if as_json:
        print(json.dumps(found))
        return
    rows = [
        [one["name"], one["created_at"], one["tasks"], one["statuses"]["done"], one["note"]]
        for one in found
    ]
    print_table(["name", "created_at", "tasks", "done", "note"], rows)


@app.command()
def download(
    project: ProjectName,
    name: ReleaseName,
    output: Output = None,
    file_format: Annotated[
        TableFormat | None, typer.Option("--format", help="By default OUT's ending, or else jsonl.")
    ] = None,
    raw: Raw = False,
    ranking: Annotated[
        bool, typer.Option("--ranking", help="Of comparisons, write the ranking instead.")
    ] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write a release's labels."""
    to = None if str(output) == "-" else output
    check_output(to, [])
    check_terminal(file_format, to)
    connect(url, key).download_release(
        project,
        name,
        to or sys.stdout.buffer,
        file_format=file_format.value if file_format else None,
        raw=raw,
        content="ranking" if ranking else "labels",
    )
    if to is not None:
        note(f"wrote {to}")


@app.command()
def report(
    project: ProjectName,
    name: ReleaseName,
    output: Output = None,
    spot_check: Annotated[
        str | None, typer.Option(metavar="ID", help="By default the release's own.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="KEY", help="Break accuracy down by this metadata key.")
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write a release's quality report, as one HTML page."""
    to = None if str(output) == "-" else output
    check_output(to, [])
    connect(url, key).download_quality_report(
        project, name, to or sys.stdout.buffer, spot_check=spot_check, by=by
    )
    if to is not None:
        note(f"wrote {to}")


@app.command()
def compare(
    project: ProjectName,
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """List the tasks whose label or status differs between two releases."""
    found = connect(url, key).compare_releases(project, new, old)
    if as_json:
        print(json.dumps(found))
        return
    columns = ["task", "previous_label", "label", "previous_status", "status"]
    print_table(columns, ([one.get(name) for name in columns] for one in found["differences"]))
    counts = dict(found["counts"] or {}).items()
    note(", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in counts))


@app.command()
def delete(
    project: ProjectName,
    name: ReleaseName,
    yes: Yes = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Delete a release for good."""
    if not yes:
        typer.confirm(f"Delete release {name} of {project}, for good?", abort=True, err=True)
    connect(url, key).delete_release(project, name)
    note(f"deleted release {name}")
