"""A spelling of a task's id that no spreadsheet changes, for sheets that people fill in."""

import base64
import math
import re

from labelfuse_models.cells import spelling

COLUMN = "task_code"
DRAW_COLUMN = "draw"
"""The sheet for a spot check of a file has this code instead, which says how it was drawn."""
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MAYBE_DATE = re.compile(rf"(?=.*[0-9])(?![0-9]+$)(?:[-/.,: 0-9]|{_MONTH})++", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\s,']")
_EXACT_DIGITS, _SHOWN_PRECISION = 15, 0.005


def code_of(task: str) -> str:
    return "t" + base64.urlsafe_b64encode(task.encode()).decode().rstrip("=")


def task_of(code: str, cell: str) -> str:
    """Give the id that a row's code stands for. Its `task` cell must be some spelling of it.

    >>> task_of(code_of("007"), "7"), task_of(code_of(" a"), "a")
    ('007', ' a')
    """
    try:
        task = base64.urlsafe_b64decode(code[1:] + "==").decode()
    except ValueError:
        task = ""
    if cell != task.strip() and not is_respelled(task, cell, is_drawn=False):
        raise ValueError(
            f"the task {cell[:40]!r} does not go with its {COLUMN}; if only some columns were "
            "sorted, undo that"
        )
    return task


def is_respelled(task: str, cell: str, *, is_drawn: bool) -> bool:
    """Whether a spreadsheet may have saved this id so.

    >>> pairs = [("007", "7"), ("123456789012", "1.23457E+11"), ("1-2", "02-Jan"), ("7", "8")]
    >>> [is_respelled(task, cell, is_drawn=False) for task, cell in pairs]
    [True, True, True, False]
    """
    if _NUMBER.fullmatch(task) and _NUMBER.fullmatch(cell):
        before, after = (float(one.replace(",", ".")) for one in (task, cell))
        if len(task) > _EXACT_DIGITS or "e" in cell.lower():
            return not is_drawn and math.isclose(before, after, rel_tol=_SHOWN_PRECISION)
        return before == after
    is_date = _MAYBE_DATE.fullmatch(task) and _MAYBE_DATE.fullmatch(cell)
    return not is_drawn and (bool(is_date) or _letters(task) == _letters(cell))


def _letters(task: str) -> str:
    return _SEPARATORS.sub("", spelling.class_key(task))
