"""Work on many tasks reads a chunk at a time, and comes out as if it had read them at once."""

import json

import pytest

from harness.project import ProjectClient
from labelfuse.engine.annotations import service as annotations
from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks import states as task_states
from labelfuse.engine.tasks import store as tasks
from tests.support.in_process import in_process

TASKS = [f"t{n:02}" for n in range(30)]
MOST_VOTES = 25
ANSWERS = [
    {"task": task, "annotator": f"a{who}", "label": "xxyz"[n * who % 4]}
    | ({"probabilities": dict.fromkeys("xyz", 1 / 3)} if who == 3 else {})
    for n, task in enumerate(TASKS)
    for who in range(1 + n % 10)
]


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request, tmp_path_factory):
    """The API on each database, in this process so that the size of a chunk can be set."""
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    with in_process(tmp_path_factory.mktemp("chunks"), database_url=url or None) as deployment:
        yield deployment


@pytest.fixture
def project(database):
    return ProjectClient.create(database.client())


def shrink(monkeypatch):
    """Return a list that gets the most annotations of each read from now on."""
    monkeypatch.setattr(chunking, "CHUNK_BYTES", MOST_VOTES * chunking.LABELLING.annotation)
    monkeypatch.setattr(chunking, "COUNTING", chunking.LABELLING)
    monkeypatch.setattr(annotations, "CELLS_AT_ONCE", 12)
    sizes, read, answers = [], task_states._read, tasks.annotations_of

    def states(*arguments, **options):
        found = read(*arguments, **options)
        sizes.append(sum(len(one.votes) for one in found.values()))
        return found

    def annotations_of(*arguments):
        sizes.append(len(found := answers(*arguments)))
        return found

    monkeypatch.setattr(task_states, "_read", states)
    monkeypatch.setattr(tasks, "annotations_of", annotations_of)
    return sizes


def rounded_lines(reply):
    lines = reply.text.splitlines()
    return [json.loads(one, parse_float=lambda text: round(float(text), 9)) for one in lines]


def fill(project):
    project.post("annotations", annotations=ANSWERS)
    project.post("tasks", tasks=[{"task": task, "text": "猫" * 200 + task} for task in TASKS])
    project.post("gold", gold=[{"task": t, "label": "x", "picked": "random"} for t in TASKS[:4]])
    project.caught_up()
    project.change(target_confidence=0.8)  # every status is worked out again, from the last counts
    return project.settled()


@pytest.mark.thorough
def test_every_reply_is_the_same(project, monkeypatch):
    fill(project)
    project.post("gold/suggestions", count=20, random_share=1)
    check = project.post("spot-checks", size=30)["id"]
    shuffled = "&".join(f"task={task}" for task in [*TASKS[::-1], TASKS[9]])
    routes = ["labels", "labels?limit=17", f"labels?{shuffled}", "labels?status=needs_annotations"]
    routes += ["tasks", "tasks?limit=17", f"tasks?{shuffled}", f"tasks?{shuffled}&task=absent"]
    routes += ["tasks?status=done", "history?annotator=a3", "history?annotator=a3&limit=9"]
    routes += ["gold/suggestions", f"spot-checks/{check}/tasks", "disputes"]
    routes += [f"export/{one}" for one in ("labels", "soft-labels", "tasks", "annotations")]
    routes += ["export/gold?status=done"]

    def replies(release):
        project.post("releases", name=release)
        found = {route: project.http.get(f"{project.path}/{route}") for route in routes}
        found["release"] = project.http.get(f"{project.path}/releases/{release}/labels")
        assert [reply.status_code for reply in found.values() if reply.is_error] == [404]
        return {route: rounded_lines(reply) for route, reply in found.items()}

    whole, sizes = replies("whole"), shrink(monkeypatch)
    assert replies("in-chunks") == whole
    assert 0 < max(sizes) <= MOST_VOTES


@pytest.mark.thorough
def test_statistics_and_statuses_are_the_same(database, project, monkeypatch):
    def kept(one):
        progress = fill(one)
        done = [label["task"] for label in one.all_pages("labels", status="done")]
        return one.annotators(), done, progress["tasks"], progress["statuses"]

    whole, sizes = kept(project), shrink(monkeypatch)
    assert kept(ProjectClient.create(database.client())) == whole
    assert 0 < max(sizes) <= MOST_VOTES


def test_chunks_keep_the_order_and_hold_a_task_that_is_too_large_alone(
    database, project, monkeypatch
):
    fill(project)
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 6)
    number = project.http.get(project.path).json()["id"]
    asked = {number: ["t00", "t01", "t02", "t09", "absent", "t02", "t02", "t00"], number + 99: []}
    with database.backend.database.read() as connection:
        assert chunking.split(connection, asked, chunking.Footprint(annotation=1)) == [
            {number: ["t00", "t01", "t02"]},
            {number: ["t09"]},
            {number: ["absent", "t02", "t02"]},
            {number: ["t00"], number + 99: []},
        ]
