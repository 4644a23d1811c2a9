"""Exports as the file readers take them. The exports' tests have the round trips."""

import pytest

HEADER = "task,annotator,label,confidence,second_choice,annotated_at,seconds"
GOLD = "task,label,picked,counts_as,by,note\n"
LABELS = "task,label,confidence,status,annotations,method,p_x,p_y\nt,x,0.8,done,2,auto,0.8,0.2\n"


def test_one_bare_formula_shows_that_apostrophes_are_text(read):
    assert list(read(f"{HEADER}\n'=1,a,x,,,,\n''=1,a,y,,,,\n").votes) == ["=1:a", "'=1:a"]
    assert list(read(f"{HEADER}\n=1,a,x,,,,\n'=1,a,y,,,,\n").votes) == ["=1:a", "'=1:a"]


def test_an_export_that_a_spreadsheet_has_saved_is_tidied_again(read):
    saved = f"{HEADER}\r\n1.0, a ,x,,,,\r\n2.0,'@b,X,,,,\r\n"
    assert read(saved).votes == {"1:a": "x", "2:@b": "x"}


def test_annotations_keep_their_class_beside_its_twin_in_exported_gold(read):
    found = read("task,annotator,label\nt,a,cat\nu,a,dog\n", f"{GOLD}u,Cat,,,,\nt,cat,,,,\n")
    assert (found.votes["t:a"], found.gold) == ("cat", {"t": "cat", "u": "Cat"})


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LABELS, [], "is an export of labels, not annotations; give it to --gold"),
        (f'{HEADER},confidence_scale\nt,a,x,4,,,,"[5,1]"\n', [], "line 2: the confidence_scale"),
        (
            f'{HEADER},confidence_scale\nt,a,x,4,,,,"[1,5]"\n',
            ["--confidence-scale", 1, 7],
            "the confidence scales 1 to 5 and 1 to 7 differ",
        ),
        (f"{HEADER},action,recorded_at\nt,a,x,,,,,moved,\n", [], "line 2: the action 'moved'"),
    ],
    ids=["labels", "bad scale", "other scale", "action"],
)
def test_what_is_refused(aggregate, content, options, message):
    assert message in aggregate(content, *options)
