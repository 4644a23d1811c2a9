"""The body of a call and its signature, as the Standard Webhooks specification has them."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from labelfuse.engine.progress.schemas import ChangeView
from labelfuse_models.core import clock

MOST_CHANGES = 500
MOST_BODY_BYTES = 64_000  # some web frameworks refuse a body over 100 kB by default
_SECRET_PREFIX = "whsec_"
_BODY = b'{"changes":[%b]}'


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def body_of(changes: Sequence[Mapping[str, Any]]) -> tuple[bytes, int]:
    """A body with as many of the first changes as fit, and the number of the last of those."""
    entries: list[bytes] = []
    size = len(_BODY)
    for change in changes:
        entry = ChangeView.model_validate(change).model_dump_json().encode()
        size += len(entry) + 1
        if entries and size > MOST_BODY_BYTES:
            break
        entries.append(entry)
    return _BODY % b",".join(entries), changes[len(entries) - 1]["number"]


def signed_headers(webhook_id: str, secret: str, body: bytes) -> dict[str, str]:
    # From the content, since a restored backup gives used numbers to other changes, and a
    # receiver that knew the id would drop them.
    message_id = f"msg_{hashlib.sha256(webhook_id.encode() + body).hexdigest()[:32]}"
    timestamp = str(clock.now() // 10**6)
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
