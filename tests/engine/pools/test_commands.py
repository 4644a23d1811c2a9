import secrets

from harness.project import ProjectClient
from tests.support.crowds import rows


def test_the_commands(command, embedded, monkeypatch):
    monkeypatch.setenv("LABELFUSE_URL", embedded.urls[0])
    monkeypatch.setenv("LABELFUSE_API_KEY", embedded.admin_key)
    pool, first = secrets.token_hex(6), secrets.token_hex(6)
    second = ProjectClient.create(embedded.client(), "", kind="rating", scale=[1, 5])
    second.post("annotations", annotations=[one | {"label": 2} for one in rows("t:a=2,b=2")])
    command("projects", "create", first, "x", "y", "--pool", pool)
    command("pools", "join", pool, second.name)
    assert [pool, "2", "0"] in [one.split() for one in command("pools", "list").out.splitlines()]
    assert second.name in command("pools", "report", pool, "a").out
    assert "1 tasks" in command("pools", "exclude", pool, "a").err
    assert "excluded: 'a'" in command("pools", "show", pool).out
    assert "1 tasks" in command("pools", "include", pool, "a").err
    assert "1 tasks in 1 projects" in command("pools", "erase", pool, "b", "--yes").err
    assert f"pool {pool}" in command("projects", "audit", "--limit", 1).out
    command("pools", "leave", second.name)
    assert "has no annotator 'a'" in command("pools", "report", pool, "a")
