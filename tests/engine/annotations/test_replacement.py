"""The rule for which answer is current, over every short sequence."""

from itertools import permutations, product

from labelfuse.engine.annotations.replacement import apply_answers
from labelfuse_models.kinds.stored import Answer

POSTS = [Answer(label, annotated_at=at) for label in (0, 1) for at in (None, 1, 2, 3)]
RETRACTIONS = [Answer(None, annotated_at=at) for at in (None, 2, 3)]


def test_sending_any_batch_again_changes_nothing():
    batches = [
        one for n in (1, 2, 3) for kind in (POSTS, RETRACTIONS) for one in product(kind, repeat=n)
    ]
    for before, batch in product([None, *POSTS, *RETRACTIONS], batches):
        after, _ = apply_answers(before, batch)
        again, steps = apply_answers(after, batch)
        assert again == after, (before, batch)
        assert {action for action, _ in steps} <= {"unchanged", "superseded"}


def test_timed_answers_end_alike_in_any_order():
    answers = [Answer(label, annotated_at=at) for at, label in enumerate([0, 1, 0, 2])]
    assert {apply_answers(None, order)[0] for order in permutations(answers)} == {answers[-1]}


def test_timed_retractions_among_them_do_too():
    for labels in product([0, None], repeat=4):
        answers = [Answer(label, annotated_at=at) for at, label in enumerate(labels)]
        assert {apply_answers(None, order)[0] for order in permutations(answers)} == {answers[-1]}


def test_a_repeat_without_its_time_keeps_the_time():
    timed = Answer(0, annotated_at=5)
    assert apply_answers(timed, [Answer(0)]) == (timed, [("unchanged", Answer(0))])
