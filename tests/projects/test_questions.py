"""Several questions on a task: one project, key, post, lease and release."""

import csv
import io
import json
from pathlib import Path

import pytest

from harness.project import ProjectClient

QUESTIONS = {
    "correct": {"classes": ["no", "yes"]},
    "helpful": {"kind": "rating", "scale": [1, 5], "tolerance": 1, "target_confidence": 0.6},
    "flaws": {"kind": "tags", "classes": ["long", "rude"], "optional": True},
}


def create(http, questions=QUESTIONS, **settings):
    return ProjectClient.create(http, [], questions=questions, **settings)


@pytest.fixture
def project(http):
    return create(http)


def said(task, annotators, **labels):
    return [
        {"task": task, "annotator": who, "question": question, "label": label}
        for who in annotators
        for question, label in labels.items()
    ]


def post(project, *items):
    return project.post("annotations", annotations=[one for part in items for one in part])


def test_a_task_is_done_when_its_required_questions_are(project, other_replica):
    assert post(project, said("t", "abcde", correct="yes"))["created"] == 5
    task = other_replica.label("t")
    assert (task["status"], task["questions"]["correct"]["status"]) == ("needs_annotations", "done")
    assert (task["questions"]["helpful"]["annotations"], task["questions"]["flaws"]) == (0, None)
    assert project.get("labels", task="t", question="helpful")["labels"] == [
        task["questions"]["helpful"]
    ]
    assert project.settled()["statuses"] == {"done": 0, "needs_annotations": 1, "needs_expert": 0}

    post(
        project,
        said("t", "abcde", helpful=4),
        said("t", "a", flaws=["long"]),
        said("u", "a", helpful=1),
    )
    task = project.label("t")
    assert (task["status"], task["questions"]["flaws"]["label"]) == ("done", ["long"])
    progress = project.settled()
    assert (progress["tasks"], progress["statuses"]["done"], progress["spent"]) == (2, 1, 12)
    assert [one["tasks"] for one in progress["questions"].values()] == [2, 2, 1]
    assert [one["task"] for one in project.all_pages("labels", limit=1)] == ["t", "u"]
    assert [one["task"] for one in project.all_pages("labels", status="done")] == ["t"]
    assert project.annotators()["a"]["annotations"] == 4
    (report,) = project.get("report/annotators", annotator="a")["reports"]
    assert (report["annotations"], list(report["questions"])) == (4, list(QUESTIONS))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"question": "nice"}, "annotations[2].question: 'nice' is not one of its questions"),
        ({"question": None}, "annotations[2].question: is needed"),
        ({"question": "helpful", "label": 9}, "annotations[2].label"),
    ],
)
def test_a_batch_with_one_wrong_item_stores_nothing(project, wrong, cause):
    items = said("t", "a", correct="yes", helpful=3)
    reply = project.send("annotations", annotations=[*items, items[0] | wrong])
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text
    gold = [{"task": "t", "question": "correct", "label": "no"}] * 2
    reply = project.send("gold", gold=[*gold, gold[0] | wrong])
    assert cause.replace("annotations", "gold") in reply.json()["detail"]
    assert project.get("labels")["labels"] == []


def test_a_route_for_one_question_asks_which(project, http):
    reply = http.get(f"{project.path}/disputes")
    assert reply.status_code == 422
    assert "has 'correct', 'helpful'" in reply.json()["detail"]
    none = {"labels": [], "next_cursor": None, "total": 0, "undisputed": 0}
    assert project.get("disputes", question="correct") == none
    plain = ProjectClient.create(http)
    assert "has one question" in plain.send("annotations", annotations=said("t", "a", q="x")).text
    assert (
        "must go inside each"
        in http.post(
            "/v1/projects", json={"name": "p", "classes": ["a", "b"], "questions": QUESTIONS}
        ).text
    )


def test_a_project_with_one_named_question_works_as_a_plain_one(http):
    project = create(http, {"only": {"classes": ["x", "y"]}})
    post(project, said("t", "a", only="x"), [{"task": "t", "annotator": "b", "label": "x"}])
    assert project.label("t")["annotations"] == 2


def test_one_lease_covers_every_question_and_the_budget_all_their_answers(project):
    project.change(budget=12)
    project.post("tasks", tasks=[{"task": f"t{n}", "text": f"Text {n}."} for n in range(6)])
    project.settled()

    def take(who, count):
        return [
            one["task"] for one in project.post("next-tasks", annotator=who, count=count)["tasks"]
        ]

    first, second = take("a", 3), take("b", 3)
    assert (len(first), len(second), set(first) & set(second)) == (3, 1, set())
    post(project, said(first[0], "a", correct="yes", helpful=2), said(first[1], "a", correct="no"))
    assert take("a", 3) == first[1:]
    assert project.get("tasks", task="t5", question="helpful")["tasks"][0]["text"] == "Text 5."
    assert project.http.get(project.path).json()["budget"] == 12


def test_a_question_can_be_added_later_even_to_a_plain_project(deployment):
    project = ProjectClient.create(deployment.client(), machines=["llm:*"])
    other_replica = ProjectClient(deployment.client(replica=-1), project.name)
    project.post(
        "annotations", annotations=[{"task": "t", "annotator": who, "label": "x"} for who in "abcd"]
    )
    project.post("tasks", tasks=[{"task": "t", "metadata": {"batch": 1}}])
    assert other_replica.label("t")["status"] == "done"

    changed = project.change(
        questions={"correct": QUESTIONS["correct"], "label": {"min_annotations": 2}}
    )
    assert [
        (name, one["machines"], one["min_annotations"])
        for name, one in changed["questions"].items()
    ] == [
        ("label", ["llm:*"], 2),
        ("correct", ["llm:*"], 2),
    ]
    task = other_replica.label("t")
    assert (task["status"], task["questions"]["label"]["label"]) == ("needs_annotations", "x")
    assert project.get("tasks", question="correct")["tasks"][0]["metadata"] == {"batch": 1}
    assert [
        one["name"]
        for one in project.http.get("/v1/projects", params={"limit": 10_000}).json()["projects"]
        if project.name in one["name"]
    ] == [project.name]


def test_one_release_holds_every_question(project):
    post(
        project,
        said("t", "abcde", correct="yes", helpful=4),
        said("u", "abcde", correct="no"),
        said("t", "a", flaws=[]),
    )
    project.settled()
    made = project.post("releases", name="v1", status="done")
    assert [one["tasks"] for one in made["questions"].values()] == [1, 1, 1]
    project.post("releases", name="v2")

    def download(path, kind):
        return project.http.get(f"{project.path}/{path}", params={"format": kind}).text

    for path in ("releases/v2/labels", "export/labels"):
        rows = list(csv.DictReader(io.StringIO(download(path, "csv"))))
        assert [
            (one["task"], one["status"], one["correct.label"], one["flaws.label"]) for one in rows
        ] == [
            ("t", "done", "yes", "[]"),
            ("u", "needs_annotations", "no", ""),
        ]
    assert json.loads(download("releases/v1/labels", "jsonl"))["questions"]["helpful"][
        "label"
    ] == pytest.approx(4, abs=0.3)
    page = project.http.get(f"{project.path}/releases/v2/report").text
    assert all(f"{project.name}: {name}</h1>" in page for name in QUESTIONS)
    assert [one["name"] for one in project.get("releases")["releases"]] == ["v2", "v1"]


def test_the_expert_gets_every_question_from_one_queue(project):
    for task in "tuv":
        post(project, said(task, "ab", correct="yes", helpful=3))
    project.settled()
    answered = set()
    while tasks := project.post("review/next")["tasks"]:
        truth = {"correct": "no", "helpful": 5}
        project.post(
            "gold",
            gold=[
                {"task": one["task"], "question": one["question"], "label": truth[one["question"]]}
                for one in tasks
            ],
        )
        answered |= {(one["task"], one["question"]) for one in tasks}
    assert len(answered) == 6
    assert project.settled()["finished"]


def test_exclusion_erasure_and_deletion_reach_every_question(deployment, project):
    post(
        project,
        said("t", "ab", correct="yes", helpful=3),
        said("u", "a", helpful=3),
        said("t", "c", helpful=1),
    )
    project.settled()
    key = deployment.client(key=project.post("keys", scopes=["admin"])["key"])
    keyed = ProjectClient(key, project.name)

    def counts():
        return [one and one["annotations"] for one in keyed.label("t")["questions"].values()]

    keyed.post("annotators/exclude", annotator="c")
    assert counts() == [2, 2, None]
    keyed.post("annotators/erase", annotator="b")
    assert counts() == [1, 1, None]
    keyed.post("annotations/retract", annotations=[{"task": "t", "annotator": "a"}])
    assert counts() == [0, 0, None]
    assert {
        one["details"].get("question")
        for one in keyed.get("audit")["entries"]
        if one["action"] == "annotator.erase"
    } == {"correct", "helpful"}
    keyed.post("tasks/delete", tasks=[{"task": "u"}])
    assert project.settled()["tasks"] == 1
    assert key.delete(project.path, params={"confirm": project.name}).is_success
    assert create(project.http, name=project.name).get("labels")["labels"] == []


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_one_job_trains_every_question_and_each_informs_the_others(http):
    project = create(http, {"known": {"classes": ["x", "y"]}, "new": {"classes": ["p", "q"]}})
    truth = {f"t{n}": "xy"[n % 2] for n in range(80)}
    for number, (task, label) in enumerate(truth.items()):
        post(
            project,
            said(task, ["good", "fine", "able"], known=label),
            said(task, ["bad"], known="xy"[number // 2 % 2]),
        )
    post(project, said("t0", ["good"], new="q"), said("t0", ["bad"], new="p"))
    assert project.label("t0")["questions"]["new"]["tie"]
    project.settled()
    job = project.train("auto")
    assert {name: one["status"] for name, one in job["questions"].items()} == dict.fromkeys(
        ("known", "new"), "succeeded"
    )
    label = project.label("t0")["questions"]["new"]
    assert (label["label"], label["tie"], bool(label["model_version"])) == ("q", False, True)


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_commands_name_a_question_after_a_slash(project, remote_command):
    post(project, said("t", "a", correct="yes", helpful=3))
    remote_command("gold", "set", f"{project.name}/correct", "t", "no")
    assert project.label("t")["questions"]["correct"]["method"] == "gold"
    assert "question: is needed" in remote_command("gold", "history", project.name)


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_gold_of_every_kind_is_set_from_the_command_line(project, remote_command):
    box = {"x": 1, "y": 2, "width": 3, "height": 4, "class": "x"}
    given = {
        "class": ({"classes": ["[x]", "y"]}, "[x]"),
        "rating": ({"scale": [1, 5]}, 2.5),
        "tags": ({"classes": ["x", "y"]}, ["x", "y"]),
        "spans": ({"classes": ["x"]}, [{"start": 0, "end": 3, "class": "x"}]),
        "boxes": ({"classes": ["x"]}, [box]),
        "transcript": ({}, "[1]"),
    }
    questions = {kind: {"kind": kind, **settings} for kind, (settings, _) in given.items()}
    project.http.post("/v1/projects", json={"name": "every", "questions": questions})
    every = ProjectClient(project.http, "every")
    every.post("tasks", tasks=[{"task": "t", "text": "Ada wrote."}])
    for kind, (_, label) in given.items():
        typed = label if isinstance(label, str) else json.dumps(label)
        remote_command("gold", "set", f"every/{kind}", "t", typed)
        assert (
            "already was"
            in remote_command("gold", "set", f"every/{kind}", "t", typed, "--expected", typed).err
        )
        found = every.label("t")["questions"][kind]["label"]
        if kind in ("spans", "boxes"):
            found = [{name: one[name] for name in label[0]} for one in found]
        assert found == label
    assert '["x", "y"]' in remote_command("gold", "history", "every/tags").out
    assert "is not a JSON list" in remote_command("gold", "set", "every/spans", "t", "[{")


def test_a_release_counts_tasks_by_all_their_required_questions(project):
    post(project, said("t", "abcde", correct="yes", helpful=4), said("u", "abcde", correct="no"))
    post(project, said("t", "a", flaws=["long"]))
    made = project.post("releases", name="v1")
    assert made["questions"]["correct"]["statuses"]["done"] == 2
    for release in (made, *project.get("releases")["releases"]):
        assert release["statuses"] == {"done": 1, "needs_annotations": 1, "needs_expert": 0}
    written = project.http.get(f"{project.path}/releases/v1/labels").text.splitlines()
    assert [json.loads(one)["status"] for one in written] == ["done", "needs_annotations"]
    post(project, said("w", "abcde", correct="no"))
    assert project.post("releases", name="v2", status="done")["tasks"] == 1
    project.post("tasks/delete", tasks=[{"task": "u"}], from_releases=True)
    assert project.get("releases/v1")["statuses"]["needs_annotations"] == 0


def mixed_crowd():
    """`bad` marks the wrong word, and is one of the two who answer the second question."""
    rows = []
    for n in range(12):
        right, wrong = ("no", "yes") if n % 2 else ("yes", "no")
        for who, start in {"g1": 0, "g2": 0, "g3": 0, "bad": 4}.items():
            rows += said(
                f"t{n:02}", [who], names=[{"start": start, "end": start + 3, "class": "P"}]
            )
        rows += said(f"t{n:02}", ["g1"], sure=right) + said(f"t{n:02}", ["bad"], sure=wrong)
    return rows


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_spans_tell_whom_to_trust_on_classes_in_a_project_as_in_a_file(http, remote_command):
    questions = {"names": {"kind": "spans", "classes": ["P"]}, "sure": QUESTIONS["correct"]}
    project, rows = create(http, questions | {"flaws": QUESTIONS["flaws"]}), mixed_crowd()
    post(project, rows)
    project.caught_up()
    told = remote_command("jobs", "start", project.name, "auto", "--wait").err
    assert "names: auto version 1 is live" in told
    assert "sure: auto version 1 is live" in told
    served = [one["questions"]["sure"] for one in project.all_pages("labels")]
    assert [one["label"] for one in served] == ["yes", "no"] * 6
    assert min(one["confidence"] for one in served) > 0.6

    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "or --all-questions" in remote_command("aggregate", "in.jsonl")
    remote_command("aggregate", "in.jsonl", "--all-questions", "-o", "out.jsonl")
    written = map(json.loads, Path("out.jsonl").read_text().splitlines())
    from_file = [one["confidence"] for one in written if one["question"] == "sure"]
    assert from_file == pytest.approx([one["confidence"] for one in served])


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_commands_show_each_of_several_questions(project, remote_command):
    run, name = remote_command, project.name
    for n in range(10):
        post(project, said(f"t{n}", "ab", correct="yes", helpful=3))
        truths = {"correct": "yes", "helpful": 3}.items()
        project.post(
            "gold", gold=[{"task": f"t{n}", "question": q, "label": it} for q, it in truths]
        )
    found = json.loads(run("evaluate", "--project", name, "--json").out)["questions"]
    assert list(found) == ["correct", "helpful"]
    assert found["helpful"]["methods"][0]["measures"] == {"rmse": pytest.approx(0, abs=0.1)}
    assert f"{name}/QUESTION" in run("evaluate", "--project", name, "--plot", "plot.png")
    rows = [line.split() for line in run("projects", "list").out.splitlines()]
    assert [row[-1] for row in rows if row[0].startswith(name)] == ["class", "rating", "tags"]
    for ending in ("csv", "jsonl", "parquet"):
        run("export", name, "labels", "-o", f"labels.{ending}")
        assert "export each one by itself" in run("import", name, f"labels.{ending}")
    run("export", f"{name}/correct", "labels", "-o", "one.csv")
    assert "10 unchanged" in run("import", f"{name}/correct", "one.csv").err
    assert "there is no project 'new'" in run("import", "new/correct", "one.csv")


def test_no_question_joins_or_leaves_a_release(project):
    post(project, said("t", "a", correct="yes", helpful=2))
    project.post("releases", name="v1")
    project.change(questions={"late": {"classes": ["no", "yes"]}})
    labels = f"{project.path}/releases/v1/labels"
    before = project.http.get(labels).raise_for_status().content
    assert project.send("releases?question=late", name="v1").status_code == 409
    assert project.http.delete(f"{project.path}/releases/v1?question=helpful").status_code == 409
    assert project.http.get(labels).content == before
    project.post("releases?question=late", name="alone")
    assert project.http.delete(f"{project.path}/releases/alone?question=late").is_success


def test_an_optional_question_keeps_spans_inside_the_text(http):
    names = {"kind": "spans", "classes": ["name"], "optional": True}
    project = create(http, {"correct": QUESTIONS["correct"], "names": names})
    project.post("tasks", tasks=[{"task": "t", "text": "Ada."}])
    (answer,) = said("t", "a", names=[{"start": 2, "end": 50, "class": "name"}])
    assert "outside its text" in project.send("annotations", annotations=[answer]).text
    gold = {"task": "t", "question": "names", "label": answer["label"]}
    assert "outside its text" in project.send("gold", gold=[gold]).text


@pytest.mark.parametrize("optional", [False, True])
def test_a_comparison_that_is_added_later_gets_the_pairs_and_no_answer(http, optional):
    project = create(http, {"better": {"kind": "comparison"}})
    project.post("tasks", tasks=[{"task": "t", "left": "A", "right": "B"}])
    project.change(questions={"safer": {"kind": "comparison", "optional": optional}})
    project.settled()
    assert project.get("tasks", task="t", question="safer")["tasks"][0]["pair"] == ["A", "B"]
    assert (project.label("t")["questions"]["safer"] is None) == optional


def test_a_replica_that_only_gets_posts_learns_of_a_new_question(deployment):
    project = ProjectClient.create(deployment.client())
    replica = ProjectClient(deployment.client(replica=-1), project.name)
    answers = [{"task": "t", "annotator": "a", "label": "x"}]
    replica.post("annotations", annotations=answers)
    project.change(questions={"late": {"classes": ["x", "y"]}})
    replica.send("annotations", annotations=answers)  # this one finds that its copy is old
    assert replica.send("annotations", annotations=answers).status_code == 422
