"""The examples in the OpenAPI document.

With RECORD_EXAMPLES=1, the replies in `api/examples.json` are written anew.
"""

import json
import os
from functools import partial
from pathlib import Path

import pytest

from harness import servers
from harness.project import ProjectClient
from labelfuse.api import examples
from tests.support.receivers import receiver

pytestmark = pytest.mark.slow

NEW_IDS = {"jobs": "job_id", "keys": "key_id", "spot-checks": "check_id", "webhooks": "webhook_id"}
NEW_WEBHOOK = "POST /v1/projects/{name}/webhooks"
SHOWN_AS = {"key": "lf_...", "secret": "whsec_...", "url": "https://platform.example/labels"}
COMPARED = {"task": "t", "annotator": "a", "left": "dawn", "right": "dusk", "label": "dusk"}


def fields(reply):
    if isinstance(reply, dict):
        return {name: fields(value) for name, value in reply.items() if name != "metadata"}
    return list(map(fields, reply[:1])) if isinstance(reply, list) else None


def for_the_page(reply):
    """Short, and with no secret."""
    if isinstance(reply, dict):
        return {k: SHOWN_AS.get(k) or for_the_page(one) for k, one in reply.items()}
    if isinstance(reply, list):
        return list(map(for_the_page, reply[: 1 if reply and type(reply[0]) is dict else None]))
    return round(reply, 4) if isinstance(reply, float) else reply


def has_trained(http, pool):
    return not any(one["stale"] for one in http.get(pool).json()["models"])


def test_every_route_has_an_example_that_works(tmp_path):
    with receiver() as own, servers.embedded(tmp_path, webhook_hosts="127.0.0.1") as deployment:
        http, ids = deployment.client(), {}
        project = ProjectClient(http, "pets")
        photos = ProjectClient.create(http, [], name="photos", kind="comparison")
        photos.post("annotations", annotations=[COMPARED])
        for example in examples.load():
            if "needs" in example:
                continue
            verb, path = example["route"].split()
            values = {"name": "pets"} | example.get("parameters", {}) | ids
            query = {
                k: v for k, v in example.get("parameters", {}).items() if f"{{{k}}}" not in path
            }
            if path.endswith("{job_id}"):
                project.finished(ids["job_id"])
                project.settled()
            if example["route"] == "GET /v1/pools/{pool}":
                servers.wait_until(partial(has_trained, http, path.format(**values)))
            body = {"url": own.url} if example["route"] == NEW_WEBHOOK else example.get("body")
            reply = http.request(verb, path.format(**values), params=query, json=body)
            assert reply.is_success, (example["route"], reply.text)
            is_json = reply.headers["content-type"] == "application/json"
            content = reply.json() if is_json else reply.text.partition("\n")[0]
            if verb == "POST" and (id_name := NEW_IDS.get(path.rpartition("/")[2])):
                ids[id_name] = content["id"]
            elif verb != "GET" and http.get(project.path).is_success:
                project.settled()
            if os.environ.get("RECORD_EXAMPLES"):
                example["reply"] = for_the_page(content)
            assert fields(content) == fields(example["reply"]), example["route"]
        paths = http.get("/openapi.json").json()["paths"]
    if os.environ.get("RECORD_EXAMPLES"):
        lines = ",\n".join(map(json.dumps, examples.load()))
        Path(examples.__file__).with_suffix(".json").write_text(f"[\n{lines}\n]\n")
        return
    for path, operations in paths.items():
        for verb, operation in operations.items():
            for part in (operation["responses"], operation.get("requestBody")):
                assert part is None or '"example"' in json.dumps(part), (verb, path)
