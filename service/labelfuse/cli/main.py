"""Puts the commands together, and turns their errors into one line."""

import io
import sys

import typer

from labelfuse.cli import (
    aggregate,
    backups,
    demo,
    evaluate,
    export,
    importing,
    jobs,
    keys,
    models,
    servers,
)
from labelfuse.errors import LabelfuseError
from labelfuse_models.errors import ModelError

app = typer.Typer(
    help="Crowd annotations in, calibrated labels out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    aggregate.aggregate,
    evaluate.evaluate,
    export.export,
    servers.serve,
    servers.worker,
    servers.migrate,
    backups.backup,
    backups.restore,
    demo.demo,
):
    app.command()(command)
app.command("import")(importing.import_file)
for group in (jobs, models, keys):
    app.add_typer(group.app, no_args_is_help=True)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have every letter
    try:
        app(prog_name="labelfuse")
    except (LabelfuseError, ModelError) as error:
        sys.exit(f"error: {error}")
