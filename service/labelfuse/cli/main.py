"""Puts the commands together, and turns their errors into one line."""

import io
import sys
from importlib import metadata
from typing import Annotated

import typer

from labelfuse.cli import (
    administration,
    aggregate,
    backups,
    classes,
    connect,
    demo,
    evaluate,
    export,
    gold,
    importing,
    jobs,
    keys,
    models,
    pools,
    ranking,
    releases,
    report,
    review,
    servers,
    simulate,
    spot_check_files,
    spot_checks,
    summary,
    tasks,
    webhooks,
)
from labelfuse.errors import LabelfuseError
from labelfuse.runtime.garbage_collection import collect_rarely
from labelfuse_models.errors import ModelError

app = typer.Typer(
    help="Crowd annotations in, calibrated labels out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"labelfuse {metadata.version('labelfuse')}")
        raise typer.Exit


_VERSION = typer.Option("--version", help="Show the version.", callback=_show_version)


@app.callback()
def _options(_version: Annotated[bool, _VERSION] = False) -> None:
    pass


for command in (
    aggregate.aggregate,
    evaluate.evaluate,
    simulate.simulate,
    report.report,
    summary.summary,
    importing.import_file,
    export.export,
    servers.serve,
    servers.worker,
    servers.updater,
    servers.migrate,
    backups.backup,
    backups.restore,
    demo.demo,
):
    app.command(command.__name__.removesuffix("_file"))(command)  # `import` is a keyword
spot_check = typer.Typer(name="spot-check", help="Have an expert measure how good labels are.")
spot_check.registered_commands = [
    *spot_checks.app.registered_commands,
    *spot_check_files.app.registered_commands,
]
for group in (
    administration.projects,
    administration.annotators,
    pools.app,
    jobs.app,
    models.app,
    keys.app,
    tasks.app,
    gold.app,
    review.app,
    classes.app,
    ranking.app,
    spot_check,
    releases.app,
    webhooks.app,
    connect.app,
):
    app.add_typer(group, no_args_is_help=True)


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have every letter
    try:
        app(prog_name="labelfuse")
    except (LabelfuseError, ModelError) as error:
        sys.exit(f"error: {error}")
