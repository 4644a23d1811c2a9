"""The training labels, evidence and gate of a classifier of tags or ratings, with no network."""

from dataclasses import replace

import numpy as np
import pytest

from harness import kinds
from labelfuse.engine.classifier.service import described
from labelfuse.engine.tasks.datasets import assemble
from labelfuse.projects.store import Project
from labelfuse_models.errors import ModelError
from labelfuse_models.kinds.head import Head, WithClassifier
from labelfuse_models.kinds.ratings.head import RatingHead
from labelfuse_models.kinds.registry import KINDS, head_of
from labelfuse_models.text.card import Card
from labelfuse_models.text.evidence import TextEvidence
from labelfuse_models.text.examples import gather
from labelfuse_models.text.trial import Trial

pytestmark = pytest.mark.filterwarnings("error")

BLANK = Project(1, "p", [], None, 0.9, auto_retrain=False, promotions={}, revision=1, created_at=0)
PROJECTS = {
    "rating": replace(BLANK, kind="rating", scale=(1, 5), tolerance=0.5),
    "tags": replace(BLANK, kind="tags", classes=kinds.TAGS),
}
HEAD = RatingHead.untrained(PROJECTS["rating"].question_kind)
HELD_OUT, TRAINED = np.arange(200), np.arange(200, 300)


def gathered(question, annotations, gold=None, *, hard=False):
    project = PROJECTS[question]
    kind = project.question_kind
    votes = [
        (one["task"], one["annotator"], kind.encode_label(one["label"]), *[None] * 4)
        for one in annotations
    ]
    stored = {task: kind.encode_label(label) for task, label in (gold or {}).items()}
    dataset = assemble(project, [votes], stored)
    texts, plain = {task: (task, 0) for task in dataset.tasks}, kind.untrained(kind.methods[1])
    auto = kind.untrained("auto")
    head = head_of(question).untrained(kind)
    return gather(head, dataset, texts, labelling=plain, auto=auto, hard=hard, seed=0)


def answers(**labels):
    return [
        {"task": task, "annotator": f"a{n}", "label": label}
        for task, given in labels.items()
        for n, label in enumerate(given)
    ]


class Case:
    """A simulated crowd, with the outputs of a network that knows the truth and of a blind one."""

    def __init__(self, question):
        crowd = kinds.crowd(question)
        self.project, self.examples = PROJECTS[question], gathered(question, crowd.annotations)
        truth = [crowd.truth[task] for task in self.examples.tasks]
        if question == "rating":
            self.knowing = HEAD.targets(np.array([[one, 0.2] for one in truth]))
        else:
            self.knowing = np.where([[t in one for t in kinds.TAGS] for one in truth], 0.7, 0.1)
        self.blind = np.random.default_rng(1).permutation(self.knowing)
        prior, nothing = self.examples.targets.mean(axis=0), np.zeros(1, dtype=np.uint64)
        self.card = Card(self.examples.classes, "", 8, 0, "", {}, 0, prior, nothing, question)

    def trial(self, table, **changes):
        return Trial(
            replace(self.project, **changes).question_kind, self.examples, self.card, table
        )

    def against_live(self, ours, theirs):
        trial = self.trial(ours)
        objection = trial.why_worse(HELD_OUT, self.card, lambda _: theirs[HELD_OUT])
        return trial.scores(HELD_OUT), objection


@pytest.fixture(scope="module", params=PROJECTS)
def case(request):
    return Case(request.param)


def test_tags_are_learned_as_shares_or_hard_and_gold_overrules_them():
    given = answers(t=[["art"], ["art", "news"], []], u=[["food"]])
    soft, hard = (gathered("tags", given, {"u": ["sport"]}, hard=one) for one in (False, True))
    assert soft.targets == pytest.approx(np.array([[2 / 3, 0, 1 / 3, 0], [0, 0, 0, 1]]))
    assert hard.targets.tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]


def test_a_rating_keeps_its_doubt_and_a_lone_annotation_judges_nothing():
    examples = gathered("rating", answers(t=[2, 4], u=[3] * 9, v=[1], w=[2]), {"v": 4.6})
    disputed, agreed, gold, _ = HEAD.estimates(examples.targets)
    assert [disputed[0], agreed[0], gold[0]] == pytest.approx([3, 3, 4.6])
    assert disputed[1] > 2 * agreed[1] > 2 * gold[1]
    assert {examples.from_one[0, 0], examples.from_the_rest[0, 0]} == {2, 4}
    assert np.isnan(examples.from_the_rest[3]).all()


def test_only_a_classifier_that_helps_gets_a_weight(case):
    assert case.trial(case.knowing).finished_card().weight >= 0.5
    assert case.trial(case.blind).finished_card().weight == 0
    assert case.trial(np.zeros_like(case.knowing)).finished_card().weight == 0


def test_the_gate_wants_more_than_a_constant(case):
    assert case.trial(case.knowing).why_constant(HELD_OUT, TRAINED, None) is None
    assert "200 held-out tasks" in case.trial(case.blind).why_constant(HELD_OUT, TRAINED, None)
    retried = case.trial(case.knowing).why_constant(
        HELD_OUT[:5], TRAINED, lambda _: case.blind[TRAINED]
    )
    assert "100 of its training tasks" in retried


def test_the_gate_keeps_a_better_live_classifier(case):
    scores, objection = case.against_live(case.knowing, case.blind)
    worse_scores, worse_objection = case.against_live(case.blind, case.knowing)
    assert (objection, "for the live model" in worse_objection) == (None, True)
    assert scores["accuracy"] > worse_scores["accuracy"] + 0.2
    assert case.against_live(case.knowing, case.knowing)[1] is None


def test_the_intervals_of_an_overconfident_network_are_widened():
    case = Case("rating")
    card = case.trial(case.blind).finished_card()
    predicted = described(case.project, card, case.blind)
    crowds = zip(predicted, case.examples.reference[:, 0], strict=True)
    assert 0.85 < np.mean([one["low"] <= said <= one["high"] for one, said in crowds]) < 0.97


def test_the_evidence_on_a_rating_fades_as_the_crowd_grows():
    table = np.zeros((4, len(HEAD.outputs)))
    table[:3, np.isin(HEAD.points, [3, 5])] = 0.5  # a rating of 4, with a spread of 1
    heard = TextEvidence(HEAD, 1.0, table)
    alone, one, nine, silent = heard.join(np.tile([2.0, 1], (4, 1)), np.array([0, 1, 9, 1]))
    assert (alone.tolist(), silent.tolist()) == ([4, 1], [2, 1])
    assert one == pytest.approx([3, 0.5**0.5])
    assert 2 < nine[0] < 3


def test_merged_tags_have_their_highest_chance_and_added_ones_none():
    names = ["food", "news", "added"]
    merged = {"art": "news", "sport": "news"}
    project = replace(PROJECTS["tags"], classes=names, merged_classes=merged)
    table = (
        Case("tags").card.head(project.question_kind).estimates(np.array([[0.7, 0.2, 0.1, 0.4]]))
    )
    assert table.tolist() == [[0, 0.2, 0.7]]


def test_a_tag_that_is_renamed_or_added_during_the_job_changes_no_score():
    case = Case("tags")
    since = {"classes": [*kinds.TAGS, "arts", "added"], "merged_classes": {"art": "arts"}}
    before, after = case.trial(case.knowing), case.trial(case.knowing, **since)
    assert after.scores(HELD_OUT) == before.scores(HELD_OUT)
    assert after.finished_card().weight == before.finished_card().weight


def test_a_rating_between_two_points_is_shared_by_them():
    head = replace(HEAD, outputs=("1", "2", "3"))
    assert head.targets(np.array([[2.25, 0]])).tolist() == [[0, 0.75, 0.25]]


def test_a_card_reads_back(case):
    card = replace(case.card, weight=0.3, spread_factor=2.0)
    again = Card.from_model(card.as_model())
    assert (again.question, again.weight, again.spread_factor) == (case.project.kind, 0.3, 2.0)
    assert b'"voice_weight": 0.3' in card.as_model().arrays["details"].tobytes()


def test_exactly_the_kinds_with_a_head_take_a_bert_job():
    with_head = {name for name, kind in KINDS.items() if issubclass(kind, WithClassifier)}
    assert with_head == {name for name, kind in KINDS.items() if "bert" in kind.job_kinds}
    assert all(issubclass(head_of(name), Head) for name in with_head)
    with pytest.raises(ModelError, match="'comparison' has no text classifier"):
        head_of("comparison")
