"""Opens the files that are read together, and names the annotator of one that names nobody."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from labelfuse.errors import BadFile
from labelfuse.files.formats.detection import opened
from labelfuse.files.formats.entries import Found
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import EVERY_SHEET, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.files.values.column import Column

UNKNOWN = "unknown"

Part = tuple[Gathered, Found]


def open_all(path: Path, options: ReadOptions, note: Note) -> dict[str, Sheet]:
    """Open each file or worksheet, under the shortest name that tells it from the others."""
    paths = list({one.resolve(): one for one in (path, *(options.more_files or ()))}.values())
    stems = [Path(one.name.removesuffix(".gz")).stem for one in paths]
    folders = [one.resolve().parent.name for one in paths]
    names = next(one for one in (stems, folders, [*map(str, paths)]) if len({*one}) == len(paths))
    sheets = {}
    for name, one in zip(names, paths, strict=True):
        source = Source(one, options.encoding, note)
        if options.sheet == EVERY_SHEET:
            from labelfuse.files.sheets.workbook import worksheets

            for title in [tab.title for tab in worksheets(source, None) if tab.top]:
                key = f"{name}:{title}" if len(paths) > 1 else title
                sheets[key] = opened(source, replace(options, sheet=title))
        else:
            sheets[name] = opened(source, options)
    if not sheets:
        raise BadFile(f"{path}: the file is empty")
    return sheets


def name_annotators(files: Mapping[str, Sequence[Part]], options: ReadOptions, note: Note) -> None:
    people = {
        name: {one for table, _ in parts for one in table["annotator"].values} - {""}
        for name, parts in files.items()
    }
    # Each installation of a tool gives its first user the same id.
    is_first_user = len(files) > 1 and all(one in ({"1"}, {"admin"}) for one in people.values())
    is_by_file = options.annotator_field == "" or (is_first_user and not options.annotator_field)
    for name, parts in files.items():
        for table, found in parts:
            is_nameless = not people[name] and (options.may_lack_annotators or found.is_export)
            if (is_by_file or is_nameless) and not table["label"].is_blank:
                who = name if options.may_lack_annotators else UNKNOWN
                note(f"{table.name}: took all of its answers to be by one annotator, {who!r}")
                table.columns["annotator"] = Column.constant(who, table.length)
                table.columns["id"] = Column.blank(table.length)


def check_overlap(parts: Sequence[Part], note: Note) -> None:
    """Refuse files that give one id to different texts, as separate installations do."""
    texts: dict[str, str] = {}
    for table, found in parts:
        task, text = table["task"], table["text"]
        own = {task[row]: text[row] for row in range(table.length * (not text.is_blank))}
        shared = [one for one in own if one and own[one] and texts.get(one)]
        unlike = [one for one in shared if own[one].split() != texts[one].split()]
        heading = shlex.quote(found.fields.get("text", "").strip("'"))
        advice = f"if the files number their tasks differently, give --task-field {heading}"
        if len(unlike) * 2 > len(shared):
            rows = task.codes == task.values.index(unlike[0])
            cause = f"the task {unlike[0]!r} has another text in an earlier file; {advice}"
            raise table.error(rows, f"{cause}, or else --text-field ''")
        if not shared and ({*own.values()} & {*texts.values()}) - {""}:
            note(f"{table.name}: it shares texts but no tasks with an earlier file; {advice}")
        texts |= own
