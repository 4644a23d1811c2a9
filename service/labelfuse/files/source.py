"""The bytes of a file or of standard input, unpacked, and the encoding of their text."""

import codecs
import gzip
import io
import sys
import zlib
from functools import cached_property
from pathlib import Path

from labelfuse.errors import BadFile
from labelfuse.files.options import Note
from labelfuse.limits import MAX_UNPACKED_BYTES

_CHUNK_BYTES = 2**24
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


class Source:
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self._stated_encoding = encoding
        self._note = note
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
        marked = (name for bom, name in _BOMS if self.content.startswith(bom))
        declared = next(marked, self._stated_encoding)
        for encoding in [declared] if declared else ["utf-8", "cp1252"]:
            try:
                text = self.content.decode(encoding)
            except LookupError:
                raise BadFile(f"--encoding: {encoding!r} is not a known encoding") from None
            except UnicodeError as error:
                line = self.content.count(b"\n", 0, getattr(error, "start", 0)) + 1
                continue
            if "\0" in text:
                line = text.count("\n", 0, text.index("\0")) + 1
                break
            if not declared and encoding != "utf-8":
                self._note(
                    f"{self.name} is not UTF-8; read as Windows-1252 (--encoding names another)"
                )
            return encoding
        raise BadFile(
            f"{self.name}, line {line}: this is not readable text; save it as CSV or xlsx, "
            "or give --encoding"
        )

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
