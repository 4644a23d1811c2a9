"""Finds the links to a task's images and audio, so that an expert can be shown them."""

import re
from collections.abc import Mapping
from typing import Any

_LINK = re.compile(r"(https?://|s3://|gs://|azure-blob://|/data/)[^\x00-\x1f]{1,1000}", re.I)
"""Label Studio keeps the files that were uploaded to it under /data/."""
_MEDIA = {
    "image": ("image|img|photo|picture", "avif|bmp|gif|jpe?g|png|svg|webp"),
    "audio": ("audio|recording|sound", "aac|flac|m4a|mp3|oga|ogg|opus|wav|weba"),
}


def medium_of(heading: str, cell: Any) -> str | None:
    """Tell what a cell links to, by its extension or else by its heading.

    >>> [medium_of("url", one) for one in ("https://a.test/1.WAV?s=2", "https://a.test/1", "a.png")]
    ['audio', None, None]
    """
    if not isinstance(cell, str) or not _LINK.fullmatch(cell):
        return None
    for medium, (_, extensions) in _MEDIA.items():
        if re.search(rf"\.({extensions})($|[?#])", cell, re.I):
            return medium
    return next(
        (one for one, (words, _) in _MEDIA.items() if re.search(words, heading, re.I)), None
    )


def links_in(record: Mapping[str, Any]) -> dict[str, str]:
    return {key: cell for key, cell in record.items() if medium_of(key, cell)}
