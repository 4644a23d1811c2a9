"""One row for each task, with the labels of all of a project's questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from labelfuse.files.options import TableFormat
from labelfuse.files.writing import tables_out
from labelfuse.files.writing.tables_out import Columns, with_label_type
from labelfuse.projects.questions import Questions

_BESIDE: Columns = {"label": str, "confidence": float, "status": str}


def table(
    questions: Questions,
    pages: Iterable[Sequence[Mapping[str, Any]]],
    kind: TableFormat,
    *,
    raw: bool,
) -> Iterator[bytes]:
    """JSON lines keep each label whole. A table has the columns `QUESTION.label` and so on."""
    if kind is TableFormat.JSONL:
        return tables_out.json_lines(pages)
    columns: Columns = {"task": str, "status": str}
    for one in questions.asked:
        beside = with_label_type(one.question_kind.label_type, _BESIDE)
        columns |= {f"{one.question}.{name}": its_type for name, its_type in beside.items()}

    def flat(task: Mapping[str, Any]) -> dict[str, Any]:
        labels = task["questions"].items()
        return {
            **task,
            **{
                f"{question}.{name}": label and label[name]
                for question, label in labels
                for name in _BESIDE
            },
        }

    return tables_out.table(kind, columns, (list(map(flat, page)) for page in pages), raw=raw)
