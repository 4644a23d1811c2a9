"""The package as users install it: with no extras, and run away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.project import ProjectClient
from tests.support.servers import clean_environment
from tests.support.texts import load_texts

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.timeout(600)


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=clean_environment(), capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def succeed(*command, cwd):
    status, output = run(*command, cwd=cwd)
    assert status == 0, output
    return output


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The `bin` folder of a new environment that holds only the wheel and what it requires."""
    folder = tmp_path_factory.mktemp("venv")
    succeed(sys.executable, "-m", "venv", folder, cwd=folder)
    succeed(folder / "bin/pip", "install", "--no-compile", wheel, cwd=folder)
    return folder / "bin"


def test_the_wheel_holds_every_source_file(wheel):
    sources = {
        file.relative_to(ROOT / root).as_posix()
        for root in ("service", "models", "migrations")
        for file in (ROOT / root).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert sources - set(archive.namelist()) == set()


def test_the_wheel_serves_and_trains_without_torch(installed, tmp_path):
    assert (
        "No module named 'torch'"
        in run(installed / "python", "-c", "import torch", cwd=tmp_path)[1]
    )
    output = succeed(installed / "labelfuse", "demo", cwd=tmp_path)
    right = dict(line.split() for line in output.splitlines() if line.startswith("  "))
    assert int(right["auto:"]) > int(right["majority:"])


def test_auto_trains_on_plenty_of_gold_without_torch(installed, tmp_path):
    rows = "".join(f"{n},a,{n % 2}\n" for n in range(300))
    (tmp_path / "both.csv").write_text(f"task,annotator,label\n{rows}")
    output = succeed(
        installed / "labelfuse", "evaluate", "both.csv", "--gold", "both.csv", cwd=tmp_path
    )
    assert output.splitlines()[3].split()[:2] == ["auto", "100.0%"]
    assert "superla was skipped: training superla needs torch" in output


def test_bert_without_its_extra_says_what_to_install(installed, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "LABELFUSE", [installed / "labelfuse"])
    with servers.embedded(tmp_path) as deployment:
        project = ProjectClient.create(deployment.client())
        load_texts(project, 10)
        job = project.finished(project.post("jobs", kind="bert")["id"])
    assert 'pip install ".[bert]"' in job["error"]


def test_superla_without_its_extra_says_what_to_install(installed, tmp_path):
    rows = "".join(f"{n},a,{n % 2}\n" for n in range(40))
    (tmp_path / "both.csv").write_text(f"task,annotator,label\n{rows}")
    command = "aggregate both.csv --gold both.csv --method superla"
    status, output = run(installed / "labelfuse", *command.split(), cwd=tmp_path)
    assert status == 1
    assert 'pip install ".[train]"' in output
