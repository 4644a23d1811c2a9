"""Webhooks as a user meets them."""

import json
import secrets
from contextlib import suppress

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from harness import servers
from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.client import Client
from labelfuse.features.webhooks import messages
from labelfuse.features.webhooks.schemas import MAX_URL_CHARACTERS, MAX_WEBHOOKS
from tests.support import receivers
from tests.support.receivers import hang, status


def add_changes(project, count=1, prefix=""):
    tasks = [prefix + secrets.token_hex(6) for _ in range(count)]
    project.post_all("annotations", [{"task": t, "annotator": "a", "label": "x"} for t in tasks])
    project.settled()


def feed(project):
    return project.get("changes", limit=10_000)["changes"]


def listed(project):
    return project.get("webhooks")["webhooks"]


def delivered(project):
    wait_until(lambda: not any(one["pending"] for one in listed(project)), seconds=120)


@pytest.mark.thorough
def test_the_feed_arrives_signed_in_order_and_once(project, other_replica, receiver):
    add_changes(project, 2)
    made = project.post("webhooks", url=f"{receiver.url}?token=a%20b")
    assert (made["pending"], made["next_attempt_at"]) == (0, None)
    add_changes(project, 700, prefix='"<é😀>\n')
    add_changes(other_replica, 3)
    delivered(project)

    assert receiver.changes() == feed(project)[2:]
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == len(receiver.calls) > 2
    for call in receiver.calls:
        assert Webhook(made["secret"]).verify(call.body, call.headers) == {
            "type": "tasks.changed",
            "timestamp": call.changes[-1]["changed_at"],
            "changes": call.changes,
        }
        assert (call.path, call.headers["content-type"]) == (
            "/hook?token=a%20b",
            "application/json",
        )
        assert len(call.body) <= 20_000
    with pytest.raises(WebhookVerificationError):
        Webhook(messages.new_secret()).verify(call.body, call.headers)
    [shown] = listed(other_replica)
    assert shown["last_delivered_at"] > shown["created_at"]
    assert (shown["failures"], shown["last_error"]) == (0, None)


@pytest.mark.thorough
def test_a_failed_call_is_repeated_unchanged_before_any_other(project, receiver):
    receiver.answer = status(500)
    add_changes(project)
    project.post("webhooks", url=receiver.url, from_start=True)
    receiver.wait_for_calls(1)
    add_changes(project)
    receiver.wait_for_calls(len(receiver.calls) + 1)
    receiver.answer = status(200)
    delivered(project)

    *repeats, last = receiver.calls
    assert len({(call.headers["webhook-id"], call.body) for call in repeats}) == 1
    assert repeats[0].changes + last.changes == feed(project)
    assert listed(project)[0]["failures"] == 0


@pytest.mark.thorough
def test_a_failure_is_in_view_and_can_be_retried_at_once(project, other_replica, receiver):
    receiver.answer = status(503, retry_after="300")
    made = project.post("webhooks", url=receiver.url)
    add_changes(project, 3)
    wait_until(lambda: listed(project)[0]["failures"])
    [shown] = listed(project)
    assert shown["last_error"] == "the receiver answered 503 Service Unavailable"
    assert (shown["pending"], shown["failures"], shown["last_delivered_at"]) == (3, 1, None)
    assert shown["next_attempt_at"] > shown["last_error_at"]
    of_project = f'{{project_id="{project.http.get(project.path).json()["id"]}"}}'
    lines = {
        f"labelfuse_webhooks_failing{of_project} 1.0",
        f"labelfuse_webhook_pending_changes{of_project} 3.0",
    }
    wait_until(lambda: lines <= set(project.http.get("/metrics").text.split("\n")), seconds=60)
    assert len(receiver.calls) == 1

    receiver.answer = status(200)
    other_replica.post(f"webhooks/{made['id']}/retry")
    delivered(project)
    assert [call.changes for call in receiver.calls] == [feed(project)] * 2


@pytest.mark.thorough
def test_a_receiver_that_is_gone_stops_the_webhook_until_a_retry(project, receiver):
    receiver.answer = status(410)
    made = project.post("webhooks", url=receiver.url)
    add_changes(project)
    wait_until(lambda: listed(project)[0]["stopped_at"])
    add_changes(project)
    [shown] = listed(project)
    assert (shown["pending"], shown["next_attempt_at"], len(receiver.calls)) == (2, None, 1)

    receiver.answer = status(200)
    assert project.post(f"webhooks/{made['id']}/retry")["stopped_at"] is None
    delivered(project)
    assert receiver.changes()[1:] == feed(project)


@pytest.mark.thorough
def test_both_secrets_sign_during_a_rotation(project, other_replica, receiver):
    made = project.post("webhooks", url=receiver.url)
    known, path = [made["secret"]], f"webhooks/{made['id']}/rotate"

    def verifies(secret):
        with suppress(WebhookVerificationError):
            return bool(Webhook(secret).verify(receiver.calls[-1].body, receiver.calls[-1].headers))
        return False

    def accepted_after_rotation(overlap_seconds):
        known.append(other_replica.post(path, overlap_seconds=overlap_seconds)["secret"])
        add_changes(project)
        delivered(project)
        return list(map(verifies, known))

    assert accepted_after_rotation(600) == [True, True]
    assert accepted_after_rotation(600) == [False, True, True]
    assert listed(project)[0]["old_secret_expires_at"] > made["created_at"]
    shown = json.dumps([listed(project), project.get("audit")])
    assert ("webhook.rotate" in shown, "whsec_" in shown) == (True, False)
    assert accepted_after_rotation(0) == [False, False, False, True]
    assert project.send(path, overlap_seconds=-1).status_code == 422


@pytest.mark.thorough
def test_dozens_of_hanging_receivers_delay_no_other(http, project, receiver):
    stuck = [ProjectClient.create(http) for _ in range(3)]
    with receivers.receiver(hang) as hanging:
        for one in stuck:
            for _ in range(MAX_WEBHOOKS):
                one.post("webhooks", url=hanging.url)
        for one in stuck:
            one.post("annotations", annotations=[{"task": "t", "annotator": "a", "label": "x"}])
        hanging.wait_for_calls(3 * MAX_WEBHOOKS)  # more than there are database connections
        project.post("webhooks", url=receiver.url)
        add_changes(project)
        delivered(project)
        assert receiver.changes() == feed(project)
        states = {(w["pending"], w["failures"]) for one in stuck for w in listed(one)}
        assert states == {(1, 0)}, "none of their calls had to end first"
        hanging.released.set()
        for one in stuck:
            delivered(one)
    assert len(hanging.calls) == 3 * MAX_WEBHOOKS


def test_the_secret_is_shown_once_and_only_admins_see_webhooks(deployment, project, receiver):
    made = project.post("webhooks", url=f"{receiver.url}?token=private")
    secret = made.pop("secret")
    assert secret.startswith("whsec_")
    assert listed(project) == [made]
    assert project.post(f"webhooks/{made['id']}/retry") == made

    writer = deployment.client(key=project.post("keys", scopes=["read", "write"])["key"])
    path, own = f"{project.path}/webhooks", f"webhooks/{made['id']}"
    refused = [writer.get(path), writer.post(path, json={"url": receiver.url})]
    refused += [writer.delete(f"{project.path}/{own}"), writer.post(f"{project.path}/{own}/retry")]
    refused += [writer.post(f"{project.path}/{own}/rotate", json={})]
    assert [reply.status_code for reply in refused] == [403] * 5
    other = ProjectClient.create(project.http)
    assert project.http.delete(f"{other.path}/{own}").status_code == 404
    assert other.send(f"{own}/retry").status_code == 404
    assert other.send(f"{own}/rotate", overlap_seconds=1).status_code == 404

    assert project.http.delete(f"{project.path}/{own}").json() == made
    assert listed(project) == []
    entries = [one for one in project.get("audit")["entries"] if "webhook" in one["action"]]
    assert [one["action"] for one in entries] == ["webhook.delete", "webhook.create"]
    assert [one["details"] for one in entries] == [{"id": made["id"], "host": receiver.host}] * 2


@pytest.mark.thorough
def test_bad_requests_name_their_cause(project, receiver):
    for url, cause in [
        (f"http://localhost:{receiver.server_port}/", "LABELFUSE_WEBHOOK_HOSTS"),
        (f"http://me:word@{receiver.host}/", "password"),
        (f"{receiver.url}\0", "not a valid URL"),
        (f"{receiver.url}\ud800", ""),
        (receiver.url + "x" * MAX_URL_CHARACTERS, "2000"),
    ]:
        reply = project.http.post(
            f"{project.path}/webhooks",
            content=json.dumps({"url": url}),
            headers={"content-type": "application/json"},
        )
        assert reply.status_code in ((422,) if cause else (400, 422))
        assert cause in reply.json()["detail"]
    for _ in range(MAX_WEBHOOKS):
        project.post("webhooks", url=receiver.url)
    reply = project.send("webhooks", url=receiver.url)
    assert (reply.status_code, len(listed(project))) == (409, MAX_WEBHOOKS)
    assert "may have 20 webhooks" in reply.text


@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_the_commands_and_the_client(remote_command, deployment, project, receiver):
    receiver.answer = status(503, retry_after="300")
    add_changes(project)
    added = remote_command("webhooks", "add", project.name, receiver.url, "--from-start")
    with Client(deployment.urls[0], deployment.admin_key) as client:
        wait_until(lambda: client.webhooks(project.name)[0]["failures"])
        webhook_id = client.webhooks(project.name)[0]["id"]
    assert webhook_id in added.err
    assert Webhook(added.out.strip()).verify(receiver.calls[0].body, receiver.calls[0].headers)
    assert "answered 503" in remote_command("webhooks", "list", project.name).out
    receiver.answer = status(200)
    remote_command("webhooks", "retry", project.name, webhook_id)
    delivered(project)
    rotated = remote_command("webhooks", "rotate", project.name, webhook_id)
    assert (rotated.out[:6], "signs too until 2" in rotated.err) == ("whsec_", True)
    assert "is removed" in remote_command("webhooks", "remove", project.name, webhook_id).err
    assert "has no webhook" in remote_command("webhooks", "remove", project.name, webhook_id)


@pytest.mark.slow
def test_delivery_outlives_restarts_and_obeys_the_new_list_of_hosts(tmp_path, postgres, receiver):
    allowed = {"webhook_hosts": receiver.host}
    with servers.production(tmp_path, postgres, replicas=2, workers=0, **allowed) as deployment:

        def restart(stop, hosts):
            for process in deployment.processes:
                getattr(process, stop)()
            for process in deployment.processes:
                process.wait()
            deployment.settings["webhook_hosts"] = hosts
            deployment.add_replica()
            project.http = deployment.client(replica=-1)

        project = ProjectClient.create(deployment.client())
        made = project.post("webhooks", url=receiver.url)
        receiver.answer = hang
        add_changes(project, 5)
        receiver.wait_for_calls(1)
        add_changes(project, 5)

        restart("terminate", hosts="")
        wait_until(lambda: "LABELFUSE_WEBHOOK_HOSTS" in (listed(project)[0]["last_error"] or ""))
        calls_before = len(receiver.calls)
        assert listed(project)[0]["pending"] == 10

        restart("terminate", hosts=receiver.host)
        receiver.wait_for_calls(calls_before + 1)
        receiver.answer = status(200)
        restart("kill", hosts=receiver.host)
        delivered(project)

        *repeats, last = receiver.calls
        assert len(repeats) >= 3
        assert len({(call.headers["webhook-id"], call.body) for call in repeats}) == 1
        assert repeats[0].changes + last.changes == feed(project)
        assert Webhook(made["secret"]).verify(last.body, last.headers)
    assert "Traceback" not in deployment.log.read_text()
