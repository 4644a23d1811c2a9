"""All the questions of a project draw on one budget."""

import re
from contextlib import closing

import pytest
from sqlalchemy import select

from harness.project import ProjectClient
from labelfuse.projects import store
from labelfuse.projects.schemas import NewProject
from labelfuse.runtime import schema, tables
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings

YES_OR_NO = {"classes": ["no", "yes"]}
OPTIONAL = YES_OR_NO | {"optional": True}


def with_tasks(http, questions, **settings):
    project = ProjectClient.create(http, [], questions=questions, **settings)
    project.post("tasks", tasks=[{"task": f"t{n}", "text": "Is it?"} for n in range(20)])
    project.settled()
    return project


def work(project, annotators, questions):
    for who in annotators:
        while tasks := project.post("next-tasks", annotator=who, count=20)["tasks"]:
            answers = [
                {"task": one["task"], "annotator": who, "question": name, "label": "yes"}
                for one in tasks
                for name in questions
            ]
            project.post("annotations", annotations=answers)
        progress = project.settled()
    return progress


def test_an_optional_question_that_nobody_answers_takes_none_of_the_budget(http):
    project = with_tasks(http, {"a": YES_OR_NO, "b": YES_OR_NO, "c": OPTIONAL}, budget=30)
    progress = work(project, "x", "ab")
    # The last two would not pay for a task on which all three questions are answered.
    assert (progress["spent"], progress["is_budget_spent"], progress["finished"]) == (
        28,
        True,
        True,
    )


def test_a_question_that_is_added_draws_on_what_is_left(http):
    project = with_tasks(http, {"a": YES_OR_NO}, budget=30)
    assert work(project, "x", "a")["spent"] == 20
    project.change(questions={"b": OPTIONAL})
    assert not project.settled()["finished"]
    assert work(project, "y", "ab")["spent"] == 30


def test_the_advised_budget_is_that_of_all_the_questions(http):
    questions = {"a": YES_OR_NO, "b": YES_OR_NO}
    project = with_tasks(http, questions, budget=40, min_annotations=2, max_annotations=2)
    warnings = " ".join(work(project, "x", "ab")["warnings"])
    (advised,) = map(int, re.findall(r"A budget of about (\d+)", warnings))
    assert advised == pytest.approx(80, abs=4)
    reply = project.http.patch(project.path, params={"question": "b"}, json={"budget": advised})
    assert reply.json()["budget"] == project.http.get(project.path).json()["budget"] == advised
    assert work(project, "y", "ab")["statuses"]["needs_annotations"] == 0


def test_stored_shares_of_a_budget_are_added_up(tmp_path):
    stored = {"plain": 7, "form": 5, "form/b": 4, "free": None, "free/b": 3}
    with closing(Database(Settings(data_dir=tmp_path, database_url=None))) as database:
        schema.migrate(database, "0018")
        with database.write() as connection:
            for name, budget in stored.items():
                settings = NewProject(name="any", budget=budget, **YES_OR_NO).by_question()[None]
                store.create(connection, name, **settings)
        schema.migrate(database)
        with database.read() as connection:
            columns = tables.projects.c
            budgets = dict(connection.execute(select(columns.name, columns.budget)).all())
    assert budgets == {"plain": 7, "form": 9, "form/b": 9, "free": None, "free/b": None}


def take(project, who, question=None):
    route = f"next-tasks?question={question}" if question else "next-tasks"
    return len(project.post(route, annotator=who, count=20)["tasks"])


def test_a_task_that_is_held_for_one_question_takes_more_of_the_budget_for_the_others(http):
    project = with_tasks(http, {"a": YES_OR_NO, "b": YES_OR_NO}, budget=25)
    assert (take(project, "x", "a"), take(project, "x"), take(project, "x")) == (20, 5, 5)
    assert take(project, "y") == 0


def test_leases_for_an_optional_question_count_whoever_asks_next(http):
    project = with_tasks(http, {"a": YES_OR_NO, "b": OPTIONAL}, budget=70)
    work_done = [{"task": f"t{n}", "annotator": "w", "label": "no"} for n in range(20)]
    for question in "ab":
        project.post(f"annotations?question={question}", annotations=work_done)
    project.settled()
    assert (take(project, "x", "b"), take(project, "y", "a")) == (20, 9)


def test_a_release_records_that_the_budget_fell_short(http):
    project = with_tasks(http, {"a": YES_OR_NO}, budget=10)
    work(project, "x", "a")
    assert any("A budget of" in one for one in project.post("releases", name="v1")["warnings"])
