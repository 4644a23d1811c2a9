"""`labelfuse models`"""

from typing import Any

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.remote import Remote
from labelfuse.cli.terminal import note, print_table

app = typer.Typer(name="models", help="List, promote and roll back model versions.")


@app.command("list")
def list_models(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List the versions, newest first, with their scores on held-out gold."""
    rows = [
        [
            model["version"],
            model["kind"],
            "live" if model["live"] else "held back" if model["held_back"] else None,
            model["annotations"],
            model["gold_tasks"],
            *(
                (model["held_out"] or {}).get(one)
                for one in ("tasks", "accuracy", "log_loss", "ece")
            ),
        ]
        for model in Remote(url, key).call("GET", project, "models")["models"]
    ]
    header = "version kind state annotations gold held_out accuracy log_loss ece"
    print_table(header.split(), rows)


@app.command()
def promote(project: ProjectName, version: int, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Make a version live, whatever its scores."""
    _report(Remote(url, key).call("POST", project, "models", version, "promote"))


@app.command()
def rollback(project: ProjectName, kind: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Return to the version of this kind that was live before."""
    _report(Remote(url, key).call("POST", project, "models", "rollback", body={"kind": kind}))


def _report(model: dict[str, Any]) -> None:
    note(f"{model['kind']} version {model['version']} is live")
