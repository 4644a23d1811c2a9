"""`labelfuse webhooks`"""

from typing import Annotated

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table

app = typer.Typer(name="webhooks", help="Add, list, retry and remove webhooks, or rotate a secret.")

_COLUMNS = ["id", "url", "pending", "failures", "last_delivered_at", "next_attempt_at"]
_COLUMNS += ["stopped_at", "last_error_at", "last_error"]


@app.command()
def add(
    project: ProjectName,
    receiver: Annotated[str, typer.Argument(help="The URL that changes are posted to.")],
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Send the changes made so far, too.")
    ] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Add a webhook and print its secret."""
    made = connect(url, key).create_webhook(project, receiver, from_start=from_start)
    print(made["secret"])
    note(f"its id is {made['id']}; the secret cannot be shown again")


@app.command("list")
def list_webhooks(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List a project's webhooks, with their backlogs and last errors."""
    found = connect(url, key).webhooks(project)
    print_table(_COLUMNS, ([one.get(name) for name in _COLUMNS] for one in found))


@app.command()
def retry(project: ProjectName, webhook_id: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Try a failing or stopped webhook again now."""
    if pending := connect(url, key).retry_webhook(project, webhook_id)["pending"]:
        note(f"webhook {webhook_id} is being tried; pending changes: {pending:,}")
    else:
        note(f"webhook {webhook_id} has nothing to send")


@app.command()
def rotate(
    project: ProjectName,
    webhook_id: str,
    overlap_seconds: Annotated[
        int | None, typer.Option(help="How long the old secret signs too. A day by default.")
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Give a webhook a new secret and print it."""
    client = connect(url, key)
    made = client.rotate_webhook_secret(project, webhook_id, overlap_seconds=overlap_seconds)
    print(made["secret"])
    until = made["old_secret_expires_at"]
    note(f"the old secret signs too until {until}" if until else "the old secret no longer signs")


@app.command()
def remove(project: ProjectName, webhook_id: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Remove a webhook by its id."""
    connect(url, key).delete_webhook(project, webhook_id)
    note(f"webhook {webhook_id} is removed")
