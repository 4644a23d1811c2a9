"""A cached label is only ever what the model would give at that moment."""

import random
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from harness.kinds import SETTINGS, crowd
from harness.project import ProjectClient
from labelfuse.engine.labels import cache
from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.progress import status_updater
from labelfuse.engine.progress.status_updater import StatusUpdater
from labelfuse.runtime.tables import cached_labels
from tests.support.crowds import load_mixed_crowd, post
from tests.support.in_process import in_process
from tests.support.storage import count_everything

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def api(request, tmp_path_factory, postgres):
    """It has no updater, so a test decides how far the background work has got."""
    url = postgres.new_database() if request.param == "postgres" else None
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            idle = SimpleNamespace(threads=[])
            patch.setattr("labelfuse.api.backend.Updater", lambda *_, **__: idle)
            folder = tmp_path_factory.mktemp("data")
            running = stack.enter_context(in_process(folder, database_url=url))
        yield running


@pytest.fixture(autouse=True)
def _sweeps_are_due_at_once(monkeypatch):
    for name in ("LEAST_SWEEP_GAP_SECONDS", "SWEEP_GAP_SECONDS_PER_TASK"):
        monkeypatch.setattr(status_updater, name, 0)


@pytest.fixture
def worked_out(monkeypatch):
    """The tasks that the model has been asked about."""
    names, labels = set(), LabelledTasks.labels

    def noting(self):
        names.update(self.dataset.tasks)
        return labels(self)

    monkeypatch.setattr(LabelledTasks, "labels", noting)
    return names


def background_work(api):
    """Its steps, in the order in which a change passes them."""
    statuses = StatusUpdater(api.backend.database, api.backend.labels)
    sweep = statuses.large_backlogs_and_sweeps
    return [lambda: count_everything(api.backend.database), statuses.small_backlogs, sweep, sweep]


def settle(api):
    for step in background_work(api):
        step()


def cached_replies(api, project):
    mine = cached_labels.c.project_id == api.backend.projects.read(project.name).id
    with api.backend.database.read() as connection:
        return connection.execute(select(cached_labels.c.reply).where(mine)).scalars().all()


def assert_reads_are_fresh(api, project):
    read = project.all_pages("labels")
    stored = api.backend.projects.read(project.name)
    fresh = api.backend.labels.labelled(stored, "auto", [one["task"] for one in read]).labels()
    for one, expected in zip(read, fresh.values(), strict=True):
        numbers = {name: pytest.approx(expected[name]) for name in ("confidence", "probabilities")}
        assert one == expected | numbers


def test_no_change_and_no_lag_of_the_updater_lets_an_old_label_through(api, worked_out):
    project, chance = ProjectClient.create(api.client()), random.Random(0)
    tasks = [*load_mixed_crowd(project, n_tasks=80, n_gold=60), *(f"new{n}" for n in range(5))]
    settle(api)
    project.train("auto")

    def answer():
        who, label = chance.choice(["a0", "a5", "newcomer", "stranger"]), chance.choice("xyz")
        post(project, " ".join(f"{task}:{who}={label}" for task in chance.sample(tasks, 4)))

    def on_a_task(route, field, **more):
        return lambda: project.send(route, **{field: [{"task": chance.choice(tasks), **more}]})

    changes = [
        *[answer] * 5,
        on_a_task("annotations/retract", "annotations", annotator="newcomer"),
        on_a_task("gold", "gold", label="x"),
        on_a_task("tasks/delete", "tasks"),
        lambda: project.change(target_confidence=chance.uniform(0.6, 0.99)),
    ]
    for _ in range(40):
        chance.choice(changes)()
        for step in background_work(api)[: chance.randint(0, 6)]:
            step()
        assert_reads_are_fresh(api, project)

    settle(api)
    worked_out.clear()
    named = [one["task"] for one in project.all_pages("labels")][:3]
    assert [one["task"] for one in project.get("labels", task=named[::-1])["labels"]] == named[::-1]
    assert worked_out == set()
    post(project, f"{named[0]}:latecomer=x")
    project.get("labels", task=named)
    assert worked_out == {named[0]}


@pytest.mark.parametrize("kind", SETTINGS)
def test_cached_and_changed_tasks_are_read_together(kind, api, worked_out):
    project = ProjectClient.create(api.client(), **SETTINGS[kind])
    *earlier, last = crowd(kind, tasks=20).annotations
    project.post_all("annotations", earlier)
    settle(api)
    project.post_all("annotations", [last])
    worked_out.clear()
    project.get("labels")
    assert worked_out == {last["task"]}
    assert_reads_are_fresh(api, project)


def test_a_project_that_outgrows_the_cache_leaves_it(api, monkeypatch):
    project = ProjectClient.create(api.client(), **SETTINGS["rating"])
    project.post_all("annotations", crowd("rating", tasks=20).annotations)
    settle(api)
    assert len(cached_replies(api, project)) == 20
    monkeypatch.setattr(cache, "MOST_BYTES", 1_000)
    project.change(target_confidence=0.8)
    settle(api)
    assert cached_replies(api, project) == []


def test_spans_are_worked_out_again_for_a_new_text(api, worked_out):
    project = ProjectClient.create(api.client(), ["city"], kind="spans")
    span = {"start": 0, "end": 4, "class": "city"}
    project.post("tasks", tasks=[{"task": "t", "text": "Oslo is cold"}])
    project.post("annotations", annotations=[{"task": "t", "annotator": "a", "label": [span]}])
    settle(api)
    worked_out.clear()
    assert (project.label("t")["label"][0]["end"], worked_out) == (4, set())
    project.post("tasks", tasks=[{"task": "t", "text": "Rio is warm"}])
    project.label("t")
    assert worked_out == {"t"}


def test_the_words_of_an_erased_annotator_leave_the_cache(api):
    project = ProjectClient.create(api.client(), [], kind="transcript")
    project.post("annotations", annotations=[{"task": "t", "annotator": "a", "label": "xylophone"}])
    settle(api)
    assert "xylophone" in "".join(cached_replies(api, project))
    project.post("annotators/erase", annotator="a")
    settle(api)
    assert "xylophone" not in "".join(cached_replies(api, project))
