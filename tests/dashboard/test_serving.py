"""The dashboard's files, their content security policy, and the setting that widens it."""

from importlib.resources import files
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from labelfuse.api import dashboard
from labelfuse.errors import LabelfuseError
from labelfuse.settings import read_settings
from labelfuse_models.kinds.registry import KINDS


def served(*media_hosts):
    app = FastAPI()
    dashboard.install(app, media_hosts=media_hosts)
    return TestClient(app)


def policy(reply):
    rules = map(str.split, reply.headers["Content-Security-Policy"].split(";"))
    return {name: sources for name, *sources in rules}


@pytest.mark.thorough
def test_every_file_is_served_with_its_type_and_allows_no_other_host():
    types = {".js": "javascript", ".css": "css", ".html": "html", ".svg": "svg"}
    root, http = Path(str(files("labelfuse") / "dashboard")), served()
    paths = [one.relative_to(root) for one in root.rglob("*.*")]
    assert {one.parts[0] for one in paths} > {"core", "parts", "styles", "views"}
    paths += [Path("kinds", name, "view.js") for name in KINDS]
    for path in [*paths, Path("settings.js"), Path("kinds/views.css")]:
        reply = http.get(f"/dashboard/{path.as_posix()}")
        assert types[path.suffix] in reply.headers["Content-Type"], path
        sources = {source for allowed in policy(reply).values() for source in allowed}
        assert sources == {"'self'", "'none'", "'script'"}


@pytest.mark.parametrize("path", ["boxes/kind.py", "boxes/%2e%2e/%2e%2e/__init__.py", "boxes/"])
def test_of_a_kinds_folder_only_the_scripts_are_served(path):
    assert served().get(f"/dashboard/kinds/{path}").status_code == 404


def test_listed_hosts_may_give_images_and_audio_and_nothing_else():
    usual, wider = (policy(one.get("/dashboard/")) for one in (served(), served("a.test", "b:81")))
    hosts = ["http://a.test:*", "https://a.test:*", "http://b:81", "https://b:81"]
    assert wider == usual | {"img-src": ["'self'", *hosts], "media-src": hosts}


def test_the_hosts_are_read_from_the_environment_and_passed_on(monkeypatch):
    monkeypatch.setenv("LABELFUSE_MEDIA_HOSTS", " a.test, 127.0.0.1:9000 ,")
    assert read_settings().media_hosts == ("a.test", "127.0.0.1:9000")
    assert read_settings().as_environment()["LABELFUSE_MEDIA_HOSTS"] == "a.test,127.0.0.1:9000"


@pytest.mark.parametrize(
    "entry", ["https://a.test", "a.test/x", "*.test", "a; script-src b", "[::1]", "é.test", "a:0"]
)
def test_an_entry_that_a_policy_cannot_name_is_refused(monkeypatch, entry):
    monkeypatch.setenv("LABELFUSE_MEDIA_HOSTS", f"a.test,{entry}")
    with pytest.raises(LabelfuseError, match="LABELFUSE_MEDIA_HOSTS: entry 2 must be a host"):
        read_settings()
