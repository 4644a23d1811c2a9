"""What only a platform that misbehaves on request can show."""

import time

import pytest

from harness.servers import wait_until
from labelfuse.features.backups.service import BackupService
from labelfuse.features.connections import pulling
from labelfuse.runtime.database import SQLITE_FILE
from tests.support.in_process import in_process
from tests.support.studio_project import ANIMALS, Mirror, StudioProject, checked, view
from tests.support.studio_stand_in import Refusal

pytestmark = pytest.mark.slow

LOOPBACK = {"webhook_hosts": ("127.0.0.1",), "auto_retrain": False}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("failures"), sync_seconds=3600, **LOOPBACK) as running:
        yield running


@pytest.fixture
def http(api):
    return api.client()


@pytest.fixture
def pets(fake):
    """It refuses webhooks, as a real one does for a private address."""

    def refuse():
        raise Refusal(403)

    fake.post_webhooks = refuse
    return StudioProject(fake, view(ANIMALS))


def on_listings(change):
    return lambda verb, path, query, reply: (
        change(query, reply) if "total" in (reply or ()) else reply
    )


def fail(query, reply):
    raise Refusal(500)


def without_results(query, reply):
    for task in reply["tasks"]:
        for one in task.get("annotations", ()):
            del one["result"]
    return reply


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (fail, "answered 500"),
        (lambda query, reply: reply | {"tasks": []}, "incomplete"),
        (lambda query, reply: {"login": "please"}, "not its own"),
        (without_results, "incomplete"),
    ],
)
def test_a_failed_or_partial_pull_deletes_nothing(http, fake, pets, change, cause):
    for task in pets.add(3):
        pets.answer("Ben", task, animal="cat")
    mirror = pets.connect(http)
    before, in_step_at = mirror.votes("animal"), mirror.connection()["in_step_at"]
    pets.answer("Cy", task, animal="dog")
    fake.meddle = on_listings(change)
    failed = mirror.sync()
    assert (cause in failed["last_error"], failed["in_step_at"]) == (True, in_step_at)
    assert cause in mirror.get("progress")["warnings"][0]
    assert mirror.votes("animal") == before
    fake.reset()
    assert mirror.sync()["last_error"] is None
    assert mirror.votes("animal") == pets.votes("animal") != before


def test_a_task_that_one_answer_lacks_is_not_deleted(http, fake, pets):
    first, hidden, _ = pets.add(3)
    mirror = pets.connect(http)

    def hide(query, reply):
        others = [one for one in reply["tasks"] if one["id"] != hidden]
        return reply | {"tasks": others or reply["tasks"]} if query["fields"] != "all" else reply

    pets.call("DELETE", f"tasks/{first}/")
    fake.meddle = on_listings(hide)
    mirror.sync()
    assert mirror.votes("animal").keys() == pets.votes("animal").keys()


def test_annotations_that_were_moved_outlive_their_task(http, fake, pets):
    heir, twin = pets.add(2)
    pets.answer("Ben", twin, animal="cat")
    mirror = pets.connect(http, write_back=False)
    (moved,) = fake.tasks.pop(twin)["annotations"]
    fake.tasks[heir]["annotations"].append(moved | {"task": heir})

    def keep_counters(query, reply):
        tasks = [one | {"total_annotations": 0} for one in reply["tasks"]]
        return reply | {"total_annotations": 0, "tasks": tasks}

    fake.meddle = on_listings(keep_counters)
    mirror.sync()
    assert mirror.votes("animal") == {str(heir): {"2": "cat"}}


def test_an_annotation_that_arrives_during_a_pull_is_not_taken_for_deleted(http, fake, pets):
    (task,) = pets.add(1)
    mirror = pets.connect(http, write_back=False)
    pets.answer("Ben", task, animal="cat")

    def arrive(query, reply):
        if query["fields"] == "all":
            fake.reset()
            pets.answer("Cy", task, animal="dog")
            event = {"annotation": fake.tasks[task]["annotations"][-1], "task": fake.tasks[task]}
            event |= {"action": "ANNOTATION_CREATED", "project": fake.projects[pets.id]}
            assert mirror.post("connections/label-studio/webhook", **event)["created"] == 1
        return reply

    fake.meddle = on_listings(arrive)
    mirror.sync()
    assert mirror.votes("animal") == {str(task): {"2": "cat", "3": "dog"}}


def test_a_sync_transfers_what_has_changed_and_not_the_project(http, fake, pets, monkeypatch):
    monkeypatch.setattr(pulling, "LISTED_WHOLE", 20)
    fake.most_per_page = 70
    tasks = pets.add(600)
    for one in fake.tasks.values():
        one["updated_at"] = "2020-01-01T00:00:00.000000Z"
    mirror = pets.connect(http)
    assert "SSRF_PROTECTION_ENABLED" in mirror.connection()["warnings"][0]
    whole, fake.bytes_sent = fake.bytes_sent, 0
    mirror.sync()
    assert fake.bytes_sent < 1_500
    for task in (tasks[0], tasks[333]):
        pets.call("DELETE", f"tasks/{task}/")
    mirror.sync()
    assert fake.bytes_sent < whole / 8
    assert mirror.votes("animal") == pets.votes("animal")


def test_an_access_token_that_expires_during_a_sync_is_renewed(http, fake, pets):
    pets.add(1)

    def expire(query, reply):
        fake.access += "0"
        return reply

    fake.meddle = on_listings(expire)
    assert pets.connect(http, token=fake.personal_token).connection()["tasks"] == 1


def test_a_task_that_cannot_be_written_holds_up_no_other(http, fake, pets):
    stuck, other = pets.add(2)
    mirror, write = pets.connect(http), fake.patch_tasks

    def refuse_one(number):
        if int(number) == stuck:
            raise Refusal(400)
        write(number)

    fake.patch_tasks = refuse_one
    for task in (stuck, other):
        pets.answer("Ben", task, animal="cat")
    assert f"task {stuck} could not be written" in mirror.sync()["last_error"]
    assert pets.export()[other]["data"]["labelfuse_animal_label"] == "cat"


def test_another_project_under_the_same_number_is_not_synced(http, fake, pets):
    pets.add(1)
    mirror = pets.connect(http)
    fake.tasks.clear()
    fake.projects[pets.id]["created_at"] = "2020-01-01T00:00:00Z"
    assert "no longer the one that was connected" in mirror.sync()["last_error"]
    assert len(mirror.votes("animal")) == 1


def test_an_erased_annotator_loses_their_name_and_stays_erased(http, pets):
    (task,) = pets.add(1)
    pets.answer("Ben", task, animal="cat")
    mirror = pets.connect(http)
    mirror.post("annotators/erase", annotator="2")
    pets.answer("Cy", task, animal="dog")
    assert mirror.sync()["annotators"] == {"3": "Cy"}
    assert mirror.votes("animal") == {str(task): {"3": "dog"}}


def test_the_token_is_in_no_reply_and_no_backup(api, http, fake, pets, tmp_path):
    pets.add(1)
    mirror, token = pets.connect(http), fake.tokens["Ada"]
    BackupService([mirror.name], print).back_up(api.backend.settings, tmp_path / "backup")
    assert token.encode() not in (tmp_path / "backup" / SQLITE_FILE).read_bytes()
    fake.tokens["Ada"] = "revoked"  # the refusal quotes the token
    assert "refused the token" in mirror.sync()["last_error"]
    for route in ("", "/connections", "/audit", "/progress", "/keys"):
        assert token not in str(checked(http.get(mirror.path + route)))
    with in_process(tmp_path / "backup", **LOOPBACK) as restored:
        copy = Mirror(restored.client(), mirror.name)
        assert "connect the project again" in copy.sync()["last_error"]
        assert pets.connect(restored.client()).name == mirror.name


def test_disconnecting_needs_no_answer_from_the_platform(http, fake):
    mirror = StudioProject(fake).connect(http, service_url=fake.url)
    fake.tokens["Ada"] = "revoked"
    assert "by hand" in checked(http.delete(f"{mirror.path}/connections"))["warnings"][-1]
    assert mirror.get("connections") == {"connections": []}


def test_replicas_reconcile_by_themselves_and_one_at_a_time(postgres, fake, pets, tmp_path):
    settings = {"database_url": postgres.new_database(), "sync_seconds": 1, **LOOPBACK}
    with in_process(tmp_path, **settings) as one, in_process(tmp_path, **settings) as other:
        kept, deleted = pets.add(2)
        mirror, began = pets.connect(one.client()), []
        elsewhere = Mirror(other.client(), mirror.name)

        def outlast_the_interval(verb, path, query, reply):
            if verb == "GET" and path == f"/api/{pets.path}":
                began.append(path)
                if len(began) == 1:
                    elsewhere.post("connections/sync")
                    time.sleep(1.3)  # in which every replica looks for what is due
                    began.append("alone" if len(began) == 1 else "overlapped")
            return reply

        fake.meddle = outlast_the_interval
        wait_until(lambda: len(began) > 2)
        assert began[1] == "alone"
        pets.answer("Ben", kept, animal="dog")
        pets.call("DELETE", f"tasks/{deleted}/")
        wait_until(lambda: elsewhere.votes("animal") == {str(kept): {"2": "dog"}})
        wait_until(lambda: pets.export()[kept]["data"].get("labelfuse_animal_label") == "dog")
