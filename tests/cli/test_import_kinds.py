"""Importing ratings, tags and comparisons."""

import secrets

import pytest

from harness.project import ProjectClient
from tests.support.exports import annotation, as_bytes, result, task

RATINGS = "task,annotator,rating\nt1,a,2\nt1,b,3.5\nt2,a,4\n"
TAGS = "task,annotator,label\nt1,a,calls|sings\nt1,b,\nt2,a,sings\n"
PAIRS = "worker,left,right,label\na,wren,owl,owl\nb,owl,wren,tie\na,owl,tit,left\n"


@pytest.fixture
def new(http):
    return ProjectClient(http, secrets.token_hex(6))


@pytest.fixture
def send(remote_command, tmp_path):
    def run(project, content, *options, gold=None):
        files = []
        for name, given, flags in (("in", content, []), ("gold", gold, ["--gold"])):
            if given is not None:
                (tmp_path / name).write_bytes(as_bytes(given))
                files += [*flags, name]
        return remote_command("import", project.name, *files, *options)

    return run


def stored(project):
    return {
        one["task"]: (one["gold"], {a["annotator"]: a["label"] for a in one["annotations"]})
        for one in project.all_pages("tasks")
    }


@pytest.mark.parametrize(
    ("file", "options", "gold", "settings", "expected"),
    [
        (
            RATINGS,
            ["--kind", "rating", "--scale", 1, 5],
            "task,label\nt1,2.25\n",
            {"kind": "rating", "scale": [1, 5], "classes": []},
            {"t1": (2.25, {"a": 2, "b": 3.5}), "t2": (None, {"a": 4})},
        ),
        (
            TAGS,
            ["--multi-label"],
            "task,label\nt2,\n",
            {"kind": "tags", "classes": ["calls", "sings"]},
            {"t1": (None, {"a": ["calls", "sings"], "b": []}), "t2": ([], {"a": ["sings"]})},
        ),
        (
            PAIRS,
            ["--kind", "comparison"],
            "left,right,label\nwren,owl,right\n",
            {"kind": "comparison", "classes": []},
            {"owl vs wren": ("owl", {"a": "owl", "b": "tie"}), "owl vs tit": (None, {"a": "owl"})},
        ),
    ],
    ids=["rating", "tags", "comparison"],
)
def test_a_table_makes_a_project_of_its_kind_which_then_needs_no_options(
    send, new, http, file, options, gold, settings, expected
):
    assert "3 created" in send(new, file, *options, gold=gold).err
    assert http.get(new.path).json().items() >= settings.items()
    assert stored(new) == expected
    assert "0 created, 0 updated, 3 unchanged" in send(new, file, gold=gold).err


def test_a_comparison_keeps_its_sides_and_a_long_item_is_cut(send, new):
    long = "la" * 200
    assert (
        "1 items are too long"
        in send(
            new, f"task,worker,left,right,label\nt,a,{long},b,left\n", "--kind", "comparison"
        ).err
    )
    (given,) = new.all_pages("tasks")[0]["annotations"]
    assert (given["left"], given["right"]) == (given["label"], "b")
    assert long.startswith(given["left"].partition("~")[0])


@pytest.mark.parametrize(
    ("file", "kind", "gold", "expected"),
    [
        (RATINGS, "rating", 'task,label\nt1,"2,5"\nt2,\n', {"t1": 2.5}),
        (
            TAGS,
            "tags",
            "task,label\nt1,[]\nt2,\nt3,Calls;sings\n",
            {"t1": [], "t3": ["calls", "sings"]},
        ),
        (PAIRS, "comparison", "task,label\nowl vs tit,tit\nowl vs wren,\n", {"owl vs tit": "tit"}),
        (PAIRS, "comparison", "left,right,label\nwren,tit,left\n", {"tit vs wren": "wren"}),
    ],
    ids=range(4),
)
def test_gold_by_itself_skips_the_rows_that_nobody_filled_in(send, new, file, kind, gold, expected):
    send(new, file, "--kind", kind)
    send(new, None, gold=gold)
    assert {name: one for name, (one, _) in stored(new).items() if one is not None} == expected


def test_what_does_not_fit_the_project_stops_before_anything_is_stored(send, http, project):
    rated = ProjectClient.create(http, [], kind="rating", scale=[1, 3])
    assert "line 3: the answer 3.5 is off the scale of 1 to 3" in send(rated, RATINGS)
    assert "the project's scale is 1 to 3" in send(rated, RATINGS, "--scale", 1, 5)
    assert "of the kind 'rating'" in send(rated, PAIRS, "--kind", "comparison")
    assert "--option NAME" in send(project, TAGS, "--multi-label")
    tagged = ProjectClient.create(http, ["calls"], kind="tags")
    assert "--add-classes" in send(tagged, TAGS)
    assert stored(rated) == stored(project) == stored(tagged) == {}
    assert "3 created" in send(tagged, TAGS, "--add-classes").err


def test_gold_alone_does_not_show_a_new_projects_scale(send, new):
    gold = "task,label\nt,2\n"
    assert "--kind rating --scale 1 5" in send(new, None, "--kind", "rating", gold=gold)
    send(new, None, "--kind", "rating", "--scale", 1, 5, gold=gold)
    assert stored(new) == {"t": (2, {})}


def test_the_hints_for_tags_lead_to_a_project_of_classes_and_into_it(send, new):
    one_class = "task,annotator,label\nt0,a,no\n"
    assert "name them all with --class" in send(new, one_class)
    send(new, one_class, "--class", "no", "--class", "yes")
    assert "give --multi-label" in send(new, TAGS)
    assert "--option NAME" in send(new, TAGS, "--multi-label")
    send(new, TAGS, "--multi-label", "--option", "calls")
    assert stored(new)["t2"] == (None, {"a": "no"})


def selected(side):
    return {"from_name": "best", "type": "pairwise", "value": {"selected": side}}


@pytest.mark.parametrize(
    ("kind", "vote", "truth", "expected"),
    [
        ("rating", result("n", 4, kind="rating"), result("n", 2, kind="rating"), (2, {"5": 4})),
        ("rating", result("n", 0.5, kind="number"), result("n", 7, kind="number"), (7, {"5": 0.5})),
        ("tags", result("does", "b", "a"), result("does", "a"), (["a"], {"5": ["a", "b"]})),
        ("comparison", selected("right"), selected("left"), ("wren", {"5": "owl"})),
    ],
    ids=range(4),
)
def test_a_label_studio_export_and_its_webhooks_agree(send, new, kind, vote, truth, expected):
    given = [annotation(1, 9, 5, "", 1, vote), annotation(2, 9, 6, "", 2, truth, ground_truth=True)]
    exported = task(9, *given, data={"left": "wren", "right": "owl"})
    assert "1 created" in send(new, [exported], "--kind", kind).err
    assert stored(new) == {"9": expected}
    did = new.post(
        "label-studio/webhook", action="ANNOTATIONS_CREATED", annotation=given, task=[exported]
    )
    assert not any(did.values())
    assert stored(new) == {"9": expected}
