"""A spelling of a task's id that no spreadsheet changes, for sheets that people fill in."""

import base64

from labelfuse.files.spot_check_answers import is_respelled

COLUMN = "task_code"


def code_of(task: str) -> str:
    return "t" + base64.urlsafe_b64encode(task.encode()).decode().rstrip("=")


def task_of(code: str, cell: str) -> str:
    """The id that a row's code stands for. Its `task` cell must be that id, however it was saved.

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
