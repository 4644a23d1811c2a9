"""The package as users install it: with no extras, and run away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from harness import servers
from harness.project import ProjectClient
from harness.servers import clean_environment
from tests.support.texts import load_texts

ROOT = Path(__file__).parents[2]

BLOCK = re.compile(r"^ *```(sh|python)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
"""A block marked `sh manual` installs, deploys or takes long, and is left out."""

pytestmark = pytest.mark.slow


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
    succeed(sys.executable, "-m", "build", "--installer=uv", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The `bin` folder of a new environment that holds only the wheel and what it requires."""
    folder = tmp_path_factory.mktemp("venv")
    succeed(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder)
    succeed(sys.executable, "-m", "uv", "pip", "install", "--python", folder, wheel, cwd=folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def service(installed, tmp_path_factory):
    folder, command = tmp_path_factory.mktemp("service"), [installed / "labelfuse"]
    with servers.embedded(folder, command=command, auto_retrain="false") as running:
        yield running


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
    steps = [line.split()[-1] for line in output.splitlines() if " say" in line]
    assert (steps[0], steps[-1]) == ("needs_annotations", "done")


def test_auto_trains_on_plenty_of_gold_without_torch(installed, tmp_path):
    rows = "".join(f"{n},a,{n % 2}\n" for n in range(300))
    (tmp_path / "both.csv").write_text(f"task,annotator,label\n{rows}")
    output = succeed(
        installed / "labelfuse", "evaluate", "both.csv", "--gold", "both.csv", cwd=tmp_path
    )
    assert output.splitlines()[3].split()[:2] == ["auto", "100.0%"]
    assert "superla was skipped: training superla needs torch" in output


def test_bert_without_its_extra_says_what_to_install(service):
    project = ProjectClient.create(service.client())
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


def test_the_docs_examples(installed, service, tmp_path, monkeypatch):
    """Page after page, as one reader would go through them."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(installed), prepend=os.pathsep)
    monkeypatch.setenv("LABELFUSE_URL", service.urls[0])
    monkeypatch.setenv("LABELFUSE_API_KEY", service.admin_key)
    ran = 0
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        names = {}
        for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
            code, ran = code.replace("http://127.0.0.1:8000", service.urls[0]), ran + 1
            if language == "python":
                exec(compile(code, page.name, "exec"), names)
                continue
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", code], capture_output=True, text=True
            )
            assert done.returncode == 0, (page.name, done.stderr)
            assert '"about:blank"' not in done.stdout, (page.name, done.stdout)
    assert ran >= 12
