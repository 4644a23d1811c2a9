"""Puts the commands together, and turns their errors into one line."""

import io
import sys

import typer

from labelfuse.cli import (
    administration,
    aggregate,
    backups,
    demo,
    evaluate,
    export,
    importing,
    jobs,
    keys,
    models,
    report,
    servers,
    simulate,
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
    simulate.simulate,
    report.report,
    importing.import_file,
    export.export,
    servers.serve,
    servers.worker,
    servers.migrate,
    backups.backup,
    backups.restore,
    demo.demo,
):
    app.command(command.__name__.removesuffix("_file"))(command)  # `import` is a keyword
for group in (administration.projects, administration.annotators, jobs.app, models.app, keys.app):
    app.add_typer(group, no_args_is_help=True)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have every letter
    try:
        app(prog_name="labelfuse")
    except (LabelfuseError, ModelError) as error:
        sys.exit(f"error: {error}")
