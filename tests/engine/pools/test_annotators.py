"""The report, exclusion and erasure across a pool, and what a project's key may know."""

import secrets

import pytest

from harness.project import ProjectClient
from labelfuse.features.pools import service as pool_service
from tests.support.crowds import rows
from tests.support.pools import ON_SQLITE_ALONE

VOTES = "t:a=x,{0}=y u:a=x,b=x,{0}=x"


def with_votes(pool, who="bad", /, **settings):
    project = pool.project(**settings)
    project.post("annotations", annotations=rows(VOTES.format(who)))
    return project


def with_ratings(pool, who="bad"):
    project = pool.project(classes="", kind="rating", scale=[1, 5])
    given = [{"task": "t", "annotator": one, "label": n} for one, n in (("a", 1), (who, 5))]
    project.post("annotations", annotations=given)
    return project


def votes_on_t(*projects):
    return [one.label("t")["annotations"] for one in projects]


def test_one_report_covers_every_kind_of_project(pool):
    votes, ratings, _elsewhere = with_votes(pool), with_ratings(pool), with_votes(pool, pool=None)
    votes.post("gold", gold=[{"task": t, "label": "x", "picked": "random"} for t in "tu"])
    pool.project()
    for project in (ratings, votes):
        project.caught_up()
    standing = votes.get("report/annotators", annotator="bad")["reports"][0]["standing"]
    report = pool.http.get(f"{pool.path}/report", params={"annotator": "bad"}).json()
    rows_of = {one["project"]: one for one in report["projects"]}
    assert rows_of.keys() == {votes.name, ratings.name}
    assert (rows_of[votes.name]["standing"], rows_of[ratings.name]["kind"]) == (standing, "rating")
    totals = [report[name] for name in ("annotations", "gold_accuracy", "agreement")]
    assert totals == [3, 1 / 2, 2 / 4]
    for path in (f"{pool.path}/report?annotator=nobody", "/v1/pools/absent"):
        assert pool.http.get(path).status_code == 404


@pytest.mark.thorough
def test_an_exclusion_covers_the_pool_and_those_that_join_it(pool):
    votes, ratings, outside = with_votes(pool), with_ratings(pool), with_votes(pool, pool=None)
    assert pool.post("exclude", annotator="bad", reason="why") == {"projects": 2, "tasks": 3}
    later = with_votes(pool)
    assert votes_on_t(votes, ratings, later, outside) == [1, 1, 1, 2]
    assert pool.project().send("next-tasks", annotator="bad").status_code == 409
    assert "bad" in outside.annotators()
    outside.change(pool=pool.name)
    assert "bad" not in outside.annotators() | votes.annotators()
    assert outside.send("annotators/include", annotator="bad").status_code == 409
    outside.change(pool=None)
    assert "bad" in outside.annotators()

    votes.post("annotators/exclude", annotator="bad")
    assert pool.post("include", annotator="bad") == {"projects": 3, "tasks": 5}
    assert votes_on_t(votes, ratings, later) == [1, 2, 2]
    entries = pool.http.get("/v1/audit").json()["entries"]
    assert [(one["action"], one["details"]) for one in entries if one["pool"] == pool.name] == [
        ("annotator.include", {"reason": None}),
        ("annotator.exclude", {"reason": "why"}),
    ]


@pytest.mark.thorough
def test_an_erasure_covers_the_pool_and_those_that_join_it(pool, monkeypatch):
    monkeypatch.setattr(pool_service, "PROJECTS_AT_ONCE", 2)
    who = secrets.token_hex(8)
    votes, ratings, judged = with_votes(pool, who), with_ratings(pool, who), with_votes(pool)
    judged.post("gold", gold=[{"task": "t", "label": "x", "by": who}])
    later = with_votes(pool, who, pool=None)
    pool.train(votes)
    pool.post("exclude", annotator=who, reason=who)
    assert {"pool_models", "pools", "tasks", "audit_log"} <= pool.tables_holding(who)

    erased = pool.post("erase", annotator=who)
    assert (erased["projects"], erased["tasks"]) == (2, 3)
    later.change(pool=pool.name)
    pool.run_jobs()
    assert erased["jobs"]
    for job in erased["jobs"]:
        assert ProjectClient(pool.http, job["project"]).get(f"jobs/{job['id']}")["finished_at"]
    for project in (votes, ratings, later):
        project.settled()
    assert pool.tables_holding(who) == set()

    returned = with_votes(pool, who, pool=None)
    returned.change(pool=pool.name)
    assert votes_on_t(returned, later) == [2, 1]


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_an_erasure_in_one_project_reaches_the_model_of_the_pool(pool):
    who = secrets.token_hex(8)
    _first, second = with_votes(pool), with_votes(pool, who)
    pool.train(second, "pool")
    assert "pool_models" in pool.tables_holding(who)
    (job,) = second.post("annotators/erase", annotator=who)["jobs"]
    pool.run_jobs()
    assert second.get(f"jobs/{job}")["status"] == "succeeded"
    assert "pool_models" not in pool.tables_holding(who)


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_a_project_key_cannot_choose_its_pool_or_learn_of_its_pool(pool):
    member, mine = with_votes(pool, "secret-person"), with_votes(pool)
    pool.post("exclude", annotator="secret-person")
    pool.post("exclude", annotator="bad", reason=f"spam in {member.name}")
    pool.train(mine)
    http = pool.service.client(key=mine.post("keys", scopes=["admin"])["key"])
    for change in ({"pool": "another"}, {"pool": None, "gold_rate": 0.5}):
        assert http.patch(mine.path, json=change).status_code == 403
    assert (http.get(mine.path).json()["gold_rate"], http.get(pool.path).status_code) == (0.1, 403)
    routes = ["", "/labels", "/annotators", "/models", "/jobs", "/audit", "/report/annotators"]
    said = "".join(http.get(mine.path + one).raise_for_status().text for one in routes)
    assert ("bad" in said, member.name in said, "secret-person" in said) == (True, False, False)
    release = http.post(f"{mine.path}/releases", json={"name": "r"}).json()
    assert release["settings"]["excluded_annotators"] == 1
    guess = http.post(f"{mine.path}/annotators/include", json={"annotator": "secret-person"})
    assert guess.json() == {"tasks": 0}
