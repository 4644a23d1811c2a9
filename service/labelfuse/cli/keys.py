"""`labelfuse keys`"""

from contextlib import closing
from typing import Annotated, Any, cast

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table
from labelfuse.errors import LabelfuseError

app = typer.Typer(name="keys", help="Make, list and revoke API keys.")


@app.command()
def create(
    project: ProjectName,
    scope: Annotated[list[str], typer.Option(help="read, write or admin; repeat it for more.")],
    name: Annotated[str, typer.Option(help="What the key is for.")] = "unnamed",
    url: Url = DEFAULT_URL,
    key: Key = None,
    rate_limit: Annotated[int | None, typer.Option(help="Requests a minute.")] = None,
) -> None:
    """Make a key for one project and print it."""
    made = connect(url, key).create_key(project, cast(Any, scope), name=name, rate_limit=rate_limit)
    print(made["key"])
    note(f"its id is {made['id']}; the key itself cannot be shown again")


@app.command("list")
def list_keys(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List a project's keys."""
    rows = [
        [one["id"], one["name"], ",".join(one["scopes"]), one["created_at"], one["revoked_at"]]
        for one in connect(url, key).keys(project)
    ]
    print_table(["id", "name", "scopes", "created_at", "revoked_at"], rows)


@app.command()
def revoke(project: ProjectName, key_id: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Revoke a key by its id."""
    connect(url, key).revoke_key(project, key_id)
    note(f"key {key_id} is revoked")


@app.command()
def reset_admin() -> None:
    """Replace a lost admin key and print the new one. Works on the database, with no key."""
    from labelfuse.projects.keys.service import KeyService
    from labelfuse.runtime import schema
    from labelfuse.runtime.database import SQLITE_FILE, Database
    from labelfuse.settings import read_settings

    settings = read_settings()
    if settings.admin_key is not None:
        raise LabelfuseError("LABELFUSE_ADMIN_KEY is set and overrides a stored key; change it")
    if settings.embedded and not (settings.data_dir / SQLITE_FILE).exists():
        raise LabelfuseError(f"there is no database in {settings.data_dir}; set LABELFUSE_DATA_DIR")
    with closing(Database(settings, patient=True)) as database:
        schema.require_current(database)
        print(KeyService(database).replace_admin_key())
