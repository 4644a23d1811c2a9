"""What a wide table's headings say of its columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from labelfuse_models.cells.spelling import fold

PERSON = re.compile(
    r"(ann(ot(at(or|ion))?)?|rater|coder|worker|judge|user|labell?er|expert|reviewer|participant)"
    r"[_.]?(#|[a-z])"
)
"""Matches an unnumbered heading."""

ANSWERER = re.compile(
    "ann|rater|coder|worker|judge|user|labell?er|expert|reviewer|author|@"
    "|llm|gpt|claude|gemini|llama|mistral|model"
)
"""Is found in the heading of someone or something that answers."""
CLASS = re.compile(
    r"(n|num|count|votes|p|prob)_\D+|\D+_(count|votes)"
    "|yes|no|true|false|pos(itive)?|neg(ative)?|neu(tral)?|other|unsure"
)
"""Matches the folded heading of a count."""
SUMMARY = re.compile("(grand_)?totals?|sum|count|mean|average|avg|median|(%_?)?agreement|kappa")
"""Matches the folded first cell of a row under the table."""

_WORDS = re.compile(r"[^\W\d_]+|\d+")
_DERIVED = re.compile(
    "(dis)?agree(d|s|ment)?|match(es)?|unanimous|adjudicat.*|resol(ved|ution)|reconciled|final"
    "|consensus|majority|aggregated?|gold|truth|correct|total|sum|count|votes|mean|average|avg"
    "|median|mode|std|stdev|sd|variance|entropy|kappa|diff|difference|confidence|timestamp|date"
    "|tiebreak(er)?|verdict|decision|discuss(ed|ion)"
)


def unnumbered(heading: str) -> str:
    return re.sub(r"\d+", "#", fold(heading))


def derived(headings: Collection[str]) -> list[str]:
    """Find the headings of what was worked out from the answers, outside any numbered series.

    >>> derived(["a1_final", "a2_final", "% agree", "Final label"])
    ['% agree', 'Final label']
    """
    families = Counter(map(unnumbered, headings))
    single = (one for one in headings if families[unnumbered(one)] == 1 and "@" not in one)
    return [one for one in single if any(map(_DERIVED.fullmatch, _WORDS.findall(one.lower())))]


def grids(headings: Collection[str]) -> Iterator[dict[str, list[str]]]:
    """Group the headings by question, in each way that they split into annotator and question.

    >>> [sorted(one) for one in grids(["rater1_tone", "rater2_tone", "rater1_fun", "rater2_fun"])]
    [['fun', 'tone']]
    """
    words = {heading: list(_WORDS.finditer(heading)) for heading in headings}
    if any(heading.startswith("llm:") for heading in headings):  # a model, and then its prompt
        return
    fewest = min(map(len, words.values())) if len(words) >= 4 else 0
    for at in (*range(1, fewest), *range(1 - fewest, 0)):
        heads = [one[: found[at - 1].end()] for one, found in words.items()]
        tails = [one[found[at].start() :] for one, found in words.items()]
        sizes = len(set(heads)), len(set(tails))
        if min(sizes) < 2 or len(words) < 0.75 * sizes[0] * sizes[1]:
            continue
        for side in (heads, tails):
            if not all(one.isdigit() or PERSON.fullmatch(unnumbered(one)) for one in side):
                questions: dict[str, list[str]] = {}
                for question, heading in zip(side, words, strict=True):
                    questions.setdefault(question, []).append(heading)
                yield questions
        return
