"""`labelfuse connect`"""

import os
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table, progress_bar
from labelfuse.errors import LabelfuseError

if TYPE_CHECKING:
    from labelfuse.client import Client, replies

app = typer.Typer(name="connect", help="Keep a project in step with a labelling platform.")

TOKEN = "LABEL_STUDIO_API_KEY"
_COLUMNS = ["platform", "url", "remote_project", "in_step_at", "tasks", "tasks_to_pull"]
_COLUMNS += ["tasks_to_write", "last_error"]

Wait = Annotated[bool, typer.Option(help="Wait until both sides are in step.")]


@app.command("label-studio", epilog=f"The token comes from {TOKEN}.")
def label_studio(
    address: Annotated[str, typer.Argument(metavar="URL", help="Where Label Studio is.")],
    project: Annotated[str, typer.Option(metavar="ID", help="The project's number there.")],
    name: Annotated[
        str | None, typer.Option(help="The project here. By default it is named after its title.")
    ] = None,
    service_url: Annotated[
        str | None, typer.Option(help="Where Label Studio reaches the service, if not at --url.")
    ] = None,
    write_back: Annotated[
        bool, typer.Option(help="Write labels there, and serve the tasks that need answers.")
    ] = True,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Show annotators each task's present label.")
    ] = False,
    wait: Wait = True,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Make or find the matching project, keep both in step, and print its name."""
    from labelfuse.client import ApiError

    if not (token := os.environ.get(TOKEN, "").strip()):
        raise LabelfuseError(f"set {TOKEN} to a token from Label Studio's Account & Settings")
    client, there = connect(url, key), ("label-studio", address, project, token)
    options: dict[str, Any] = {
        "service_url": service_url or url,
        "write_back": write_back,
        "suggest": suggest,
    }
    try:
        made = client.connect(*there, name=name, **options)
    except ApiError as error:
        if error.status != 403 or name is None:
            raise
        made = client.connect_project(name, *there, **options)  # a project's own key may do this
    print(made["project"], flush=True)
    asked = ", ".join(f"{control} ({kind})" for control, kind in made["questions"].items())
    note(f"connected to {made['title']!r}, with the questions {asked}")
    _warn(made)
    if wait:
        _wait(client, made)


@app.command()
def status(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Show when a project was last in step, and what is left to do."""
    found = connect(url, key).connections(project)
    print_table(_COLUMNS, ([one.get(name) for name in _COLUMNS] for one in found))
    for one in found:
        _warn(one)


@app.command()
def sync(project: ProjectName, wait: Wait = True, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Sync a project now, and try its refused annotations again."""
    client = connect(url, key)
    started = client.sync_connection(project)
    if wait:
        _wait(client, started)


@app.command()
def remove(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Disconnect a project. Both sides keep their data."""
    ended = connect(url, key).disconnect(project)
    _warn(ended)
    note(f"project {project} is disconnected from {ended['title']!r}")


def _warn(connection: "replies.Connection") -> None:
    for warning in connection["warnings"]:
        note(f"warning: {warning}")


def _wait(client: "Client", now: "replies.Connection") -> None:
    """The service does the work, and goes on with it if this is interrupted."""
    began = time.monotonic()
    with progress_bar("Syncing") as show:
        while now["is_syncing"] or (now["tasks_to_write"] and not now["last_error"]):
            time.sleep(min(0.1 + (time.monotonic() - began) / 20, 2))
            if not (found := client.connections(now["project"])):
                raise LabelfuseError("the project has been disconnected")
            (now,) = found
            left = 2 * now["tasks_to_pull"] + now["tasks_to_write"]
            show(max(1 - left / (2 * now["tasks"]), 0) if now["tasks"] else 0)
    if now["last_error"]:
        raise LabelfuseError(f"the sync failed, and the service keeps trying: {now['last_error']}")
    note(f"{now['tasks']:,} tasks are in step, and the service keeps them so")
