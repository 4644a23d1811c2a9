import re

import pytest

from tests.support.crowds import rows


@pytest.mark.thorough
def test_every_route_refuses_a_parameter_that_it_does_not_take(project):
    paths = project.http.get("/openapi.json").json()["paths"]
    operations = [
        (path, *one) for path in paths if path[:3] == "/v1" for one in paths[path].items()
    ]
    assert len(operations) > 40
    for template, verb, operation in operations:
        path = re.sub(r"{.*?}", "1", template.replace("/v1/projects/{name}", project.path))
        reply = project.http.request(verb, path, params={"staus": "done"}, json={})
        assert reply.status_code == 422, (verb, template)
        assert reply.json()["errors"][0]["field"] == "staus"
        taken = [one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"]
        listed = reply.json()["detail"].partition("which takes ")[2]
        assert sorted(listed.split(", ")) == (sorted(map(repr, taken)) or ["none"])


def test_the_shortcuts_refuse_too_and_store_nothing(project):
    project.post("annotations", annotations=rows("t:a=x"))
    assert project.label("t")["annotations"] == 1
    assert project.send("annotations?dry_run=1", annotations=rows("t:b=x")).status_code == 422
    for query in ("task=t&metod=soft", "task=t&method=soft&method=auto"):
        assert project.http.get(f"{project.path}/labels?{query}").status_code == 422
    assert project.label("t")["annotations"] == 1


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("route", "status"),
    [
        ("export/annotators?status=done", 422),
        ("export/labels?status=finished", 422),
        ("export/labels?status=done&status=needs_expert", 422),
        ("export/labels?Format=csv", 422),
        ("export/labels?=csv", 422),
        ("labels?t=t", 422),
        ("labels?limit=1&limit=2", 422),
        ("labels?limit=1&limit=1", 200),
        ("tasks?task=t&task=u", 200),
        ("progress?_=17&utm_source=mail&cb=0.3&t=1767225600&nocache&", 200),
    ],
)
def test_what_is_refused_and_what_is_let_through(project, route, status):
    project.post("annotations?_=1", annotations=rows("t:a=x u:a=y"))
    assert project.http.get(f"{project.path}/{route}").status_code == status


def test_a_refusal_does_not_show_whether_a_project_exists(deployment, project, http):
    other = type(project).create(http)
    other.post("annotations", annotations=rows("t:a=x"))
    stranger = deployment.client(key=project.post("keys", scopes=["read", "write"])["key"])
    for verb, route in (("GET", "labels?task=t&x=1"), ("POST", "annotations?x=1")):
        there, absent = (
            stranger.request(verb, f"{path}/{route}", json={"annotations": rows("t:a=x")})
            for path in (other.path, "/v1/projects/absent")
        )
        assert (there.status_code, there.text) == (absent.status_code, absent.text)
