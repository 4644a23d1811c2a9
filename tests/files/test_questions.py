import json

import pytest

from labelfuse import Client
from labelfuse.errors import BadFile

BY_ROW = """task,annotator,question,label
1,a,bird,wren
1,b,bird,wren
1,a,sings,yes
1,b,sings,yes
2,a,bird,owl
2,b,bird,owl
2,a,sings,no
2,b,sings,no
"""
BY_COLUMN = "task,annotator,bird,sings\n1,a,wren,yes\n1,b,wren,yes\n2,a,owl,no\n2,b,owl,no\n"
WIDE = (
    "task,coder1_bird,coder1_sings,coder2_bird,coder2_sings\n1,wren,yes,wren,yes\n2,owl,no,owl,no\n"
)
BOTH = {("1", "bird"): "wren", ("2", "bird"): "owl", ("1", "sings"): "yes", ("2", "sings"): "no"}


def labels(rows):
    return {(row["task"], row["question"]): row["label"] for row in rows}


def label_studio(*tasks):
    def annotation(who, said):
        result = [
            {"from_name": name, "type": "choices", "value": {"choices": [label]}}
            for name, label in said.items()
        ]
        return {"completed_by": who, "result": result}

    return json.dumps(
        [
            {"id": number, "data": {}, "annotations": [annotation(who, said) for who in (7, 8)]}
            for number, said in enumerate(tasks, 1)
        ]
    )


def zooniverse(*subjects):
    def cell(said):
        tasks = [{"task": f"T{number}", "value": one} for number, one in enumerate(said)]
        return json.dumps(tasks).replace('"', '""')

    return "user_name,user_id,annotations,subject_ids\n" + "".join(
        f'{who},"{cell(said)}",{number}\n'
        for number, said in enumerate(subjects, 1)
        for who in ("ida,4", "not-logged-in-f0,")
    )


@pytest.mark.parametrize(
    ("file", "options"),
    [
        (BY_ROW, []),
        (BY_ROW.replace("question", "aspect"), ["--question-field", "aspect"]),
        (BY_COLUMN, ["--all-questions"]),
        (BY_COLUMN, ["--label-field", "bird,sings"]),
        (WIDE, ["--all-questions"]),
        (
            label_studio({"bird": "wren", "sings": "yes"}, {"bird": "owl", "sings": "no"}),
            ["--all-questions"],
        ),
    ],
    ids=range(6),
)
def test_each_question_is_labelled_with_its_own_classes(results, file, options):
    rows = results(file, *options)
    assert labels(rows) == BOTH
    assert all((row["p_yes"] == "") == (row["question"] == "bird") for row in rows)


@pytest.mark.parametrize("file", [BY_ROW, BY_COLUMN, WIDE], ids=range(3))
def test_one_question_can_be_chosen(results, file):
    rows = results(file, "--question", "sings")
    assert [row["label"] for row in rows] == ["yes", "no"]
    assert "question" not in rows[0]


@pytest.mark.parametrize("file", [BY_COLUMN, WIDE], ids=range(2))
def test_columns_of_questions_are_not_guessed_at(aggregate, file):
    assert "--all-questions" in aggregate(file)


def test_a_command_that_takes_one_question_lists_them(read):
    with pytest.raises(BadFile, match=r"'bird', 'sings'.*--question"):
        read(BY_ROW)
    with pytest.raises(BadFile, match="no question is named 'flies'; there are 'bird', 'sings'"):
        read(BY_ROW, question="flies")


def test_a_question_that_is_the_tasks_text_splits_nothing(read):
    file = "task,annotator,question,label\n1,a,Why?,x\n1,b,Why?,x\n2,a,How?,y\n"
    assert read(file).votes == {"1:a": "x", "1:b": "x", "2:a": "y"}


@pytest.mark.parametrize(
    "gold", ["task,question,label\n1,bird,owl\n", "task,bird,sings\n1,owl,\n"], ids=range(2)
)
def test_gold_settles_only_its_own_question(results, tmp_path, gold):
    (tmp_path / "gold.csv").write_text(gold)
    assert labels(results(BY_ROW, "--gold", "gold.csv")) == BOTH | {("1", "bird"): "owl"}


def test_gold_that_names_no_question_is_refused(aggregate, tmp_path):
    (tmp_path / "gold.csv").write_text("task,label\n1,owl\n")
    assert "gold needs a column `question`" in aggregate(BY_ROW, "--gold", "gold.csv")


def test_a_repeated_control_is_one_question_about_several_parts(read):
    file = label_studio({"bird_0": "wren", "bird_1": "owl"}, {"bird_0": "tit"})
    votes = read(file, label_field="bird_*").votes
    assert len(votes) == 6
    assert [votes[f"{one}:7"] for one in ("1:bird_0", "1:bird_1", "2:bird_0")] == [
        *("wren", "owl", "tit")
    ]


def test_zooniverses_numbered_tasks_are_different_questions(results, read):
    file = zooniverse(["wren", "yes"], ["owl", "no"])
    assert labels(results(file, "--all-questions")) == {
        ("1", "T0"): "wren",
        ("2", "T0"): "owl",
        ("1", "T1"): "yes",
        ("2", "T1"): "no",
    }
    assert read(file, question="T1").votes["2:not-logged-in-f0"] == "no"


RUBRIC = """task,annotator,image_url,correct,helpful,flaws
1,a,https://media.test/1,yes,5,
1,b,https://media.test/1,yes,5,
2,a,https://media.test/2,no,1,long;rude
2,b,https://media.test/2,no,2,long;rude
3,a,https://media.test/3,no,3,long
3,b,https://media.test/3,no,3,long
4,a,https://media.test/4,no,3,rude
4,b,https://media.test/4,no,3,rude
"""
RUBRIC_FIELDS = ["--label-field", "correct,helpful,flaws"]


def rubric_by_row():
    heading, *rows = (line.split(",") for line in RUBRIC.split())
    return "task,annotator,image_url,question,label\n" + "".join(
        ",".join([*row[:3], heading[at], row[at]]) + "\n" for row in rows for at in (3, 4, 5)
    )


def rubric_export():
    def annotation(number, who, correct, helpful, flaws):
        said = {
            "correct": ("choices", {"choices": [correct]}),
            "helpful": ("rating", {"rating": int(helpful)}),
            "flaws": ("choices", {"choices": flaws.split(";")}) if flaws else None,
            "names": ("labels", {"start": 0, "end": 3, "labels": ["bird"]}),
            "why": ("textarea", {"text": [f"because {number}"]}),
        }
        result = [{"from_name": n, "type": it[0], "value": it[1]} for n, it in said.items() if it]
        return {"id": number, "completed_by": who, "result": result}

    tasks = {}
    for number, line in enumerate(RUBRIC.split()[1:], 1):
        task, who, image, *said = line.split(",")
        empty = {"id": int(task), "data": {"text": "Owl calls", "image": image}, "annotations": []}
        tasks.setdefault(task, empty)["annotations"].append(annotation(number, ord(who), *said))
    return json.dumps([*tasks.values()])


RUBRICS = [(RUBRIC, RUBRIC_FIELDS), (rubric_by_row(), []), (rubric_export(), ["--all-questions"])]


@pytest.mark.parametrize(("file", "options"), RUBRICS, ids=["columns", "rows", "controls"])
def test_each_question_is_read_in_the_kind_that_it_shows(results, file, options):
    found = labels(rows := results(file, *options))
    tags = [json.loads(row["labels"]) for row in rows if row["question"] == "flaws"]
    assert found["2", "correct"] == "no"
    assert 1 < float(found["2", "helpful"]) < 2.5
    assert tags == [[], ["long", "rude"], ["long"], ["rude"]]
    assert ("1", "why") not in found


@pytest.mark.parametrize(("file", "options"), RUBRICS, ids=["columns", "rows", "controls"])
def test_a_question_can_be_given_its_kind(results, aggregate, file, options):
    rows = results(file, *options, "--kind", "helpful=class")
    assert labels(rows)["3", "helpful"] == "3"
    assert "p_5" in rows[0]
    assert "no question is named 'helps'" in aggregate(file, *options, "--kind", "helps=rating")


def test_numbers_alone_stay_classes(results):
    file = "task,annotator,a,b\n" + "".join(
        f"{n},{who},{n},{4 - n}\n" for n in (1, 2, 3) for who in "xy"
    )
    assert labels(results(file, "--label-field", "a,b"))["1", "b"] == "3"


@pytest.mark.parametrize(("file", "options"), RUBRICS, ids=["columns", "rows", "controls"])
def test_an_import_makes_one_project_of_the_questions(
    remote_command, deployment, tmp_path, request, file, options
):
    name = f"rubric-{request.node.callspec.id}"
    client = Client(deployment.urls[0], deployment.admin_key)
    (tmp_path / "in").write_text(file)
    (tmp_path / "gold.csv").write_text("task,question,label\n2,helpful,4\n3,correct,yes\n")
    remote_command("import", name, "in", *options)
    questions = client.project(name)["questions"]
    kinds = {"correct": "class", "helpful": "rating", "flaws": "tags", "names": "spans"}
    assert {one: questions[one]["kind"] for one in questions}.items() <= kinds.items()
    assert len(questions) == 3 + ("Owl" in file)

    # The project now says what is asked, and an import leaves a task's other metadata alone.
    client.set_tasks(name, [{"task": "2", "metadata": {"batch": 7}}])
    remote_command("import", name, "in")
    remote_command("import", name, "--gold", "gold.csv")
    [task] = client.tasks(f"{name}/helpful", ["2"])
    assert task["metadata"] == {"batch": 7, "image": "https://media.test/2"}
    assert (task["gold"], sorted(one["label"] for one in task["annotations"])) == (4, [1, 2])
    assert client.label(f"{name}/correct", "3")["label"] == "yes"
    assert len(client.tasks(f"{name}/flaws", ["1"])[0]["annotations"]) == 2


def test_an_import_stores_nothing_if_a_question_does_not_fit(remote_command, deployment, tmp_path):
    client = Client(deployment.urls[0], deployment.admin_key)
    asked = {"bird": {"classes": ["owl", "wren"]}, "sings": {"classes": ["no", "loudly"]}}
    client.create_project("unfitting", questions=asked)
    for file, cause in [(BY_ROW, "no class 'yes'"), (BY_ROW.replace("sings", "sing"), "'sing'")]:
        (tmp_path / "in").write_text(file)
        assert cause in remote_command("import", "unfitting", "in")
    assert not list(client.all_tasks("unfitting/bird"))
