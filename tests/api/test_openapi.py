"""Schemathesis against our own OpenAPI document, on a project that has data."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import servers
from harness.project import ProjectClient
from tests.support import crowds

CHECKS = "not_a_server_error,status_code_conformance,"
CHECKS += "content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize("phase", ["fuzzing", pytest.param("coverage", marks=pytest.mark.long)])
def test_no_generated_request_gets_a_500_or_an_undocumented_reply(tmp_path, postgres, phase):
    with servers.production(tmp_path, postgres, replicas=1, workers=0) as deployment:
        project = ProjectClient.create(deployment.client(), ["0", "1", "x"])
        project.post("annotations", annotations=crowds.rows("0:0=0,1=x 1:0=1"))
        project.post("tasks", tasks=[{"task": "0", "text": "words"}])
        (tmp_path / "schemathesis.toml").write_text(
            f'[parameters]\n"path.name" = "{project.name}"\n'
        )
        options = ["--seed=1", "--max-examples=5", f"--phases={phase}", "--no-color"]
        options += [
            f"--checks={CHECKS}",
            "--suppress-health-check=all",
            "--generation-database=none",
            "--request-timeout=120",
        ]
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                "run",
                f"{deployment.urls[0]}/openapi.json",
                f"--header=Authorization: Bearer {deployment.admin_key}",
                *options,
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout[-8000:] + run.stderr
    lines = map(json.loads, deployment.log.read_text().splitlines())
    reached = [line["status"] for line in lines if line.get("project") == project.name]
    assert len(reached) > {"fuzzing": 200, "coverage": 500}[phase]
    assert {200, 201, 202, 404, 422} <= set(reached)
