"""Why a table's columns may not be annotators', which draw on the same labels and agree."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.special import chdtr

from labelfuse.errors import listing
from labelfuse.files.formats.wide_headings import ANSWERER, CLASS, PERSON, unnumbered
from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.spelling import fold

Sample = Mapping[str, list[str]]
"""The first cells of some columns, by heading. A cell that holds no vote is empty."""

LEAST_SHARED = 0.25

_ENOUGH_ROWS = 50
_BY_CHANCE, _CLEARLY_MORE = 0.05, 0.2
_RESPONDENT = re.compile("email_address|(respondent|participant|judge|response)(_?id)?")
_THING = re.compile(r"(item|task|unit|q|question|image|clip|doc|sentence)_?#")


def keys(column: Sequence[str]) -> list[str]:
    """List the classes that a column's cells hold, each as often as it occurs."""
    found = []
    for cell, count in Counter(filter(None, column)).items():
        try:
            labels = choices.in_cell(cell, choices.separator_in([cell]))
        except ValueError:
            labels = [cell]
        found += list(map(spelling.class_key, labels)) * count
    return found


def numbers(columns: Sequence[Sequence[str]]) -> np.ndarray | None:
    """Read columns of nothing but numbers as (columns, rows), with NaN for no vote."""
    try:
        meant = {cell: spelling.number(cell)[0] for one in columns for cell in set(one) if cell}
    except ValueError:
        return None
    return np.array([[meant.get(cell, np.nan) for cell in one] for one in columns])


def unshared(columns: Sample, *, are_ratings: bool = False) -> list[str]:
    """Find the columns whose values the others hardly have."""
    if are_ratings:
        stated = {h: [c for c in one if not spelling.is_unstated(c)] for h, one in columns.items()}
        return [heading for heading, one in stated.items() if numbers([one]) is None]
    held = {heading: found for heading, one in columns.items() if (found := keys(one))}
    users = Counter(key for found in held.values() for key in set(found))
    shared = {h: sum(users[key] > 1 for key in found) / len(found) for h, found in held.items()}
    odd = [h for h, share in shared.items() if share < LEAST_SHARED and len(held[h]) > 2]
    return odd if any(shared.values()) else list(held)


def other_reading(
    columns: Sample, ids: Sequence[str], *, are_ratings: bool, key: str = ""
) -> str | None:
    """Say what else this table seems to be, and how to read that. `key` heads the ids."""
    if are_counts(columns):
        return (
            "the columns seem to hold counts of votes or probabilities by class, which do not say "
            "who gave which answer; export a row for each answer instead"
        )
    if len(columns) < 2 or unshared(columns, are_ratings=are_ratings):
        return None
    if _is_turned(columns, ids, key):
        return "the annotators seem to be in the rows, and the tasks in columns; give --transpose"
    families = Counter(map(unnumbered, columns))
    odd = [heading for heading in columns if families[unnumbered(heading)] == 1]
    is_series = sum(size > 1 for size in families.values()) == 1 and len(odd) <= len(columns) / 2
    if is_series and (odd := [one for one in odd if not ANSWERER.search(one.lower())]):
        series = [one for one in columns if one not in odd]
        if not any(re.search("llm|gpt", one.lower()) for one in series):
            return (
                f"{listing(odd)} is not named like the annotators, and may be another question or "
                f"a result; to leave it out, give --label-field {shlex.quote(','.join(series))}"
            )
    return None


def doubts(columns: Sample, *, are_ratings: bool) -> Iterator[str]:
    """Yield the reasons why this may be a long table under unknown headings."""
    given = [one for one in columns.values() if any(one)]
    if len(given) < 2:
        yield "fewer than two columns could be an annotator's"
    if odd := unshared(columns, are_ratings=are_ratings):
        yield f"{listing([one[:40] for one in odd])} shares few of its values"
    # In a long table two columns, the task and the annotator, tell every row apart.
    full = [one for one in given[:4] if len(one) > 5 and all(one) and not are_ratings]
    for one, other in combinations(full, 2):
        if len(set(zip(one, other, strict=True))) == len(one) > max(len(set(one)), len(set(other))):
            yield "two of the columns look like a task's and an annotator's ids"


def are_counts(columns: Sample) -> bool:
    """Annotators' numbers rise and fall together. Counts by class rise as the others fall."""
    if (table := numbers([one for one in columns.values() if any(one)])) is None or len(table) < 2:
        return False
    if all(CLASS.fullmatch(fold(heading)) for heading in columns):
        return True
    if table.shape[1] < 4:
        return False
    is_sparse = np.isnan(table).any() and not (table == 0).any()
    sums = np.nansum(table, axis=0)
    if is_sparse:  # an empty cell may be a count of 0, but then only equal sums are a sure sign
        return bool(np.ptp(sums) == 0 and len(set(np.isnan(table).sum(axis=0))) > 1)
    apart = np.nan_to_num(table).var(axis=1).sum()
    if not apart or np.nanmin(table) < 0 or np.isnan(table).any():
        return False
    ratio, freedom = sums.var() / apart, table.shape[1] - 1
    # Labels of 0 and 1, or a scale with no 0, need stronger evidence.
    level = 0.02 if table.min() == 0 and table.max() > 1 else 0.001
    return bool(ratio < 0.6 and chdtr(freedom, ratio * freedom) < level)


def agreement(groups: Sequence[Sequence[str]]) -> float:
    """Measure how often two cells of a group are the same. It is NaN if no group has two."""
    counts = [np.array([*Counter(filter(None, group)).values()]) for group in groups]
    pairs = sum(one.sum() * (one.sum() - 1) for one in counts)
    return float(sum(one @ (one - 1) for one in counts) / pairs) if pairs else np.nan


def strangers(columns: Sample) -> list[str]:
    """Find the few columns that agree with the others only by chance, and are named otherwise."""
    families = Counter(map(unnumbered, columns))
    rows = [Counter(filter(None, row)) for row in zip(*columns.values(), strict=True)]
    found = []
    for heading, column in columns.items():
        given = [
            (one, row) for one, row in zip(column, rows, strict=True) if one and row.total() > 1
        ]
        if len(given) >= _ENOUGH_ROWS and families[unnumbered(heading)] == 1:
            own, others = Counter(one for one, _ in given), Counter[str]()
            for _, row in given:
                others.update(row)
            others.subtract(own)
            agreed = sum(row[one] - 1 for one, row in given) / others.total()
            chance = sum(own[one] * others[one] for one in own) / len(given) / others.total()
            found += [heading] * (agreed - chance < _BY_CHANCE * (1 - chance))
    return found if len(found) < len(columns) / 2 else []


def _is_turned(columns: Sample, ids: Sequence[str], key: str) -> bool:
    if not any(ANSWERER.search(heading.lower()) for heading in columns):
        if _RESPONDENT.fullmatch(fold(key)):
            return True
        if ids and all(PERSON.fullmatch(unnumbered(one)) for one in ids):
            return True
    if all(_THING.fullmatch(unnumbered(heading)) or "?" in heading for heading in columns):
        return True
    given = list(columns.values())
    if len(given) < max(4, len(given[0])):
        return False
    return agreement(given) > agreement(list(zip(*given, strict=True))) + _CLEARLY_MORE
