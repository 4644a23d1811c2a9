"""`labelfuse summary`: each group's mean rating, shares or win rates, of a file or a project."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import ReadOptions

Record = Mapping[str, Any]


def _key(meaning: str) -> Any:
    return typer.Option(metavar="KEY", help=f"The column or metadata key that names {meaning}.")


@reads_files
def summary(
    file: Annotated[Path | None, typer.Argument(help=options.FILE_HELP)] = None,
    gold: options.Gold = None,
    project: Annotated[str | None, typer.Option(help="Summarise a live project instead.")] = None,
    by: Annotated[str | None, _key("a task's group, such as its system")] = None,
    paired_by: Annotated[str | None, _key("its prompt, if not prompt_id or prompt")] = None,
    baseline: Annotated[str | None, typer.Option(help="Compare each with this one only.")] = None,
    tasks: Annotated[
        Path | None, typer.Option(help="A table of the tasks, if FILE lacks those columns.")
    ] = None,
    settle: Annotated[
        bool, typer.Option("--settle", help="Have the project hand out the tasks that are needed.")
    ] = False,
    as_json: options.AsJson = False,
    url: options.Url = options.DEFAULT_URL,
    key: options.Key = None,
    **reading: Any,
) -> None:
    """Estimate each group's mean rating, shares or win rates, and the differences between them."""
    how = ReadOptions(**reading)
    found: Record
    if project is not None and file is None and gold is None and tasks is None:
        if how.machines:
            raise LabelfuseError("--machines is for a file; a project has the setting `machines`")
        client, project = connect(url, key), project + f"/{how.question}" * bool(how.question)
        found = client.summary(project, by=by, paired_by=paired_by, baseline=baseline)
        if settle and (rate := found["recheck_rate"]):
            client.change_project(project, recheck_rate=rate)
            note(f"set recheck_rate to {rate:g}, so next-tasks hands out that share of done tasks")
        elif settle:
            note("changed nothing, since people's answers would settle no more differences")
    elif project is None and file is not None:
        if settle:
            raise LabelfuseError("--settle needs --project, since a file cannot hand out tasks")
        from labelfuse.files.labelling.summary import summary_of

        found = summary_of(file, gold, tasks, how, note, by, paired_by, baseline)
    else:
        raise LabelfuseError("give either a FILE or --project")
    if as_json:
        print(json.dumps(found, indent=2))
        return
    _print_groups(found, by or "group")
    _print_differences(found, by or "group")
    for warning in found["warnings"]:
        note(f"warning: {warning}")


def _print_groups(found: Record, by: str) -> None:
    rows = [
        [group["value"], name, *figure.values()]
        + [group[field] for field in ("tasks", "by_people", "gold", "basis")]
        for group in found["groups"]
        for figures in [group.get("shares") or group.get("win_rates") or {"mean": group["mean"]}]
        for name, figure in figures.items()
    ]
    print_table([by, "of", "estimate", "from", "to", "tasks", "by people", "gold", "basis"], rows)


def _print_differences(found: Record, by: str) -> None:
    if not (differences := found["differences"]):
        return
    named = {"group": by, "of": "of"}
    fields = [field for field in named if any(one[field] for one in differences)]
    rows = [
        [
            *(one[it] for it in ("first", "second", *fields)),
            *one["difference"].values(),
            *("yes" if one["paired"] else "no", _verdict(one)),
        ]
        for one in differences
    ]
    print()
    header = ["first", "second", *(named[one] for one in fields), "difference", "from", "to"]
    print_table([*header, "paired", "verdict"], rows)


def _verdict(one: Record) -> str:
    if one["settled"]:
        return "settled"
    if one["answers_needed"] is None:
        return "needs more tasks"
    what = "random gold tasks" if one["basis"] == "gold" else "answers"
    return f"needs about {one['answers_needed']:,} more {what}"
