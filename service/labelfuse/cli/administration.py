"""`labelfuse annotators` and `labelfuse projects`"""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import DEFAULT_KIND
from labelfuse.percentages import at_least

annotators = typer.Typer(name="annotators", help="Exclude or erase an annotator.")
projects = typer.Typer(
    name="projects", help="Create, list, change and delete projects, and read the audit log."
)

Reason = Annotated[str | None, typer.Option(help="For the audit log.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@annotators.command()
def exclude(
    project: ProjectName,
    annotator: str,
    reason: Reason = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Stop counting their answers. `include` undoes it."""
    tasks = connect(url, key).exclude(project, annotator, reason=reason)["tasks"]
    note(f"{annotator!r} is excluded; {tasks} tasks are worked out again")


@annotators.command()
def include(
    project: ProjectName,
    annotator: str,
    reason: Reason = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Count their answers again."""
    tasks = connect(url, key).include(project, annotator, reason=reason)["tasks"]
    note(f"{annotator!r} is not excluded; {tasks} tasks are worked out again")


@annotators.command()
def erase(
    project: ProjectName, annotator: str, yes: Yes = False, url: Url = DEFAULT_URL, key: Key = None
) -> None:
    """Remove their answers and history for good, and retrain the models without them."""
    if not yes:
        typer.confirm(f"Erase {annotator!r} from {project}, for good?", abort=True, err=True)
    erased = connect(url, key).erase(project, annotator)
    note(f"erased their work on {erased['tasks']} tasks")
    for job in erased["jobs"]:
        note(f"the models are clear of them once job {job} has succeeded")


@projects.command()
def create(
    project: ProjectName,
    classes: Annotated[
        list[str] | None, typer.Argument(metavar="[CLASS]...", help="The classes, or the tags.")
    ] = None,
    kind: Annotated[str, typer.Option(help="The kind of question.")] = DEFAULT_KIND,
    scale: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="For ratings.")
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    pool: Annotated[str | None, typer.Option(help="Share annotators with this pool.")] = None,
) -> None:
    """Create an empty project. `labelfuse import` creates one from a file."""
    connect(url, key).create_project(project, classes or [], kind=kind, scale=scale, pool=pool)
    note(f"created {project}")


def _questions_in(project: Mapping[str, Any]) -> dict[str, Any]:
    """Each of several questions has its own kind and classes, and so a row of its own."""
    several = (project.get("questions") or {}).items()
    named = {f"{project['name']}/{name}": one for name, one in several}
    return named if len(named) > 1 else {project["name"]: project}


@projects.command("list")
def list_projects(url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List the projects that the key can read."""
    rows = [
        [name, len(one["classes"]), one["target_confidence"], one["created_at"], one["kind"]]
        for project in connect(url, key).projects()
        for name, one in _questions_in(project).items()
    ]
    print_table(["name", "classes", "target", "created_at", "kind"], rows)


@projects.command()
def status(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Show how right the labels are, how far the work is, and what is left."""
    progress = connect(url, key).progress(project)
    if found := progress["accuracy"]:
        print(
            f"The labels are about {found['estimate']:.1%} right, and with 95% confidence at least "
            f"{at_least(found['low'])}, by {progress['expert_answers']:,} answers of the expert."
        )
    else:
        print(f"The accuracy is not known yet. `labelfuse review next {project}` finds it out.")
    left = progress["forecast"]
    print(
        "The campaign is finished.\n"
        if progress["finished"]
        else f"The campaign is not finished. It is expected to want {left['annotations']:,} more "
        f"annotations and {left['expert_answers']:,} more answers of the expert.\n"
    )
    print_table(["status", "tasks"], progress["statuses"].items())
    saved = progress["annotations_saved"]
    print(
        f"\n{progress['annotations']} annotations bought, and {abs(saved)} "
        f"{'overspent' if saved < 0 else 'saved'} against {progress['saved_against']} a task"
    )
    for warning in (*progress["drift"]["reasons"], *progress["warnings"]):
        note(f"warning: {warning}")


@projects.command("set")
def change(
    project: ProjectName,
    settings: Annotated[
        list[str], typer.Argument(metavar="NAME=VALUE...", help="As in keep_done=true. In JSON.")
    ],
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Change a project's settings."""
    values = dict(map(_setting, settings))
    changed = connect(url, key).change_project(project, **values)
    print_table(["setting", "value"], ([name, json.dumps(changed.get(name))] for name in values))


def _setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    if name == "name":
        raise LabelfuseError("a project's name cannot be changed")
    try:
        return name, json.loads(value)
    except ValueError:
        raise LabelfuseError(
            f"{text!r} is not a setting with a JSON value, such as keep_done=true"
        ) from None


@projects.command()
def delete(project: ProjectName, yes: Yes = False, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Delete a project for good, with its annotations, models and keys."""
    if not yes:
        typer.confirm(f"Delete {project} and all that it holds, for good?", abort=True, err=True)
    connect(url, key).delete_project(project)
    note(f"deleted {project}")


@projects.command()
def audit(
    project: Annotated[str | None, typer.Argument(help="By default all, deleted ones too.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 100,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """List the newest admin actions."""
    rows = [
        [
            one["recorded_at"],
            one["project"] or f"pool {one['pool']}",
            one["action"],
            one["key_name"],
            one["annotator"],
            json.dumps(one["details"]),
        ]
        for one in islice(connect(url, key).audit_log(project), limit)
    ]
    print_table(["recorded_at", "project", "action", "key", "annotator", "details"], rows)
