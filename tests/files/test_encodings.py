"""Text comes out as it was saved, however odd it looks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelfuse.errors import BadFile
from labelfuse.files.sheets.source import Source

WESTERN = ["x", "café", "Größe", "€5", "José\u2019s", "§¶", "™", "\x1b[0m", "charset=cp1252"]
ANY_SCRIPT = [*WESTERN, "猫", "кот", "😀", "Ã©", "\u200b"]


def tables(labels):
    rows = st.lists(st.sampled_from(labels), min_size=1, max_size=40)
    return rows.map(lambda some: "".join(f"{n};a;{label}\n" for n, label in enumerate(some)))


@pytest.fixture(scope="module")
def decoded(tmp_path_factory):
    file = tmp_path_factory.mktemp("encodings") / "file"

    def run(content, stated=None):
        file.write_bytes(content)
        notes = []
        return Source(file, stated, notes.append).text().read(), len(notes)

    return run


@given(tables(ANY_SCRIPT), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_is_read_exactly_and_without_a_note(decoded, text, encoding):
    assert decoded(text.encode(encoding)) == (text, 0)


@given(tables(WESTERN))
def test_windows_text_is_read_exactly_with_a_note(decoded, text):
    assert decoded(text.encode("cp1252")) == (text, not text.isascii())


@pytest.mark.parametrize(
    ("saved", "stated"),
    [
        ("shift_jis", "sjis"),
        ("cp1251", "windows-1251"),
        ("utf-16-le", "UTF-16LE"),
        ("utf-8-sig", "utf-8-sig"),
        ("utf-8-sig", "utf8"),
        ("utf-16", "cp1251"),
    ],
)
def test_a_stated_encoding(decoded, saved, stated):
    assert decoded("1,a,кот\n".encode(saved), stated) == ("1,a,кот\n", 0)


@pytest.mark.parametrize(
    ("content", "stated"), [(b"a\nb\n\x81", None), (b"a\nb\n\0", None), (b"a\nb\n\xe9", "utf-8")]
)
def test_what_is_not_text_is_refused_with_its_line(decoded, content, stated):
    with pytest.raises(BadFile, match="line 3: this is not readable text"):
        decoded(content, stated)
