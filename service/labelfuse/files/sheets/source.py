"""The bytes of a file or of standard input, unpacked, and the encoding of their text."""

import codecs
import gzip
import io
import math
import re
import sys
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from labelfuse.errors import BadFile
from labelfuse.files.options import Note
from labelfuse.limits import MAX_UNPACKED_BYTES
from labelfuse_models.core.caching import cached_property

_CHUNK_BYTES = 2**24
_MARKED_ENCODINGS = ["utf_32", "utf_16"]
"""These match only a file that starts with their byte order mark."""


class Source:
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self._stated_encoding = encoding
        self.note = note
        try:
            content = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        except OSError as error:
            raise self.error(str(error.strerror)) from error
        self.content = self._unpacked(content) if content.startswith(b"\x1f\x8b") else content

    def error(self, cause: str) -> BadFile:
        return BadFile(f"{self.name}: {cause}")

    def check_unpacked_size(self, size: int) -> None:
        if size > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES / 2**30:g} GiB"
            raise self.error(f"it unpacks to more than {limit}, which is the limit; split it")

    @cached_property
    def encoding(self) -> str:
        try:
            stated = self._stated_encoding and codecs.lookup(self._stated_encoding).name
        except LookupError:
            raise BadFile(
                f"--encoding: {self._stated_encoding!r} is not a known encoding"
            ) from None
        allowed = [stated.removesuffix("-sig")] if stated else ["utf_8", "cp1252"]
        matches = from_bytes(
            self.content,
            cp_isolation=_MARKED_ENCODINGS + allowed,
            threshold=math.inf,  # a table of ids does not look like prose
            preemptive_behaviour=False,  # a `charset=` inside a task's text is only text
        )
        # `best()` would rank them by plausibility, and read `€5` in UTF-8 as Windows-1252.
        match = min(matches, key=lambda one: one.encoding == "cp1252", default=None)
        text = self.content.decode(allowed[-1], "replace") if match is None else str(match)
        if match is None or "\0" in text:
            line = re.split("[\0\ufffd]", text, maxsplit=1)[0].count("\n") + 1
            cause = "this is not readable text; save it as CSV or xlsx, or give --encoding"
            raise BadFile(f"{self.name}, line {line}: {cause}")
        if match.encoding == "cp1252" and not stated:
            self.note(f"{self.name} is not UTF-8; read as Windows-1252 (--encoding names another)")
        name = codecs.lookup(match.encoding).name
        return "utf-8-sig" if name == "utf-8" and match.bom else name

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding, newline="")

    def _unpacked(self, packed: bytes) -> bytes:
        content = io.BytesIO()
        try:
            with gzip.open(io.BytesIO(packed)) as file:
                while chunk := file.read(_CHUNK_BYTES):
                    content.write(chunk)
                    self.check_unpacked_size(content.tell())
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(f"the gzip file is damaged or cut short ({error})") from error
        return content.getvalue()
