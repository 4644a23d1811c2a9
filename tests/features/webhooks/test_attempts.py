"""Who may send what, step by step, with no sender running."""

import secrets

import pytest

from labelfuse.engine.progress import feed, totals
from labelfuse.engine.progress.service import ProgressService
from labelfuse.features.deletion import store as removal
from labelfuse.features.webhooks import messages
from labelfuse.features.webhooks import store as webhooks
from labelfuse.features.webhooks.attempts import Attempts
from labelfuse.features.webhooks.calls import Failure
from labelfuse.projects import store as projects
from labelfuse_models.core import clock


@pytest.fixture
def key(database):
    """That of a webhook with one change pending."""
    with database.write() as connection:
        settings = {"classes": ["x", "y"], "target_confidence": 0.9, "auto_retrain": False}
        project = projects.create(connection, secrets.token_hex(6), **settings)
        (claimed,) = totals.claim(connection, [project.id])
        claimed.last_change = 1
        totals.release(connection, [claimed])
        change = feed.Change(1, "t", 0, 0.5, 0, None, None, clock.now())
        feed.append(connection, project.id, [change])
        url, secret = "http://127.0.0.1/", messages.new_secret()
        return project.id, webhooks.add(connection, project.id, url, secret, after=0)


@pytest.fixture
def attempts(database):
    return Attempts(database, ProgressService(database, labels=None))


def stored(database, key):
    with database.read() as connection:
        return webhooks.find(connection, *key)


def is_due(database, key):
    with database.read() as connection:
        return key in webhooks.due(connection)


def test_a_hold_keeps_others_out_even_after_a_retry(database, attempts, key):
    seen, attempt = stored(database, key), attempts.begin(*key)
    with database.write() as connection:
        webhooks.end_wait(connection, *key)
    assert not is_due(database, key)
    assert attempts.begin(*key) is None
    assert stored(database, key).next_attempt_at is None

    attempts.succeed(attempt)
    assert not is_due(database, key)
    with database.write() as connection:
        assert webhooks.claim(connection, seen, sending_to=1, until=clock.LATEST) is None


def test_an_overtaken_process_sends_and_stores_nothing(database, attempts, key, monkeypatch):
    stalled = attempts.begin(*key)
    later = stored(database, key).due_at
    monkeypatch.setattr(clock, "now", lambda: later)
    overtaking = attempts.begin(*key)
    assert overtaking.body == stalled.body
    assert stalled.seconds_left < 0 < overtaking.seconds_left

    held = stored(database, key)
    attempts.fail(stalled, Failure("too late"))
    attempts.succeed(stalled)
    assert stored(database, key) == held
    attempts.succeed(overtaking)
    assert stored(database, key).pending == 0


def test_an_abandoned_call_is_due_at_once_and_is_no_failure(database, attempts, key):
    attempts.abandon(attempts.begin(*key))
    assert is_due(database, key)
    assert stored(database, key).failures == 0


@pytest.mark.parametrize("gone", ["project", "webhook"])
def test_sending_stops_at_deletion_and_before_any_purge(database, attempts, key, gone):
    seen = stored(database, key)
    assert is_due(database, key)
    with database.write() as connection:
        if gone == "project":
            removal.delete_project(connection, key[0])
        else:
            webhooks.remove(connection, *key)
        assert webhooks.claim(connection, seen, sending_to=1, until=clock.LATEST) is None
        assert key[0] not in webhooks.backlogs(connection)
    assert not is_due(database, key)
    assert attempts.begin(*key) is None


def test_a_stopped_webhook_is_never_due_and_raises_no_alarm(database, attempts, key, monkeypatch):
    attempts.fail(attempts.begin(*key), Failure("gone", is_gone=True))
    monkeypatch.setattr(clock, "now", lambda: clock.LATEST)
    assert not is_due(database, key)
    assert attempts.begin(*key) is None
    with database.read() as connection:
        assert key[0] not in webhooks.backlogs(connection)


def test_the_old_secret_stops_signing_when_its_time_is_up(database, key, monkeypatch):
    old, new, until = stored(database, key).secret, messages.new_secret(), clock.now() + 10**9
    with database.write() as connection:
        webhooks.rotate(connection, *key, new, old_until=until)
    rotated = stored(database, key)
    assert (rotated.signers, "whsec_" in repr(rotated)) == ([new, old], False)
    monkeypatch.setattr(clock, "now", lambda: until)
    assert (rotated.signers, rotated.old_secret_expires_at) == ([new], None)
