import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.api.backend import Backend
from labelfuse.engine.annotations.commit import Post, commit
from labelfuse.engine.progress.status_updater import StatusUpdater
from labelfuse.features.assignment import search
from labelfuse.projects.questions import Questions
from labelfuse.runtime import schema
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from labelfuse_models.kinds.stored import Answer
from tests.support.crowds import rows, with_tasks
from tests.support.storage import new_project, update_statistics


def ask(project, annotator, count=1, **more):
    return [
        one["task"]
        for one in project.post("next-tasks", annotator=annotator, count=count, **more)["tasks"]
    ]


@pytest.mark.thorough
def test_the_least_sure_come_first_and_never_ones_own_or_a_finished_one(http):
    project = with_tasks(http, 1, target_confidence=0.95, max_annotations=4)
    given = "lean:a=x,b=x split:c=x,d=y own:me=x spent:a=x,b=x,c=y,d=y withdrawn:me=x"
    project.post("annotations", annotations=rows(given))
    project.post("annotations/retract", annotations=[{"task": "withdrawn", "annotator": "me"}])
    project.settled()
    assert ask(project, "me", 10) == ["t0", "split", "lean"]


@pytest.mark.thorough
def test_a_lease_holds_until_it_is_answered_skipped_or_over(http):
    project = with_tasks(http, 1)
    assert ask(project, "a") == ask(project, "a") == ["t0"]
    assert ask(project, "b") == []
    project.post("annotations", annotations=rows("t0:a=x"))
    assert (ask(project, "a"), ask(project, "b")) == ([], ["t0"])
    project.change(lease_seconds=1)
    assert (ask(project, "b", skip=["t0"]), ask(project, "c")) == ([], ["t0"])
    assert wait_until(lambda: ask(project, "b") + ask(project, "d")) == ["t0"]
    project.post("gold", gold=[{"task": "t0", "label": "x"}])
    assert ask(project, "d") == ask(project, "e") == []


@pytest.mark.thorough
def test_concurrent_callers_do_not_swamp_a_task(deployment):
    project = with_tasks(deployment.client(), 30, min_annotations=2)
    replicas = [project, ProjectClient(deployment.client(replica=-1), project.name)]
    with ThreadPoolExecutor(12) as pool:
        offers = list(pool.map(lambda n: ask(replicas[n % 2], f"a{n}", 3), range(24)))
    assert Counter(task for offer in offers for task in offer) == {f"t{n}": 2 for n in range(30)}


@pytest.mark.thorough
def test_gold_is_mixed_in_at_its_rate_and_looks_like_the_rest(http):
    project = with_tasks(http, 700, gold_rate=0.25)
    gold = {f"t{n}" for n in range(200)}
    project.post("gold", gold=[{"task": task, "label": "x"} for task in gold])
    project.post(
        "annotations",
        annotations=[{"task": f"t{n}", "annotator": "a0", "label": "x"} for n in range(150)],
    )
    project.settled()
    offers = [project.post("next-tasks", annotator=f"a{n}", count=100)["tasks"] for n in range(4)]
    handed = [one for offer in offers for one in offer]
    assert len(handed) == 400
    assert 55 < sum(one["task"] in gold for one in handed) < 145  # five standard errors
    assert all(one.keys() == {"task", "text", "expires_at"} and one["text"] for one in handed)
    assert all(int(one["task"][1:]) >= 150 for one in offers[0])
    places = [at for offer in offers for at, one in enumerate(offer) if one["task"] in gold]
    assert min(places) < 20 < 80 < max(places)


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request, tmp_path, postgres):
    """The services, with none of their threads running."""
    url = postgres.new_database() if request.param == "postgres" else None
    settings = Settings(data_dir=tmp_path, database_url=url)
    schema.migrate(Database(settings))
    backend = Backend(settings)
    yield backend
    backend.assignment.close()
    backend.database.close()


@pytest.mark.parametrize("sample", [0, 1_000])
def test_someone_who_has_answered_nearly_all_still_gets_the_rest(backend, monkeypatch, sample):
    monkeypatch.setattr(search, "SAMPLE", sample)
    monkeypatch.setattr(search, "PAGE", 5)
    monkeypatch.setattr(search, "MOST_OPEN_ROWS", 30)
    project = new_project(backend.database)
    left = {f"t{n}" for n in range(0, 300, 60)}
    with backend.database.write() as connection:
        slots = [(f"t{n}", "other" if f"t{n}" in left else "me") for n in range(300)]
        commit(connection, [Post(project.id, [(slot, Answer(0)) for slot in slots])])
    update_statistics(backend.database)
    StatusUpdater(backend.database, backend.labels).large_backlogs_and_sweeps()

    async def work():
        done, idle_calls = [], 0
        while True:
            offer = await backend.assignment.next_tasks(Questions([project]), "me", 1, done)
            done += [one["task"] for one in offer.tasks]
            if not offer.tasks and not offer.more:
                return done, idle_calls
            idle_calls += not offer.tasks and len(done) < len(left)

    done, idle_calls = asyncio.run(work())
    assert sorted(done) == sorted(left)
    assert idle_calls == 0 if sample else 0 < idle_calls < 12
