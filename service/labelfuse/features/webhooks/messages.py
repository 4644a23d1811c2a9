"""The body of a call and its signature, as the Standard Webhooks specification has them."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from labelfuse.engine.progress.schemas import ChangeView
from labelfuse_models.core import clock

MOST_CHANGES = 200
MOST_BODY_BYTES = 20_000  # as the specification advises
_SECRET_PREFIX = "whsec_"
_BODY = b'{"type":"tasks.changed","timestamp":%b,"changes":[%b]}'
_LONGEST_MOMENT = '"2026-12-26T10:51:08.345570Z"'


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def body_of(changes: Sequence[Mapping[str, Any]]) -> tuple[bytes, int]:
    """A body with as many of the first changes as fit, and the number of the last of those."""
    entries: list[bytes] = []
    size = len(_BODY) + len(_LONGEST_MOMENT)
    for change in changes:
        entry = ChangeView.model_validate(change).model_dump_json().encode()
        size += len(entry) + 1
        if entries and size > MOST_BODY_BYTES:
            break
        entries.append(entry)
    # The event's time and not the attempt's, so that a repeated call has the same body.
    last = orjson.loads(entries[-1])
    return _BODY % (orjson.dumps(last["changed_at"]), b",".join(entries)), last["number"]


def signed_headers(webhook_id: str, signers: Sequence[str], body: bytes) -> dict[str, str]:
    """Sign with each of these secrets. A receiver needs only one signature to match."""
    # From the content, since a restored backup gives used numbers to other changes, and a
    # receiver that knew the id would drop them.
    message_id = f"msg_{hashlib.sha256(webhook_id.encode() + body).hexdigest()[:32]}"
    timestamp = str(clock.now() // 10**6)
    content = f"{message_id}.{timestamp}.".encode() + body
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(_signature(secret, content) for secret in signers),
    }


def _signature(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    return f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}"
