"""Puts an uploaded file into the working folder, where the file reader can open it."""

import base64
import gzip
import io
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from labelfuse.errors import BadFile
from labelfuse.features.uploads.schemas import File
from labelfuse.limits import MAX_UPLOAD_UNPACKED_BYTES

_LONGEST_NAME = 50


def save(file: File) -> Path:
    path = Path(plain_name(file.name))
    if path.exists():
        path = Path(f"gold {path}")
    try:
        content = base64.b64decode(file.content, validate=True)
    except ValueError:
        raise BadFile(f"{path}: its content is not base64") from None
    if _unpacked_size(content) > MAX_UPLOAD_UNPACKED_BYTES:
        raise BadFile(
            f"{path}: it unpacks to more than {MAX_UPLOAD_UNPACKED_BYTES // 2**20} MiB; "
            "split it, or use `labelfuse import`"
        )
    path.write_bytes(content)
    return path


def plain_name(name: str) -> str:
    """Give a name that can only mean a file in the working folder.

    >>> [plain_name(one) for one in ("my votes.csv", "../a/b.csv", "-", "..")]
    ['my votes.csv', '_a_b.csv', 'file', 'file']
    """
    return re.sub(r"[^\w .()-]", "_", name)[-_LONGEST_NAME:].lstrip(".- ") or "file"


def _unpacked_size(content: bytes) -> int:
    # The reader has better words for a damaged file.
    with suppress(OSError, EOFError, zlib.error, zipfile.BadZipFile):
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UPLOAD_UNPACKED_BYTES + 1)
        if content.startswith(b"PK") and len(content) <= MAX_UPLOAD_UNPACKED_BYTES:
            return sum(one.file_size for one in zipfile.ZipFile(io.BytesIO(content)).infolist())
    return len(content)
