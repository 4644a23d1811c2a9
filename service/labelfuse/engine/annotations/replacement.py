"""The rule for which of an annotator's answers to a task is current."""

from collections.abc import Callable, Sequence
from typing import Literal

from labelfuse.recency import is_outdated
from labelfuse_models.kinds.stored import Answer

Action = Literal["created", "updated", "retracted", "noted", "superseded", "unchanged"]
"""`superseded` is an answer that arrived after a later one.

`noted` is a retraction with nothing to retract, whose time holds against delayed answers.
"""

Step = tuple[Action, Answer]
Meaning = Callable[[Answer], object]


def apply_answers(
    current: Answer | None,
    incoming: Sequence[Answer],
    *,
    by_time: bool = True,
    meaning: Meaning | None = None,
) -> tuple[Answer | None, list[Step]]:
    """Apply one batch's answers in order. Return the new current one, and what each did.

    A batch that ends where it began did nothing, which makes it safe to send again. Without
    `by_time`, the caller has already decided, and an answer is never too old.
    """
    answer, steps = current, []
    for given in incoming:
        new = _as_stored(given, current, meaning) if current and meaning else given
        step = _apply(answer, new) if by_time else _impose(answer, new)
        steps.append(step)
        if step[0] not in ("superseded", "unchanged"):
            answer = step[1]
    # A repeat that only lacks the time is no change, and must not erase the time.
    if current is not None and answer in (current, current._replace(annotated_at=None)):
        return current, [one if one[0] == "superseded" else ("unchanged", one[1]) for one in steps]
    return answer, steps


def _as_stored(new: Answer, current: Answer, meaning: Meaning) -> Answer:
    """The stored answer under a class's other name is no edit."""
    repeated = current._replace(annotated_at=new.annotated_at)
    return repeated if meaning(repeated) == meaning(new) else new


def _apply(current: Answer | None, new: Answer) -> Step:
    is_older = current is not None and is_outdated(new.annotated_at, current.annotated_at)
    if new.label is None:
        if is_older:
            return "unchanged", new
        if current is None or current.label is None:
            return "unchanged" if new.annotated_at is None or new == current else "noted", new
        # Keeping a time lets the retraction hold against a retry of what it retracted.
        moment = current.annotated_at if new.annotated_at is None else new.annotated_at
        return "retracted", Answer(None, annotated_at=moment)
    if current is None:
        return "created", new
    if is_older:
        return "superseded", new
    if current.label is None:
        is_retry = new.annotated_at is not None and new.annotated_at == current.annotated_at
        return "superseded" if is_retry else "created", new
    return "unchanged" if new == current else "updated", new


def _impose(current: Answer | None, new: Answer) -> Step:
    if new.label is None or current is None or new == current:
        return _apply(current, new)
    return "created" if current.label is None else "updated", new
