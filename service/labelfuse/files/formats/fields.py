"""Finds the columns, controls or questions that hold each part of an annotation."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.entries import SIDES
from labelfuse.files.options import ReadOptions, flag
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells, media
from labelfuse_models.cells import spelling
from labelfuse_models.cells.spelling import fold

USUAL_NAMES = {
    "task": (
        *("task", "task_id", "taskid", "item", "item_id", "example_id", "question_id"),
        "subject_ids",
    ),
    "annotator": (
        *("annotator", "annotator_id", "worker", "worker_id", "workerid", "performer"),
        *("rater", "rater_id", "coder", "labeler", "labeller", "user_id", "user"),
        *("user_name", "username", "annotator_name", "coder_id"),
    ),
    "label": ("label", "labels"),
    "confidence": ("confidence", "certainty"),
    "second_choice": ("second_choice", "runner_up", "second_label"),
    "suggested": ("suggested",),
    "annotated_at": ("annotated_at", "updated_at", "submitted_at", "timestamp", "created_at"),
    "seconds": ("seconds", "time_spent", "lead_time", "duration"),
    "text": ("text", "sentence", "content"),
    "gold": ("gold", "gold_label", "true_label", "ground_truth", "truth"),
}
REQUIRED = ("task", "annotator", "label")
STRICT = ("confidence", "second_choice", "annotated_at")
"""Under these very names a bad cell is an error. Any other name may mean something else."""
REMARKS = ("comment", "comments", "feedback", "note", "notes", "remarks", "reason", "rationale")
ROW_ID = re.compile(
    r"(_|row|annotation|assignment|classification|response|judge?ment|answer|label|record|uu)?"
    r"_?(id|number|no)|row|index|unnamed:_0|_index_level_0_|"
)
"""Matches the folded heading of a number that each answer has to itself."""

_NOT_A_LABEL = {*USUAL_NAMES["confidence"], *USUAL_NAMES["second_choice"], "suggested", *REMARKS}


class SeveralQuestions(BadFile):
    """Several fields could be the label."""

    def __init__(
        self,
        file: str,
        fields: Mapping[str, str],
        cause: str = "",
        also: str = "",
        kinds: Mapping[str, str] | None = None,
    ) -> None:
        """`fields` has, by question, the `label_field` that reads it. `also` ends the message.

        `kinds` has, by field, the kind that the file says it is.
        """
        self.kinds = kinds or {}
        cause = cause or f"the label could be in {listing(sorted(fields), most=25)}"
        super().__init__(f"{file}: {cause}; choose one with --question or --label-field")
        self.also = also
        self.fields = fields


def usual_names(options: ReadOptions) -> dict[str, tuple[str, ...]]:
    more = options.asks.cells.headings
    return {role: (*names, *more.get(role, ())) for role, names in USUAL_NAMES.items()}


def shown(sheet: Sheet) -> str:
    return f"the columns are {listing([cell[:40] for cell in sheet.header], most=25)}"


def columns_named(sheet: Sheet, role: str, names: Sequence[str]) -> list[int]:
    """Find the column under the first of the names that the sheet has, if any."""
    name = next(filter(sheet.has, names), None)
    if name is None:
        return []
    if sheet.folded.count(fold(name)) > 1:
        raise sheet.header_error(f"two columns could be the {role}; rename one")
    return [sheet.folded.index(fold(name))]


def matching(sheet: Sheet, role: str, wanted: str, prefix: str = "") -> list[int]:
    """Find the columns that a name, a number, a pattern with `*` or a list of them means."""
    spellings = [wanted, *(f"{prefix}{wanted}{end}" for end in ("", ".label", ".labels") if prefix)]
    if found := columns_named(sheet, role, spellings):
        return found
    if "," in wanted:
        parts = [matching(sheet, role, part.strip(), prefix) for part in wanted.split(",")]
        return [at for part in parts for at in part] if all(parts) else []
    if re.fullmatch("[1-9][0-9]{0,5}", wanted):
        return [int(wanted) - 1] if int(wanted) <= len(sheet.header) else []
    names = among(sheet.header, wanted) or among(sheet.header, prefix + wanted)
    return [at for at, name in enumerate(sheet.header) if name in names]


def among(names: Collection[str], wanted: str) -> list[str]:
    """Find the names that are meant by one, a list, a pattern or part of a dotted path.

    >>> [among(["a.x", "a.y", "b"], wanted) for wanted in ("B,x", "a", "*.y", "b,c")]
    [['b', 'a.x'], ['a.x', 'a.y'], ['a.y'], []]
    """
    if not wanted:
        return []
    if exact := pick(names, [wanted]):
        return [exact]
    if "," in wanted:
        parts = [among(names, part.strip()) for part in wanted.split(",")]
        return list(dict.fromkeys(name for part in parts for name in part)) if all(parts) else []
    for pattern in (wanted, f"{wanted}.*", f"*.{wanted}", f"*.{wanted}.*"):
        pieces = fold(pattern).split("*")
        if len(pieces) > 1 and (found := [one for one in names if _fits(fold(one), pieces)]):
            return found
    return []


def _fits(name: str, pieces: Sequence[str]) -> bool:
    first, *middle, last = pieces
    at = len(first)
    for piece in middle:
        if (at := name.find(piece, at)) < 0:
            return False
        at += len(piece)
    return name.startswith(first) and name[at:].endswith(last)


def locate(
    sheet: Sheet, options: ReadOptions, role: str, usual: Sequence[str], prefix: str = ""
) -> list[int]:
    """Find the columns that the user named, or else the one with a usual name."""
    wanted = options.field(role)
    if wanted is None:
        if role not in REQUIRED:  # a mere guess is no reason to refuse a file
            usual = [one for one in usual if one in STRICT or sheet.folded.count(fold(one)) < 2]
        return columns_named(sheet, role, usual)
    if wanted and not (found := matching(sheet, role, wanted, prefix)):
        cause = f"no column named {wanted!r} ({flag(role)}); {shown(sheet)}"
        raise sheet.header_error(cause)
    return found if wanted else []


def roles_in(
    sheet: Sheet,
    options: ReadOptions,
    own: Mapping[str, Sequence[str]],
    *,
    asked: str = "",
    given: str = "",
    about: str = "",
) -> dict[str, list[int]]:
    """Find each role's columns in a platform's table, which has its `own` names for some.

    The headings of answers start with `asked`, those of a task's data with `given`, and those
    that say who answered and when with `about`.
    """
    found, prefixes = {}, dict.fromkeys(("task", "text", "gold", "question", "suggested"), given)
    prefixes |= dict.fromkeys(("annotator", "annotated_at"), about)
    for role, names in {**usual_names(options), "label": (), "question": ()}.items():
        prefix = prefixes.get(role, asked)
        usual = own.get(role, [prefix + name for name in names])
        found[role] = locate(sheet, options, role, usual, prefix)
    return found | sides(sheet, options, given)


def side_names(options: ReadOptions, names: Collection[str], prefix: str = "") -> dict[str, str]:
    """Find the fields of the two items compared: those that are named, or else a usual pair."""
    for usual in options.asks.cells.sides:
        wanted = (options.left_field or usual[0], options.right_field or usual[1])
        left, right = (pick(names, [prefix + one, one]) for one in wanted)
        if left and right:
            return {"left": left, "right": right}
    if not options.asks.has_sides:
        return {}
    named = listing([options.field(side) or side for side in SIDES])
    raise ValueError(
        f"the items that were compared are not under {named} (--left-field and --right-field "
        f"name others); there are {listing([one[:40] for one in names], most=25) or 'no fields'}"
    )


def sides(sheet: Sheet, options: ReadOptions, prefix: str = "") -> dict[str, list[int]]:
    """Find the columns of `left` and `right`, if the answers are comparisons."""
    found = {role: locate(sheet, options, role, (), prefix) for role in SIDES}
    if all(found.values()):
        return found
    with sheet.at(sheet.header_place):
        names = side_names(options, sheet.header, prefix)
    return {role: [sheet.header.index(name)] for role, name in names.items()}


def side_keys(file: str, options: ReadOptions, names: Collection[str]) -> dict[str, str]:
    """Find the keys of `left` and `right` among those of some records."""
    try:
        return side_names(options, names)
    except ValueError as error:
        raise BadFile(f"{file}: {error}") from None


def label_candidates(names: Collection[str]) -> list[str]:
    """Leave out confidences, second choices and remarks, unless there is nothing else."""
    return [name for name in names if _NOT_A_LABEL.isdisjoint(fold(name).split("."))] or list(names)


def only_label(file: str, candidates: Sequence[str]) -> str:
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise BadFile(f"{file}: no field holds an answer")
    raise SeveralQuestions(file, {name: name for name in candidates})


def pick(names: Collection[str], wanted: Sequence[str]) -> str | None:
    """Find the control or question that goes by the first of the wanted names."""
    if wanted and wanted[0] in names:
        return wanted[0]
    by_fold = {fold(name): name for name in names} | {name: name for name in names}
    found = (by_fold.get(one) or by_fold.get(fold(one)) for one in wanted)
    return next(filter(None, found), None)


def assign(
    file: str, options: ReadOptions, roles: Sequence[str], names: Collection[str]
) -> dict[str, str]:
    """Give each role the name that the user chose, or a usual one. A role with none is left out."""
    chosen: dict[str, str] = {}
    for role in roles:
        wanted = options.field(role)
        usual = () if role == "label" else USUAL_NAMES[role]
        if name := pick(names, usual if wanted is None else [wanted]):
            chosen[role] = name
        elif role in ("task", "label") and (found := among(names, wanted or "")):
            chosen[role] = ",".join(found) if role == "task" else only_label(file, found)
        elif wanted:
            there = listing(sorted(names), most=25) or "none"
            raise BadFile(f"{file}: no field named {wanted!r} ({flag(role)}); there are {there}")
    return chosen


def data_keys(file: str, options: ReadOptions, names: Collection[str]) -> dict[str, str]:
    """Find the roles among the keys of a task's own data. Its id is there only if the user says."""
    roles = ["text", "gold", *["task"] * bool(options.task_field)]
    return assign(file, options, roles, names) | side_keys(file, options, names)


def cells_of(
    record: Mapping[str, Any], keys: Mapping[str, str], *, has_exact_text: bool = False
) -> dict[str, str]:
    """Give a record's cells by role. A task's id may be made of several keys."""
    given = {role: spelling.text(record.get(key)) for role, key in keys.items()}
    if has_exact_text and given.get("text"):
        given["text"] = spelling.verbatim(record[keys["text"]])
    if key := keys.get("task"):
        parts = [key] if key in record else key.split(",")
        given["task"] = cells.joined([spelling.text(record.get(part)) for part in parts])
    if links := media.links_in(record):
        given["media"] = spelling.text(links)
    return given


def unasked(options: ReadOptions) -> list[str]:
    return [role for role in (*USUAL_NAMES, "question") if options.field(role) is None]
