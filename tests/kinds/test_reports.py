"""Reports on the annotators of ratings, tags and comparisons."""

import numpy as np
import pytest

from harness.kinds import TAGS, crowd
from harness.servers import wait_until
from labelfuse_models.kinds.agreement import Alpha

TRAITS = {
    "rating": {"offset", "scale_use", "noise"},
    "tags": {"recall", "false_rate"},
    "comparison": {"reliability", "left_bias"},
}


def reversed_label(kind, answer, truth):
    if kind == "comparison":
        return ({answer["left"], answer["right"]} - {truth}).pop()
    return 6 - truth if kind == "rating" else sorted(set(TAGS) - set(truth))


def reports(project):
    return {one["annotator"]: one for one in project.get("report/annotators")["reports"]}


@pytest.mark.thorough
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_those_who_do_not_follow_the_tasks_are_flagged_and_the_harsh_are_not(kind, create):
    project, people = create(kind), crowd(kind, tasks=400, per_task=7)
    others = []
    for one in people.annotations[::21]:
        same = {"rating": 3, "tags": [], "comparison": one.get("left")}[kind]
        contrary = reversed_label(kind, one, people.truth[one["task"]])
        others += [one | {"annotator": "same", "label": same}]
        others += [one | {"annotator": "contrary", "label": contrary}]
    project.post_all("annotations", people.annotations + others)
    flags = {name: [it["kind"] for it in one["flags"]] for name, one in reports(project).items()}
    assert {name: kinds for name, kinds in flags.items() if kinds} == {
        **{f"a{number}": ["random"] for number in range(3)},
        "same": ["constant"],
        "contrary": ["reversed"],
    }
    before = project.get("report")["alpha"]
    for name in ("same", "contrary", "a0", "a1", "a2"):
        project.post("annotators/exclude", annotator=name)
    project.caught_up()
    wait_until(lambda: not project.get("report")["stale"])
    assert project.get("report")["alpha"] > before + 0.1


@pytest.mark.thorough
def test_gold_scores_annotators_and_is_doubted_when_all_are_against_it(kind, create):
    project = create(kind)
    assert project.get("report")["why_no_alpha"] == "no task has two annotations"
    sides = {"left": "y", "right": "x"} if kind == "comparison" else {}
    said, gold = {"rating": (1, 5), "tags": (["art"], []), "comparison": ("x", "y")}[kind]
    answers = [{"task": "t", "annotator": n, "label": said, **sides} for n in "abcd"]
    project.post(
        "annotations", annotations=[*answers, answers[0] | {"annotator": "e", "label": gold}]
    )
    project.post("gold", gold=[{"task": "t", "label": gold, "picked": "random"}])
    project.caught_up()
    whole, crowd_says = project.get("report"), 1.8 if kind == "rating" else said
    assert whole["doubted_gold"] == [
        {"task": "t", "gold": gold, "crowd": crowd_says, "against": 4, "annotations": 5}
    ]
    assert whole["agreement"] == pytest.approx(0.6)
    found = {n: (r["gold_accuracy"]["value"], r["agreement"]) for n, r in reports(project).items()}
    assert found == dict.fromkeys("abcd", (0, 0.75)) | {"e": (1, 0)}


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_a_trained_model_names_each_annotators_habits(kind, create):
    project = create(kind)
    project.post_all("annotations", crowd(kind).annotations)
    project.train("auto")
    assert {frozenset(one["traits"]) for one in reports(project).values()} == {
        frozenset(TRAITS[kind])
    }


def test_alpha_of_a_worked_example_is_the_same_in_parts():
    # Within tasks the mean squared difference is 1, and over all pairs of them it is 20 / 6.
    whole, parts = Alpha(), Alpha()
    whole.add(np.array([0, 0, 1, 1, 2]), np.array([[1.0], [2], [3], [4], [9]]))
    for rows in ([[1.0], [2]], [[3.0], [4]]):
        parts.add(np.array([0, 0]), np.array(rows))
    assert whole.result() == parts.result() == (pytest.approx(1 - 1 / (20 / 6)), None)


def test_whoever_always_picks_the_left_item_is_flagged_with_one_vote_a_task(create):
    project, answers = create("comparison"), crowd("comparison", 600, per_task=1).annotations
    lazy = [one | {"label": one["left"]} if one["annotator"] == "a7" else one for one in answers]
    project.post("annotations", annotations=lazy)
    flags = {who: one["flags"] for who, one in reports(project).items() if one["flags"]}
    assert (list(flags), "the left item" in flags["a7"][0]["reason"]) == (["a7"], True)


def test_every_kind_says_how_good_each_model_is(kind, create):
    people, project = crowd(kind), create(kind)
    project.change(machines=["llm:*", "a0"])
    tasks = {one["task"]: one for one in people.annotations}
    perfect = [
        one | {"annotator": "llm:good", "label": people.truth[t]} for t, one in tasks.items()
    ]
    project.post("annotations", annotations=people.annotations + perfect)
    project.post("gold", gold=people.gold(150))
    project.caught_up()
    verdicts = {
        one["annotator"]: one["against_people"] for one in project.get("report")["machines"]
    }
    assert verdicts == {"a0": "worse", "llm:good": "better"}


def test_ratings_have_both_alphas_of_krippendorffs_own_example(create):
    coders = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
    project = create("rating")
    assert project.get("report")["ordinal_alpha"] is None
    answers = [
        {"task": str(unit), "annotator": coder, "label": int(label)}
        for coder, labels in coders.items()
        for unit, label in enumerate(labels)
        if label != "."
    ]
    project.post("annotations", annotations=answers)
    project.caught_up()
    whole = project.get("report")
    assert [whole["alpha"], whole["ordinal_alpha"]] == pytest.approx([0.849, 0.815], abs=5e-4)


def test_an_excluded_annotator_is_still_set_against_the_others(kind, create):
    project, one = create(kind), crowd(kind).annotations[0]
    project.post("annotations", annotations=[one | {"annotator": name} for name in "abc"])
    for name in "bc":
        project.post("annotators/exclude", annotator=name)
    project.caught_up()
    found = {name: one["agreement"] for name, one in reports(project).items()}
    assert found == {"a": None, "b": 1, "c": 1}


def test_a_tagger_who_follows_the_tasks_but_always_adds_a_wrong_tag_is_not_ok(create):
    project, people = create("tags"), crowd("tags", tasks=200, per_task=5)
    random, padded = np.random.default_rng(0), []
    for task, truth in people.truth.items():
        extra = random.permutation(sorted(set(TAGS) - set(truth))).tolist()[:1]
        padded.append({"task": task, "annotator": "padder", "label": truth + extra})
    project.post_all("annotations", people.annotations + padded)
    found = reports(project)
    assert [one["kind"] for one in found["padder"]["flags"]] == ["inaccurate"]
    flagged = [one for one in found.values() if one["standing"] == "flagged"]
    assert project.get("report")["flagged_annotators"] == len(flagged)
