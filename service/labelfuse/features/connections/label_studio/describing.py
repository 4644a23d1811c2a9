"""Makes a task's text and metadata of its data."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from labelfuse.engine.tasks.metadata import as_stored
from labelfuse.features.connections.label_studio.form import Form
from labelfuse.features.connections.label_studio.outcomes import is_ours
from labelfuse.files.formats import fields
from labelfuse.files.interpreting.extras import is_usable_text
from labelfuse.files.values.cells import is_storable
from labelfuse_models.cells import spelling

_STORAGES = ("s3://", "gs://", "azure-blob://")


def describe(
    number: int, data: Mapping[str, Any], form: Form, url: str
) -> tuple[str | None, dict[str, Any]]:
    """Where the metadata cannot hold everything, it keeps the media and then the shortest."""
    text_key = form.text_key or fields.pick(data, fields.USUAL_NAMES["text"]) or ""
    text = spelling.verbatim(data.get(text_key))
    # The dashboard knows a link that has no extension by its key.
    media = {
        key if kind in key.lower() else f"{key}_{kind}": _linked(data[key], number, url)
        for key, kind in form.media.items()
        if key in data
    }
    others = [
        (key, value)
        for key, value in data.items()
        if key != text_key and key not in form.media and not is_ours(key)
    ]
    metadata: dict[str, Any] = {}
    for key, value in (*media.items(), *sorted(others, key=lambda one: len(str(one)))):
        with suppress(ValueError):
            as_stored(metadata | {key: value})
            if is_storable(key) and is_storable(spelling.text(value)):
                metadata[key] = value
    return text if text and is_usable_text(text) else None, metadata


def _linked(value: Any, number: int, url: str) -> Any:
    """Uploads and files in cloud storage are served by Label Studio itself."""
    if isinstance(value, list):
        return [_linked(one, number, url) for one in value]
    if isinstance(value, str) and value.startswith(_STORAGES):
        place = base64.urlsafe_b64encode(value.encode()).decode()
        return f"{url}/tasks/{number}/resolve/?fileuri={place}"
    is_local = isinstance(value, str) and value.startswith("/") and not value.startswith("//")
    return url + value if is_local else value
