"""The files in deploy/, as far as they can be checked with no container engine."""

import configparser
import json
import re
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import typer
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from labelfuse.cli.main import app
from labelfuse.settings import Settings

ROOT = Path(__file__).parents[2]
KUBERNETES = ROOT / "deploy" / "kubernetes"
KUSTOMIZATION = yaml.safe_load((KUBERNETES / "kustomization.yaml").read_text())
OBJECTS = [
    one
    for name in KUSTOMIZATION["resources"]
    for one in yaml.safe_load_all((KUBERNETES / name).read_text())
]
COMPOSE = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text())
DOCKERFILE = (ROOT / "Dockerfile").read_text()
CONTAINERS = {
    one["metadata"]["name"]: one["spec"]["template"]["spec"]["containers"][0]
    for one in OBJECTS
    if "template" in one["spec"]
}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("one", OBJECTS, ids=lambda one: f"{one['kind']}-{one['metadata']['name']}")
def test_kubernetes_objects_fit_their_schemas(one):
    kubernetes_validate.validate(one, "1.33", strict=True)


@pytest.mark.thorough
def test_every_command_is_one_that_labelfuse_takes():
    pods = [one["spec"]["template"]["spec"] for one in OBJECTS if "template" in one["spec"]]
    commands = [c["args"] for pod in pods for c in pod["containers"] if "labelfuse" in c["image"]]
    commands += [one["command"] for one in COMPOSE["services"].values() if "build" in one]
    commands += map(json.loads, re.findall(r"^CMD (.*)", DOCKERFILE, re.MULTILINE))
    assert len(commands) == 14
    for name, *arguments in commands:
        defaults = [re.sub(r"\$\{\w+:-(.*)\}", r"\1", one) for one in arguments]
        typer.main.get_command(app).commands[name].make_context(name, defaults)


def test_settings_extras_targets_and_tags_exist():
    text = DOCKERFILE + "".join(file.read_text() for file in (ROOT / "deploy").rglob("*.yaml"))
    assert {one.lower() for one in re.findall(r"LABELFUSE_(\w+)", text)} <= set(
        Settings.model_fields
    )
    extras = {one for group in re.findall(r"/src\[(.*)\]", DOCKERFILE) for one in group.split(",")}
    assert extras == {"bert", "s3", "cuda"} <= set(PROJECT["optional-dependencies"])
    stages = dict(re.findall(r"FROM base AS (\S+)\n((?:.+\n)+)", DOCKERFILE))
    assert all("USER 10001" in stage for stage in stages.values())
    assert {one["build"]["target"] for one in COMPOSE["services"].values() if "build" in one} < set(
        stages
    )
    for image in KUSTOMIZATION["images"]:
        assert image["name"].removeprefix("labelfuse-") in stages
        assert image["newTag"] == PROJECT["version"]


def test_the_cuda_images_look_where_gke_mounts_the_driver():
    stages = re.findall(r"FROM base AS \S+-cuda\n((?:.+\n)+)", DOCKERFILE)
    assert ["LD_LIBRARY_PATH=/usr/local/nvidia/lib64" in one for one in stages] == [True, True]


def test_an_updater_runs_where_the_api_leaves_that_work():
    services = COMPOSE["services"]
    assert services["api"]["environment"]["LABELFUSE_UPDATER"] == "false"
    assert {"name": "LABELFUSE_UPDATER", "value": "false"} in CONTAINERS["api"]["env"]
    assert services["updater"]["command"] == CONTAINERS["updater"]["args"] == ["updater"]
    assert services["updater"]["volumes"] == services["api"]["volumes"]  # it runs classifiers


@pytest.mark.parametrize("service", ["api", "updater", "worker", "gpu-worker"])
def test_compose_passes_on_every_setting_that_the_images_do_not_decide(service):
    decided = {"data_dir", "device", "updater", "admin_key"}
    wanted = {f"LABELFUSE_{name.upper()}" for name in Settings.model_fields.keys() - decided}
    assert wanted - set(COMPOSE["services"][service]["environment"]) == set()


def test_postgres_has_shared_memory_and_room_for_all_of_pgbouncers_sessions():
    postgres, ini = COMPOSE["services"]["postgres"], configparser.ConfigParser()
    assert postgres["shm_size"] == "1gb"
    assert "/dev/shm" in [one["mountPath"] for one in CONTAINERS["postgres"]["volumeMounts"]]
    ini.read(ROOT / "deploy" / "pgbouncer.ini")
    most = int(re.search(r"max_connections=(\d+)", " ".join(postgres["command"]))[1])
    assert ini["pgbouncer"]["pool_mode"] == "session"
    assert ini["pgbouncer"].getint("default_pool_size") < most


def test_the_lock_file_meets_every_requirement_of_the_images():
    assert "PIP_CONSTRAINT=/src/requirements.lock" in DOCKERFILE
    assert "!deploy/requirements.lock" in (ROOT / ".dockerignore").read_text()
    text = (ROOT / "deploy" / "requirements.lock").read_text()
    locked = dict(re.findall(r"^(\S+)==(\S+)$", text, re.MULTILINE))
    extras = (PROJECT["optional-dependencies"][one] for one in ("train", "bert", "s3", "cuda"))
    image = {"sys_platform": "linux", "platform_machine": "x86_64"}
    for one in map(Requirement, sum(extras, PROJECT["dependencies"])):
        if one.name != "labelfuse" and (one.marker is None or one.marker.evaluate(image)):
            version = locked.get(canonicalize_name(one.name))
            assert version, f"{one.name} is not locked; run deploy/lock"
            assert version in one.specifier, f"{one} is locked at {version}; run deploy/lock"
