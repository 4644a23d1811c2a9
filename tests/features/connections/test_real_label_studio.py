"""What only a real Label Studio can show. `scripts/test --label-studio` runs it."""

import os

import pytest

from harness import servers
from harness.servers import wait_until
from tests.support.studio_project import ANIMALS, Mirror, StudioProject, checked, results, view

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("LABEL_STUDIO_ENVIRONMENT" not in os.environ, reason="needs Label Studio"),
]


def test_a_killed_service_catches_up_by_itself(pets, tmp_path):
    kept, deleted = pets.add(2)
    with servers.embedded(tmp_path, webhook_hosts="127.0.0.1") as deployment:
        name = pets.connect(deployment.client()).name
        gone = pets.answer("Ada", kept, animal="cat", cute=1)
        deployment.processes[0].kill()
        pets.call("DELETE", f"annotations/{gone}/")
        pets.call("DELETE", f"tasks/{deleted}/")
        for user in ("Ben", "Cy"):
            pets.answer(user, kept, animal="dog", cute=6)
        deployment.add_replica()
        mirror, expected = Mirror(deployment.client(replica=1), name), pets.votes("animal")
        wait_until(lambda: mirror.votes("animal") == expected, every=0.5)
        assert mirror.sync()["last_error"] is None
    assert pets.export()[kept]["data"]["labelfuse_animal_label"] == "dog"


def test_the_data_managers_actions_are_followed(http, pets):
    def act(action, *tasks):
        chosen = {"all": False, "included": tasks}
        pets.call("POST", f"dm/actions/?id={action}&project={pets.id}", selectedItems=chosen)

    prediction = {"model_version": "v1", "result": results(animal="dog")}
    twin = {"data": {"body": "twin"}}
    first, second, third, wiped, guessed = pets.add(
        [
            twin,
            twin,
            twin,
            {"data": {"body": "."}},
            {"data": {"body": "?"}, "predictions": [prediction]},
        ]
    )
    for user, task in (("Ben", first), ("Cy", second), ("Di", third), ("Ben", wiped)):
        pets.answer(user, task, animal="cat", cute=2)
    mirror = pets.connect(http)
    act("remove_duplicates", first, second, third)
    act("delete_tasks_annotations", wiped)
    act("delete_tasks_predictions", guessed)
    mirror.sync()
    assert mirror.votes("animal") == pets.votes("animal")
    assert sorted(map(len, mirror.votes("animal").values())) == [0, 0, 3]


@pytest.mark.parametrize("skips", ["REQUEUE_FOR_OTHERS", "REQUEUE_FOR_ME", "IGNORE_SKIPPED"])
def test_a_skip_keeps_no_task_from_being_served(http, studio, skips):
    pets = StudioProject(studio, view(ANIMALS))
    pets.call("PATCH", pets.path, skip_queue=skips)
    (task,) = pets.add(1)
    pets.answer("Ben", task, {"was_cancelled": True})
    pets.connect(http)
    assert pets.next_task("Cy") == task


CONTROLS = {
    "Pairwise": (
        '<Text name="other" value="$other"/><Pairwise name="q" toName="shown,other"/>',
        {"selected": "right"},
        "another",
    ),
    "Taxonomy": (
        '<Taxonomy name="q" toName="shown"><Choice value="pet"><Choice value="cat"/></Choice>'
        "</Taxonomy>",
        {"taxonomy": [["pet", "cat"]]},
        ["pet > cat"],
    ),
    "Number": ('<Number name="q" toName="shown" min="0" max="10"/>', {"number": 5}, 5),
}


@pytest.mark.parametrize("tag", CONTROLS)
def test_each_control_is_read_and_written_back(http, studio, tag):
    config, value, label = CONTROLS[tag]
    pets = StudioProject(studio, view('<Text name="shown" value="$body"/>', config))
    data = {"body": "Tom is a cat", "other": "another", "link": "/data/upload/1/a.png"}
    (task,) = pets.add([{"data": data}])
    for user in ("Ben", "Cy"):
        pets.answer(user, task, q={"type": tag.lower(), "value": value})
    mirror = pets.connect(http)
    assert mirror.votes("q") == {str(task): {"2": label, "3": label}}
    agreed = mirror.label(str(task))["label"]
    assert pets.export()[task]["data"]["labelfuse_q_label"] == agreed


def test_its_usual_guards_and_a_limit_on_pages_stop_no_connection(http, studio, pets):
    for task in pets.add(7):
        pets.answer("Ben", task, animal="cat", cute=2)
    studio.stop()
    studio.start(SSRF_PROTECTION_ENABLED="true", TASK_API_PAGE_SIZE_MAX="3")
    personal = {"token": studio.personal_token}
    access = checked(
        studio.client().post("/api/token/refresh/", json={"refresh": personal["token"]})
    )
    owner = studio.client()
    owner.headers["Authorization"] = f"Bearer {access['access']}"
    try:
        checked(
            owner.post(
                "/api/jwt/settings",
                json={"legacy_api_tokens_enabled": False, "api_tokens_enabled": True},
            )
        )
        assert (
            "legacy tokens are turned off" in http.post("/v1/connections", json=pets.request()).text
        )
        mirror = pets.connect(http, **personal)
    finally:
        checked(
            owner.post(
                "/api/jwt/settings",
                json={"legacy_api_tokens_enabled": True, "api_tokens_enabled": True},
            )
        )
    assert "SSRF_PROTECTION_ENABLED=false" in mirror.connection()["warnings"][0]
    assert mirror.votes("animal") == pets.votes("animal")
    assert all("labelfuse_status" in one["data"] for one in pets.export().values())
