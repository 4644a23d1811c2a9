"""`labelfuse models`"""

import io
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.paths import writing
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, print_table
from labelfuse.errors import LabelfuseError

app = typer.Typer(name="models", help="List, promote, roll back and download model versions.")


@app.command("list")
def list_models(project: ProjectName, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List the versions, newest first, with their held-out scores."""
    models = list(connect(url, key).models(project))
    scored = {n for one in models for n, v in (one["held_out"] or {}).items() if v is not None}
    of_kind = [one for one in ("rmse", "micro_f1", "word_error_rate", "macro_f1") if one in scored]
    scores = ["accuracy", "log_loss", "ece", *of_kind[:1]]
    rows = [
        [
            model["version"],
            model["kind"],
            "live" if model["live"] else "held back" if model["held_back"] else None,
            model["annotations"],
            model["gold_tasks"],
            *((model["held_out"] or {}).get(one) for one in ("tasks", *scores)),
        ]
        for model in models
    ]
    print_table(["version", "kind", "state", "annotations", "gold", "held_out", *scores], rows)
    for model in models:
        if model["held_back"] and not model["live"]:
            note(f"version {model['version']} was held back: {model['held_back']}")


@app.command()
def promote(project: ProjectName, version: int, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Make a version live, whatever its scores."""
    _report(connect(url, key).promote(project, version))


@app.command()
def rollback(project: ProjectName, kind: str, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """Return to the version of this kind that was live before."""
    _report(connect(url, key).roll_back(project, kind))


@app.command()
def download(
    project: ProjectName,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    version: Annotated[int | None, typer.Option(help="By default the live one.")] = None,
    onnx: Annotated[bool, typer.Option("--onnx", help="Add the ONNX graph.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Save a bert model as a folder that transformers loads."""
    service = connect(url, key)
    if version is None:
        version = service.project(project)["live_models"].get("bert")
    if version is None:
        raise LabelfuseError(f"project {project!r} has no live bert model")
    with writing(folder):
        if folder.exists() and any(folder.iterdir()):
            raise LabelfuseError(f"{folder} is not empty; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as whole:
            service.download_model(project, version, whole, onnx=onnx)
            whole.seek(0)
            _unpack(whole, folder)
    note(f"saved bert version {version} in {folder}")


def _unpack(file: IO[bytes], folder: Path) -> None:
    """Only plain files, and only into the folder itself, whatever the archive says."""
    try:
        with tarfile.open(fileobj=file) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                with (folder / Path(member.name).name).open("xb") as target:
                    shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), target)
    except tarfile.TarError:
        raise LabelfuseError("the reply is not an archive of a model") from None


def _report(model: Mapping[str, Any]) -> None:
    note(f"{model['kind']} version {model['version']} is live")
