"""Each hint in a refusal or a note is followed here, and must then do what it promised."""

import csv
import io
import shlex
import warnings
from pathlib import Path
from typing import NamedTuple

import pandas
import pytest

import labelfuse
from labelfuse import LabelfuseError
from tests.support.exports import annotation, as_bytes, as_xlsx, result, task

HEADER = "task,annotator,label"
PAIRS = "annotator,left,right,label\n"
BY_COLUMN = "task,annotator,bird,sings\n1,a,wren,yes\n1,b,wren,yes\n2,a,owl,no\n2,b,owl,no\n"
WIDE = "task,r1_bird,r1_sings,r2_bird,r2_sings\n1,wren,yes,wren,yes\n2,owl,no,owl,no\n"
CONTROLS = [task(1, annotation(1, 1, 5, "wren", 1, result("mood", "calm")))]
REPEATS = "task,line,annotator,label\n" + "".join(
    f"{t},{line},{who},{'xy'[line]}\n" for t in "pq" for line in (0, 1) for who in "ab"
)
SURVEY = "name,t1,t2,t3,t4\nann,x,y,x,y\nbo,x,y,y,y\ncy,x,y,x,\n"
SHEET = [HEADER.split(","), ["t", "a", "x"]]


class Hint(NamedTuple):
    file: object
    hint: str
    """As the message has it. Any words after the flag are ours, where it gives none."""
    gives: str
    """Is in the notes or the result once it is followed."""
    given: str = ""
    other: object = None
    """The content of the file `other`."""


HINTS = [
    Hint("t,a,x\nt,b,x\nu,a,y\n", "--no-header", "3 used"),
    Hint("x,,x,x\ny,y,,y\nx,x,x,\n,y,y,x\n", "--no-header", "12 used"),
    Hint("photo,annotator,label\nt,a,x\n", "--task-field| photo", "t,x"),
    Hint("task,who,label\nt,a,x\n", "--annotator-field| who", "1 used"),
    Hint("task,label\nt,x\n", "--annotator-field ''", "one annotator, 'in'"),
    Hint("task,annotator,said\nt,a,x\n", "--label-field| said", "t,x"),
    Hint("task,annotator,score\nt,a,2\nt,b,4\n", "--kind rating", "ratings from 2 to 4"),
    Hint("task,annotator,tags\nt,a,x|y\n", "--kind tags", "p_x,p_y"),
    Hint(PAIRS + "a,x,y,y\n", "--kind comparison", "item,score"),
    Hint("task," + PAIRS + "t,a,x,y,y\n", "--kind comparison", "item,score"),
    Hint(
        [task(1, annotation(1, 1, 5, "", 1, result("n", 2.5, kind="number")))],
        "--kind rating",
        "from 2 to 3",
    ),
    Hint(BY_COLUMN, "--all-questions", "1,sings,yes"),
    Hint(WIDE, "--all-questions", "1,sings,yes"),
    Hint(WIDE, "--question| sings", "1,yes"),
    Hint(WIDE, "--label-field| '*_sings'", "1,yes"),
    Hint(WIDE, "--format wide", "8 used"),
    Hint(CONTROLS, "--all-questions", "1,mood,calm"),
    Hint(CONTROLS, "--question| mood", "1,calm"),
    Hint(CONTROLS, "--label-field| mood", "1,calm"),
    Hint(SURVEY, "--transpose", "11 used"),
    Hint("task,r1,r2,hard\n1,x,x,x\n2,y,y,x\n3,x,y,y\n", "--label-field r1,r2", "6 used"),
    Hint("task,yes,no\n1,3,0\n2,1,3\n", "--format wide", "4 used"),
    Hint("task,r1,r2,final\n1,x,y,y\n2,y,y,y\n", "--gold-field| final", "and 2 gold"),
    Hint(REPEATS, "--task-field task,line", "8 used"),
    Hint(REPEATS, "--question-field line", "p,1,y"),
    Hint(REPEATS, "--keep-latest", "4 replaced"),
    Hint(f"{HEADER}\nt,a,x\nt,a,y\nu,a,x\nu,a,z\n", "--multi-label", '"[""x"",""y""]"'),
    Hint(f"{HEADER}\nt,a,x|y\nt,b,x\n", "--multi-label", "p_x,p_y"),
    Hint(f"{HEADER}\nt,a,x|y\nt,b,x\n", "--exact-labels", "'x', 'x|y'"),
    Hint(f"{HEADER}\nt,a,x+y\nt,b,x\nu,a,y\n", "--separator '+'", "are 'x', 'y'\n", "--kind tags"),
    Hint(f"{HEADER}\nt,a,x\nt,b,\n", "--skip-empty", "1 used", "--kind tags"),
    Hint(f"{HEADER}\nt,a,\n", "--class| x", "p_x", "--kind tags"),
    Hint(
        f"{HEADER}\nt,a,x\n",
        "--keep-empty",
        "t,[]",
        "--kind tags --skip-empty --gold other",
        "task,label\nt,\n",
    ),
    Hint(f"{HEADER}\nt,a,cat\nt,b,Cat\n", "--exact-labels", "'Cat', 'cat'"),
    Hint(f"{HEADER}\n5.0,a,x\n", "--exact-labels", "5.0,x"),
    Hint(f"{HEADER}\nt,a,0\nt,b,NA\nu,a,1\n", "--exact-labels", "p_NA"),
    Hint(f"{HEADER}\nt,NA,x\nt,NA,y\n", "--exact-labels", "1 replaced"),
    Hint(f"{HEADER}\nt,a,x\nt,b,?\n", "--missing| ?", "1 used"),
    Hint(f"{HEADER},second_choice\nt,a,x,no\nu,a,y,x\n", "--missing| no", "are 'x', 'y'\n"),
    Hint(f"{HEADER}\n=1,a,x\n", "--raw", "\n=1,x"),
    Hint(f"{HEADER}\nt,a,3\n", "--scale 1 5", "from 1 to 5", "--kind rating"),
    Hint(f"{HEADER}\nt,a,3\nt,b,99\n", "--missing| 99", "1 used", "--kind rating --scale 1 5"),
    Hint(f"{HEADER}\nt,a,3\nt,b,4\n", "--kind rating", "from 1 to 5", "--scale 1 5"),
    Hint(f"{HEADER},confidence\nt,a,x,4\n", "--confidence-scale 1 5", "1 used"),
    Hint(f"{HEADER},annotated_at\nt,a,x,01/02/2026\n", "--date-order| day-first", "1 used"),
    Hint(f"{HEADER},timestamp\nt,a,x,soon\nt,a,y,late\n", "--annotated-at-field ''", "t,y"),
    Hint(f"{HEADER},truth\nt,a,x,z\n", "--gold-field| truth", "t,z"),
    Hint(f"{HEADER},p_x,p_y\nt,llm:a,x,0.9,0.1\n", "--machines 'llm:*'", "1 used"),
    Hint(f"{HEADER},question\nt,a,x,p\nt,a,y,q\nt,b,x,\n", "--question-field ''", "1 replaced"),
    Hint(f"{HEADER},project\nt,a,x,p\nt,b,x,q\n", "--project-field ''", "task,label"),
    Hint(
        f"{HEADER}\nt,a,x\n", "--picked random", "and 1 gold", "--gold other", "task,label\nt,x\n"
    ),
    Hint(PAIRS + "a,x,y,1\nb,y,x,0\n", "--winners 1,0", "high\nx,", "--kind comparison"),
    Hint(PAIRS + "a,x,y,1\nb,y,x,0\n", "--winners 0,1", "high\ny,", "--kind comparison"),
    Hint(PAIRS + "a,x,y,1\nb,y,x,2\n", "--winners 2,1", "high\ny,", "--kind comparison"),
    Hint(PAIRS + "a,x,y,y\n", "--kind comparison", "x vs y,y,x", "--pairs"),
    Hint(
        "annotator,p,q,label\na,x,y,y\n",
        "--left-field| p --right-field q",
        "high\ny,",
        "--kind comparison",
    ),
    Hint(
        "judge,id1,id2,x1,x2,rank1,rank2\na,p,q,r,s,2,1\n",
        "--left-field id1",
        "high\nq,",
        "--kind comparison",
    ),
    Hint(
        "id,sentence,label\n1,p,x\n2,q,y\n",
        "--task-field sentence",
        "p,x",
        "other",
        "id,sentence,label\n1,q,y\n2,p,x\n",
    ),
    Hint(
        "id,text,label\n1,p,x\n2,q,y\n",
        "--text-field ''",
        "4 used",
        "other",
        "id,text,label\n1,q,y\n2,p,x\n",
    ),
    Hint(
        f"{HEADER}\nt,a,x\nu,a,x\n",
        "--annotator-field ''",
        "4 used",
        "other",
        f"{HEADER}\nt,a,y\nu,a,y\n",
    ),
    Hint(as_xlsx(One=SHEET, Two=SHEET), "--sheet| Two", "sheet 'Two'"),
    Hint(f"{HEADER}\nt,a,да\n".encode("cp1251"), "--encoding| cp1251", "t,да"),
]


def said(output):
    return output if isinstance(output, str) else output.err + output.out


@pytest.mark.thorough
@pytest.mark.parametrize("case", HINTS, ids=[one.hint for one in HINTS])
def test_a_hint_does_what_it_says(aggregate, case):
    if case.other:
        Path("other").write_bytes(as_bytes(case.other))
    given = [*shlex.split(case.given)]
    assert case.hint.partition("|")[0] in said(aggregate(case.file, *given))
    followed = aggregate(case.file, *given, *shlex.split(case.hint.replace("|", "")))
    assert not isinstance(followed, str), followed
    assert case.gives in said(followed)


@pytest.mark.parametrize("name", [("report",), ("evaluate",)])
@pytest.mark.parametrize("file", [BY_COLUMN, WIDE, CONTROLS], ids=range(3))
def test_a_command_for_one_question_does_not_offer_them_all(command, name, file):
    Path("in").write_bytes(as_bytes(file))
    refusal = command(*name, "in")
    assert "--label-field" in refusal
    assert "--all-questions" not in refusal


@pytest.mark.parametrize("file", [WIDE, CONTROLS], ids=range(2))
def test_an_import_takes_the_question_that_it_asked_for(command, file):
    Path("in").write_bytes(as_bytes(file))
    arguments = ("import", "birds", "in", "--dry-run")
    assert "choose one with --question" in command(*arguments)
    assert "'wren'" in command(*arguments, "--question", "bird").out


def test_the_option_for_the_annotations_sheet_is_not_offered_for_gold(aggregate):
    gold = [["task", "label"], ["t", "x"]]
    Path("gold.xlsx").write_bytes(as_xlsx(One=gold, Two=gold))
    assert "save that one by itself" in aggregate(f"{HEADER}\nt,a,x\n", "--gold", "gold.xlsx")


@pytest.mark.thorough
@pytest.mark.parametrize(
    "case", [one for one in HINTS if isinstance(one.file, str)], ids=lambda one: one.hint
)
def test_a_data_frame_is_never_offered_a_flag(case):
    header, *rows = csv.reader(io.StringIO(case.file))
    given = shlex.split(case.given)
    kind = given[1] if given[:1] == ["--kind"] else "class"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            labelfuse.aggregate(pandas.DataFrame(rows, columns=header), kind=kind)
        except LabelfuseError as error:
            warnings.warn(str(error), stacklevel=1)
    assert [str(one.message) for one in caught if "--" in str(one.message)] == []
