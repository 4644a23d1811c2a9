"""Small model-written files in the shapes that platforms export."""

import csv
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet


def as_bytes(content):
    if isinstance(content, list | dict):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(one) + "\n" for one in records)


def as_xlsx(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_parquet(records):
    file = io.BytesIO()
    table = records if isinstance(records, pyarrow.Table) else pyarrow.Table.from_pylist(records)
    pyarrow.parquet.write_table(table, file)
    return file.getvalue()


def result(control, *values, kind="choices"):
    value = {kind: values[0] if kind in ("rating", "number") else list(values)}
    return {"from_name": control, "to_name": "text", "type": kind, "value": value}


def annotation(number, task, user, label, minute, *more, **fields):
    """As Label Studio has it, with the label under the control `bird`."""
    return {
        "id": number,
        "task": task,
        "completed_by": user,
        "result": [*more, *([result("bird", *label.split("+"))] if label else [])],
        "was_cancelled": False,
        "ground_truth": False,
        "updated_at": f"2026-05-01T08:{minute:02}:00.000000Z",
        "lead_time": 2.5,
    } | fields


def task(number, *annotations, **fields):
    return {"id": number, "data": {"text": f"song {number}"}, "annotations": annotations} | fields


LABEL_STUDIO = [
    task(
        1,
        annotation(1, 1, 5, "wren", 9, result("confidence", 5, kind="rating")),
        annotation(2, 1, 5, "tit", 2),
        annotation(
            3, 1, {"id": 6, "email": "b@example.org"}, "tit", 3, result("runner_up", "wren")
        ),
        predictions=[{"result": [result("bird", "owl")]}],
    ),
    task(
        2,
        annotation(4, 2, 5, "owl", 4, was_cancelled=True),
        annotation(5, 2, 6, "tit", 5, ground_truth=True),
        annotation(6, 2, 7, "wren", 6),
        annotation(7, 2, 7, "", 7),
        drafts=[{"id": 1}],
    ),
    task(3),
]

LABEL_STUDIO_CSV = as_csv(
    [
        [
            "annotation_id",
            "annotator",
            "bird",
            "confidence",
            "id",
            "lead_time",
            "site",
            "updated_at",
        ],
        [10, "a@example.org", "wren", '[{"rating":2}]', 1, 3, "marsh", "2026-05-01T08:00:00Z"],
        [9, "a@example.org", "tit", "", 1, 4, "marsh", "2026-05-01T08:00:00Z"],
        [11, "b@example.org", "tit, blue", "", 2, 5, "wood", "2026-05-01T08:01:00Z"],
        ["", "", "", "", 3, "", "wood", ""],
    ]
)

MTURK = (
    "HITId,WorkerId,AssignmentStatus,SubmitTime,WorkTimeInSeconds,Input.clip,Input.text,"
    "Answer.comment,Answer.Vogel art.label,Approve,Reject\r\n"
    "H1,A,Approved,Fri May 01 08:00:00 PDT 2026,12,c1,dawn,,wren\r\n"
    "H1,B,Rejected,Fri May 01 08:01:00 PDT 2026,1,c1,dawn,,junk\r\n"
    "H2,A,Submitted,Fri May 01 08:02:00 PDT 2026,9,c2,dusk,hard,N/A\r\n"
    "H2,B,Submitted,Fri May 01 08:03:00 PDT 2026,2,c2,dusk,,tit,,too quick\r\n"
)

TOLOKA = as_csv(
    [
        [
            *("INPUT:text", "OUTPUT:bird", "GOLDEN:bird", "ASSIGNMENT:assignment_id"),
            *(f"ASSIGNMENT:{one}" for one in ("worker_id", "status", "started", "submitted")),
        ],
        [
            "dawn",
            "wren",
            "tit",
            "p1",
            "A",
            "APPROVED",
            "2026-05-01T08:00:00",
            "2026-05-01T08:00:30",
        ],
        ["du\nsk", "tit", "", "p1", "A", "APPROVED", "2026-05-01T08:00:00", "2026-05-01T08:00:30"],
        [""] * 8,
        ["dawn", "", "tit", "p2", "B", "EXPIRED", "2026-05-01T08:00:00", ""],
        ["du\nsk", "owl", "", "p3", "C", "REJECTED", "2026-05-01T08:00:00", ""],
    ],
    "\t",
)


def decision(who, answer, at=0, **fields):
    return {"_input_hash": -7, "_session_id": who, "answer": answer, "_timestamp": at} | fields


PRODIGY = [
    decision("a", "accept", 20, accept=["wren"], _task_hash=1, text="dawn"),
    decision("a", "accept", 10, accept=["tit"], _task_hash=2),
    decision("b", "accept", accept=[0], _annotator_id="bee"),
    decision("c", "reject", accept=["owl"]),
    decision("d", "ignore", accept=["owl"]),
    decision("e", "accept", accept=[]),
]

ARGILLA_FLAT = [
    {
        "id": "r1",
        "text": "dawn",
        "bird.responses": ["wren", "tit", "owl"],
        "bird.responses.users": ["a", "b", "c"],
        "bird.responses.status": ["submitted", "submitted", "draft"],
        "confidence.responses": [4, 2],
        "confidence.responses.users": ["b", "a"],
        "bird.suggestion": "owl",
    },
    {"id": "r2", "text": "dusk", "bird.responses": None, "bird.responses.users": None},
]

ARGILLA_NESTED = [
    {
        "id": "r1",
        "fields": {"text": "dawn"},
        "responses": {
            "confidence": [{"value": 4, "user_id": "b"}, {"value": 2, "user_id": "a"}],
            "bird": [{"value": "wren", "user_id": "a"}, {"value": "tit", "user_id": "b"}],
        },
    }
]
