"""What the models of spans, boxes and transcripts make of a crowd's answers."""

import itertools
import math
import random

import numpy as np
import pandas
import pytest

from harness.structured import crowd, iou
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.kinds.structured.rivals import Rivals
from labelfuse_models.kinds.transcripts.words import text_of, words_in
from tests.support.parts import bare, box, estimates, merged, said, span

TEXT = "She saw Bank of England, then Paris."


def test_spans_that_differ_by_a_space_or_a_full_stop_are_one():
    edged = merged("spans", [span(30, 35)], [span(29, 35)], [span(30, 36)], text=TEXT)
    assert edged == merged("spans", *[[span(30, 35)]] * 3, text=TEXT)
    assert bare(edged["label"]) == [span(30, 35)]


def test_one_character_matters_in_a_language_without_spaces():
    text, answers = "我住在北京市", [[span(3, 6)], [span(3, 6)], [span(3, 5)]]
    (split,) = merged("spans", *answers, text=text)["label"]
    (united,) = merged("spans", *[answers[0]] * 3, text=text)["label"]
    assert bare([split]) == [span(3, 6)]
    assert split["probability"] < united["probability"]


def test_nested_and_crossing_spans_stand_if_people_drew_both():
    outer, inner, crossing = span(8, 23), span(16, 23, "bee"), span(4, 12, "cow")
    answers = [[outer, inner, crossing], [outer, inner, crossing], [inner, crossing], [outer]]
    assert bare(merged("spans", *answers, text=TEXT)["label"]) == [crossing, outer, inner]
    rivals = merged("spans", [outer], [outer], [outer], [inner], [inner], text=TEXT)
    assert bare(rivals["label"]) == [outer]


def test_boxes_are_the_same_in_any_unit_and_an_outlier_barely_moves_them():
    answers = [[box(100 + off, 50, 80, 40)] for off in (0, 1, -1, 0.5, 22)]
    (pixels,) = merged("boxes", *answers)["label"]
    assert pixels["x"] == pytest.approx(100, abs=1)
    numbers = ("x", "y", "width", "height")
    scaled = [[one | {name: one[name] / 1000 for name in numbers}] for (one,) in answers]
    (fractions,) = merged("boxes", *scaled)["label"]
    assert fractions == pytest.approx(pixels | {name: pixels[name] / 1000 for name in numbers})


def test_a_crowded_image_keeps_its_overlapping_objects_apart():
    truth = [box(4 * n, 0) for n in range(12)] + [box(0, 0.2, name="bee")]
    chance = random.Random(0)
    answers = [[one | {"x": one["x"] + chance.gauss(0, 0.2)} for one in truth] for _ in range(4)]
    label = merged("boxes", *answers)["label"]
    assert len(label) == len(truth)
    for one in truth:
        assert max(iou(one, it) for it in label if it["class"] == one["class"]) > 0.9


@pytest.mark.parametrize("kind", ["spans", "boxes"])
def test_an_empty_task_is_surer_the_more_people_found_nothing(kind):
    rows = [it for count in (1, 2, 5) for it in said(*[[]] * count, task=f"t{count}")]
    found = estimates(kind, rows + said([span(0, 1) if kind == "spans" else box(0, 0)], task="u"))[
        :3
    ]
    assert [one["label"] for one in found] == [[]] * 3
    one, two, five = (one["confidence"] for one in found)
    assert 0 < one < two < 0.9 < five < 1


def test_a_transcript_can_beat_every_answer_and_keeps_case_and_punctuation():
    answers = [
        "Well, the quick brown fax jumps over Mr. Lee's dog!",
        "Well, the quack brown fox jumps over Mr. Lee's dog!",
        "well the quick brown fox over mr lee's big dog",
    ]
    found = merged("transcript", *answers, "Well, a quick brown fox jumps over Mr. Lee's dog!")
    assert found["label"] == "Well, the quick brown fox jumps over Mr. Lee's dog!"
    chances = {one["word"]: one["probability"] for one in found["words"]}
    assert chances["fox"] < chances["brown"]
    assert (
        merged("transcript", "今天天气很好。", "今天天汽很好。", "今天天气很号。")["label"]
        == "今天天气很好。"
    )
    assert merged("transcript", "", "", "um")["label"] == ""


def test_translations_are_not_merged():
    answers = [
        "I think that everyone likes Yamada.",
        "Yamada is, I believe, a person whom all adore",
        "In my view Yamada is popular with everyone",
        "Everybody seems fond of Mr Yamada.",
    ]
    assert merged("transcript", *answers)["label"] in answers


def test_the_words_of_a_text_spell_it_again():
    chance = random.Random(0)
    for _ in range(300):
        text = "a" + "".join(chance.choices("ab É'.,-— \n北京。\U0001f600", k=chance.randrange(12)))
        text = text[:: chance.choice([1, -1])]
        assert text_of(words_in(text)) == text.strip()


def test_rivals_chances_are_those_of_all_sets_that_do_not_overlap():
    chance = random.Random(0)
    for _ in range(40):
        starts = sorted(chance.choices(range(8), k=6))
        start, odds = np.array(starts), np.array([chance.gauss(0, 3) for _ in starts])
        end, totals, total = start + chance.choices(range(1, 5), k=6), np.zeros(6), 0
        for taken in map(np.array, itertools.product([False, True], repeat=6)):
            if (start[taken][1:] >= end[taken][:-1]).all():
                total += (weight := math.exp(odds[taken].sum()))
                totals += weight * taken
        rivals = Rivals.of(np.zeros(6, int), start, end)
        assert rivals.chances(odds) == pytest.approx(totals / total)


@pytest.mark.thorough
def test_auto_beats_the_vote_in_any_order_and_gold_calibrates_it(kind):
    people = crowd(kind, tasks=200, per_task=4, noise=1.4)
    rows, gold = people.rows(), people.gold(50)
    auto, vote = (estimates(kind, rows, method=one) for one in ("auto", "majority"))
    scores = [people.score((it["task"], it["label"]) for it in one) for one in (auto, vote)]
    assert scores[0] > max(scores[1], 0.8)

    turned = [one | {"label": one["label"][::-1]} for one in rows if kind != "transcript"] or rows
    assert estimates(kind, random.Random(0).sample(turned, len(rows))) == auto

    known = {one["task"] for one in gold}
    rest = [it for it in estimates(kind, rows, pandas.DataFrame(gold)) if it["task"] not in known]
    assert people.calibration_error(rest) < 0.05
    its = KINDS[kind](Question(["ant", "bee", "cow"]))
    both = ((one["label"], people.truth[one["task"]]) for one in rest)
    right = np.mean([its.are_alike(*map(its.encode_label, one)) for one in both])
    assert np.mean([one["confidence"] for one in rest]) == pytest.approx(right, abs=0.12)


def test_a_huge_task_is_worked_out_from_a_bounded_part_of_its_answers():
    answers = [[box(20 * n, 0) for n in range(5)]] * 300
    found = estimates("boxes", said(*answers), method="majority")[0]
    assert bare(found["label"]) == answers[0]


@pytest.mark.parametrize(
    ("kind", "label", "same", "other"),
    [
        ("spans", [span(30, 35)], [span(29, 36)], [span(30, 34)]),
        ("boxes", [box(0, 0)], [box(3, 0)], [box(4, 0)]),
        ("boxes", [box(0, 0)], [box(1, 1)], [box(0, 0, name="bee")]),
        ("transcript", "It's late.", "it\u2019s  LATE", "Its late."),
    ],
)
def test_what_counts_as_right(kind, label, same, other):
    its = KINDS[kind](Question(["ant", "bee"]))
    ours = its.in_text(its.encode_label(label), TEXT)
    assert its.are_alike(ours, its.encode_label(same))
    assert not its.are_alike(ours, its.encode_label(same), closely=True)
    assert not its.are_alike(ours, its.encode_label(other))
    assert not its.are_alike(ours, its.encode_label(label[:0]))
