"""A connection from end to end, against the stand-in or a real Label Studio."""

import socket

import pytest

from harness.project import ProjectClient
from harness.servers import wait_until
from tests.support.studio_project import (
    ANIMALS,
    CUTE,
    Mirror,
    StudioProject,
    checked,
    results,
    view,
)

pytestmark = pytest.mark.slow

TRAITS = """<Choices name="traits" toName="shown" choice="multiple">
    <Choice value="furry"/><Choice value="loud"/></Choices>"""


@pytest.fixture
def run(command, service, studio, monkeypatch):
    monkeypatch.setenv("LABELFUSE_URL", service.urls[0])
    monkeypatch.setenv("LABELFUSE_API_KEY", service.admin_key)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.personal_token)
    return command


@pytest.fixture
def closed_url():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{own.getsockname()[1]}"


def assert_in_step(mirror, pets):
    for control in ("animal", "cute"):
        assert mirror.votes(control) == pets.votes(control)


def test_one_command_leads_to_agreed_labels_in_label_studio(run, http, studio):
    photo, weight = '<Image name="photo" value="$link"/>', '<Number name="kilos" toName="shown"/>'
    pets = StudioProject(studio, view(ANIMALS, CUTE, TRAITS, photo, weight))
    data = {"body": "It purrs.", "link": "/data/upload/1/blob", "system": "A"}
    answered, untouched = pets.add([{"data": data}] * 2)
    for user in ("Ada", "Ben", "Cy"):
        pets.answer(user, answered, animal="cat", cute=6, traits=["furry"])
    before = pets.export()

    said = run("connect", "label-studio", f"{studio.url}/{pets.path}data", "--project", pets.id)

    mirror = Mirror(http, said.out.strip())
    assert mirror.name == pets.title.lower().replace(" ", "-")
    assert "animal (class), cute (rating), traits (tags)" in said.err
    assert "the control 'kilos' is left out: it needs a min and a max" in said.err
    assert checked(http.get(mirror.path))["questions"]["cute"]["scale"] == [1, 7]
    assert_in_step(mirror, pets)
    task = mirror.tasks("cute")[str(untouched)]
    assert task["text"] == "It purrs."
    assert task["metadata"] == {"link_image": f"{studio.url}/data/upload/1/blob", "system": "A"}
    assert mirror.connection()["annotators"] == {"1": "Ada", "2": "Ben", "3": "Cy"}
    reports = mirror.get("report/annotators")["reports"]
    assert {one["annotator"]: one["name"] for one in reports} == mirror.connection()["annotators"]
    assert mirror.get("progress")["connection"]["in_step_at"] > mirror.connection()["created_at"]
    after, label = pets.export(), mirror.label(str(answered))
    written = after[answered]["data"]
    assert written.items() >= data.items()
    assert written["labelfuse_status"] == label["status"]
    for name, one in label["questions"].items():
        assert written[f"labelfuse_{name}_label"] == pytest.approx(one["label"], abs=0.01)
        assert written[f"labelfuse_{name}_confidence"] == round(one["confidence"], 2)
    assert after[untouched] == before[untouched]
    for key in ("annotations", "predictions"):
        assert after[answered][key] == before[answered][key]

    again = run("connect", "label-studio", studio.url, "--project", pets.id)
    assert again.out == said.out
    assert len(pets.webhooks()) == 1
    assert studio.url in run("connect", "status", mirror.name).out
    assert "2 tasks are in step" in run("connect", "sync", mirror.name).err
    assert "is disconnected" in run("connect", "remove", mirror.name).err
    assert pets.webhooks() == []
    assert all(one["revoked_at"] for one in mirror.get("keys")["keys"])
    assert mirror.get("progress")["connection"] is None
    assert run("connect", "label-studio", studio.url, "--project", pets.id).out == said.out


def test_the_one_webhook_feeds_every_question(http, pets):
    kept, deleted = pets.add(2)
    mirror = pets.connect(http)
    for task in (kept, deleted):
        pets.answer("Ben", task, animal="dog", cute=2)
    pets.call("DELETE", f"annotations/{pets.answer('Cy', kept, animal='cat', cute=7)}/")
    pets.call("DELETE", f"tasks/{deleted}/")
    (added,) = pets.add(1)
    for control, label in (("animal", "dog"), ("cute", 2)):
        expected = {str(kept): {"2": label}, str(added): {}}
        wait_until(lambda c=control, e=expected: mirror.votes(c) == e)


def test_lost_events_and_deleting_everything_heal(http, pets):
    edited, withdrawn, deleted, new = pets.add(4)
    made = {task: pets.answer("Ben", task, animal="dog", cute=2) for task in pets.export()}
    mirror = pets.connect(http)
    pets.lose_events()
    changed = results(animal="cat", cute=5)
    pets.call("PATCH", f"annotations/{made[edited]}/", user="Ben", result=changed)
    pets.call("DELETE", f"annotations/{made[withdrawn]}/")
    pets.call("DELETE", f"tasks/{deleted}/")
    pets.answer("Cy", new, animal="cat", cute=1)
    pets.answer("Di", new, {"was_cancelled": True})
    pets.add(1)
    mirror.sync()
    assert_in_step(mirror, pets)
    assert mirror.votes("animal")[str(edited)] == {"2": "cat"}

    pets.call("DELETE", f"{pets.path}tasks/")
    assert mirror.sync()["tasks"] == 0
    assert mirror.votes("animal") == mirror.votes("cute") == {}
    assert mirror.settled()["tasks"] == 0


def test_label_studio_serves_exactly_the_tasks_that_need_answers(http, studio):
    pets = StudioProject(studio, view(ANIMALS))
    agreed, disputed, lone, capped, untouched, known = pets.add(6)
    said = {agreed: "cat cat cat", disputed: "cat dog", lone: "dog", capped: "cat dog cat"}
    for task, labels in said.items():
        for user, label in zip(("Ada", "Ben", "Cy"), labels.split(), strict=False):
            pets.answer(user, task, animal=label)
    mirror = pets.connect(http)
    mirror.change(min_annotations=2, max_annotations=3, target_confidence=0.85)
    mirror.post("gold", gold=[{"task": known, "label": "dog"}])
    mirror.settled()
    mirror.sync()
    statuses = {int(one["task"]): one["status"] for one in mirror.get("labels")["labels"]}
    assert statuses == {agreed: "done", capped: "needs_expert", known: "done"} | dict.fromkeys(
        (disputed, lone, untouched), "needs_annotations"
    )

    # This resets every task's overlap there, and leaves no trace in their times.
    pets.call("PATCH", pets.path, maximum_annotations=5)
    mirror.sync()
    served = []
    while task := pets.next_task("Di"):
        served.append(task)
        pets.answer("Di", task, animal="dog")
    assert sorted(served) == [disputed, lone, untouched]

    mirror.change(budget=mirror.settled()["spent"])
    mirror.sync()
    assert pets.next_task("Cy") is None
    mirror.change(budget=None)
    mirror.sync()
    assert pets.next_task("Cy") in (lone, untouched)


def test_predictions_are_a_models_answers(http, pets):
    prediction = {"model_version": "v1", "score": 0.8, "result": results(animal="dog")}
    first, second = pets.add(
        [{"data": {"body": "?"}, "predictions": [prediction]}, {"data": {"body": "!"}}]
    )
    mirror = pets.connect(http)
    pets.call("POST", f"{pets.path}import/predictions", [prediction | {"task": second}])
    shown = pets.predictions(first)[0]["id"]
    pets.answer("Ben", first, {"parent_prediction": shown}, animal="cat", cute=3)
    mirror.sync()
    assert mirror.votes("animal") == {
        str(first): {"2": "cat", "model:v1": "dog"},
        str(second): {"model:v1": "dog"},
    }
    assert mirror.votes("cute") == {str(first): {"2": 3}, str(second): {}}
    _, model = mirror.tasks("animal")[str(first)]["annotations"]
    assert model["confidence"] == 0.8
    assert mirror.settled()["questions"]["animal"]["spent"] == 1


def test_our_label_is_suggested_only_on_request_and_is_never_a_vote(http, pets):
    (task,) = pets.add(1)
    pets.answer("Ben", task, animal="dog", cute=3)
    mirror = pets.connect(http)
    mirror.change(min_annotations=3)
    mirror.settled()
    mirror.sync()
    assert pets.export()[task]["predictions"] == []

    pets.connect(http, suggest=True)
    assert pets.call("GET", pets.path)["model_version"] == "labelfuse"
    (ours,) = pets.predictions(task)
    assert results(animal="dog")[0] in ours["result"]
    copied = {"parent_prediction": ours["id"], "lead_time": None}
    pets.answer("Ada", task, copied, animal="dog")
    mirror.sync()
    assert mirror.votes("animal") == {str(task): {"2": "dog"}}

    pets.connect(http)
    assert not pets.call("GET", pets.path)["model_version"]


def test_stars_are_gold_unless_an_import_gave_them(http, pets):
    def imported(*users):
        given = [{"completed_by": one, "result": results(animal="cat", cute=1)} for one in users]
        return {"data": {"body": "old"}, "annotations": given}

    lone, shared, starred = pets.add([imported(2), imported(2, 3), imported()])
    star = pets.answer("Ada", starred, animal="dog", cute=4)
    mirror = pets.connect(http)
    pets.lose_events()
    pets.call("PATCH", f"annotations/{star}/", ground_truth=True)
    mirror.sync()
    gold = {int(task): one["gold"] for task, one in mirror.tasks("animal").items()}
    assert gold == {lone: None, shared: None, starred: "dog"}
    assert mirror.votes("animal")[str(lone)] == {"2": "cat"}


def test_spans_boxes_and_a_transcript_go_both_ways(http, studio):
    config = """<Text name="shown" value="$body"/><Image name="photo" value="$image"/>
        <Labels name="names" toName="shown"><Label value="pet"/></Labels>
        <RectangleLabels name="faces" toName="photo"><Label value="face"/></RectangleLabels>
        <TextArea name="caption" toName="photo" required="false"/>"""
    pets = StudioProject(studio, view(config))
    (task,) = pets.add([{"data": {"body": " Tom purrs", "image": "/data/upload/1/tom.png"}}])
    mirror = pets.connect(http)
    span, box = {"start": 1, "end": 4}, {"x": 10, "y": 20, "width": 30, "height": 40}
    on_photo = {"to_name": "photo", "original_width": 640, "original_height": 480}
    said = {
        "names": {"type": "labels", "value": span | {"labels": ["pet"], "text": "Tom"}},
        "faces": {"type": "rectanglelabels", "value": box | {"rectanglelabels": ["face"]}}
        | on_photo,
        "caption": {"type": "textarea", "to_name": "photo", "value": {"text": ["a grey cat"]}},
    }
    for user in ("Ben", "Cy"):
        pets.answer(user, task, **said)
    mirror.sync()
    labels = {"names": [span | {"class": "pet"}], "faces": [box | {"class": "face"}]}
    for name, label in (labels | {"caption": "a grey cat"}).items():
        assert mirror.votes(name) == {str(task): {"2": label, "3": label}}
    described = mirror.tasks("faces")[str(task)]
    assert described["text"] == " Tom purrs"
    assert (described["metadata"]["width"], described["metadata"]["unit"]) == (640, "percent")
    written = pets.export()[task]["data"]
    assert written["labelfuse_caption_label"] == "a grey cat"
    for name, (region,) in labels.items():
        assert written[f"labelfuse_{name}_label"][0].items() >= region.items()

    mirror.post("gold", gold=[{"task": task, "question": "names", "label": labels["names"]}])
    pets.call("PATCH", f"tasks/{task}/", data=written | {"body": "T"})
    assert mirror.sync()["last_error"] is None
    assert mirror.tasks("names")[str(task)]["text"] == " Tom purrs"


def test_the_questions_follow_the_config(http, studio):
    pets = StudioProject(studio, view(ANIMALS))
    (task,) = pets.add(1)
    mirror = pets.connect(http)
    more = ANIMALS.replace("</Choices>", '<Choice value="owl"/></Choices>')
    pets.call("PATCH", pets.path, label_config=view(more, CUTE))
    pets.answer("Ben", task, animal="owl", cute=4)
    mirror.sync()
    assert_in_step(mirror, pets)
    assert mirror.get("progress")["refused_annotations"] == 0


def test_a_project_that_was_mirrored_by_hand_is_taken_over(service, http, pets):
    kept, deleted = pets.add(2)
    pets.answer("Ben", kept, animal="cat", cute=2)
    old = ProjectClient.create(http, ["cat", "dog"])
    vote = {"annotator": 2, "label": "dog"}
    numbered = [vote | {"id": 10**6 + task, "task": task} for task in (kept, deleted)]
    old.post("label-studio/annotations", annotations=numbered)
    old.post("annotations", annotations=[vote | {"task": "ours"}])
    pets.call("DELETE", f"tasks/{deleted}/")
    holder = service.client(key=old.post("keys", scopes=["admin"])["key"])

    other = StudioProject(pets.studio)
    refusal = holder.post(f"{old.path}/connections", json=other.request())
    assert (refusal.status_code, "a sync would delete them" in refusal.text) == (409, True)

    before = pets.export()
    checked(holder.post(f"{old.path}/connections", json=pets.request(write_back=False)))
    mirror = Mirror(http, old.name)
    assert mirror.idle()["questions"] == {"animal": "class", "cute": "rating"}
    assert mirror.votes("label") == {str(kept): {"2": "cat"}, "ours": {"2": "dog"}}
    assert pets.export() == before


def test_each_mistake_is_named_and_makes_no_project(
    run, http, studio, pets, closed_url, monkeypatch
):
    unfit = StudioProject(
        studio, view('<Text name="shown" value="$body"/><DateTime name="born" toName="shown"/>')
    )
    before = checked(http.get("/v1/projects"))
    for change, field, cause in [
        ({"token": "wrong"}, "token", "refused the token"),
        ({"token": "not.a.jwt"}, "token", "refused the token"),
        ({"token": "line\nbreak"}, "token", "printable ASCII"),
        ({"remote_project": 10**6}, "remote_project", "has no project 1000000"),
        ({"remote_project": "../x"}, "remote_project", "must be the number"),
        ({"remote_project": unfit.id}, "remote_project", "'born' is left out: no kind of question"),
        (
            {"url": closed_url},
            "url",
            "cannot be reached: connection refused",
        ),
        ({"url": studio.url.replace("127.0.0.1", "localhost")}, "url", "LABELFUSE_WEBHOOK_HOSTS"),
        ({"platform": "other"}, "platform", "label-studio"),
    ]:
        sent = pets.request(**change)
        reply = http.post("/v1/connections", json=sent)
        (fault,) = reply.json()["errors"]
        assert (reply.status_code, fault["field"], cause in fault["detail"]) == (422, field, True)
        assert sent["token"] == "wrong" or sent["token"] not in reply.text
    assert checked(http.get("/v1/projects")) == before
    monkeypatch.delenv("LABEL_STUDIO_API_KEY")
    assert "set LABEL_STUDIO_API_KEY" in run("connect", "label-studio", studio.url, "--project", 1)


def test_only_one_project_writes_back_and_none_is_taken_by_its_name(http, pets):
    stranger = ProjectClient.create(http, name=pets.title.lower().replace(" ", "-"))
    stranger.post("tasks", tasks=[{"task": "ours", "text": "."}])
    assert "give this one a name" in http.post("/v1/connections", json=pets.request()).text
    pets.connect(http, name=f"first-{stranger.name}")
    second = pets.request(name=f"second-{stranger.name}")
    assert "writes back" in http.post("/v1/connections", json=second).text
    assert http.post("/v1/connections", json=second | {"write_back": False}).status_code == 201
