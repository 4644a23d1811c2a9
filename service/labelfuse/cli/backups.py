"""`labelfuse backup` and `restore`. They open the database itself, and need no key."""

from pathlib import Path
from typing import Annotated

import typer

from labelfuse.cli.paths import check_output, writing
from labelfuse.cli.terminal import note

Only = Annotated[
    list[str] | None, typer.Option("--project", help="Only this project; repeat it for more.")
]


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder.")], only: Only = None
) -> None:
    """Copy the database and the models as they are at one moment. The service can keep running."""
    from labelfuse.features.backups.service import BackupService
    from labelfuse.settings import read_settings

    check_output(folder, [])
    with writing(folder):
        BackupService(only or (), note).back_up(read_settings(), folder)
    note(f"the backup is complete in {folder}")


def restore(
    folder: Annotated[Path, typer.Argument(help="A backup, or an embedded service's data folder.")],
    only: Only = None,
) -> None:
    """Add a folder's projects to the database, all or nothing. Also moves SQLite to Postgres."""
    from labelfuse.features.backups.service import BackupService
    from labelfuse.settings import read_settings

    BackupService(only or (), note).restore(folder, read_settings())
    note("the restore is complete")
