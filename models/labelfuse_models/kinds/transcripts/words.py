"""Splits a text into words, and says how far two runs of words are apart."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple
from zlib import crc32

from rapidfuzz.distance import Levenshtein

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
"""Scripts with no spaces between words, in which each character counts as one."""
_HYPHENS = r"\-\u2010-\u2015"
_TOKEN = re.compile(
    rf"[^\s{_HYPHENS}{UNSPACED}]++[{_HYPHENS}]*+\s*+|[{UNSPACED}][^\w\s]*+\s*+|[\s{_HYPHENS}]++"
)
_IS_UNSPACED = re.compile(rf"[{UNSPACED}]")
_LONGEST = 60
"""A longer word ends in a checksum, which keeps comparing its spelling quick."""
_KEY = itemgetter(0)
_APOSTROPHES = str.maketrans("\u2018\u2019`\xb4", "''''")


class Word(NamedTuple):
    key: str
    """Without case and punctuation, other than an apostrophe inside it."""
    written: str
    """With the punctuation and the space that follow it."""
    column: int = 0


def words_in(text: str) -> tuple[Word, ...]:
    """
    >>> [tuple(one[:2]) for one in words_in('"Well - it\\'s so-so." ')]
    [('well', '"Well - '), ("it's", "it's "), ('so', 'so-'), ('so', 'so." ')]
    """
    if not (tokens := _TOKEN.findall(text.strip())):
        return ()
    words = list(map(_known_word if max(map(len, tokens)) <= _LONGEST else _word, tokens))
    if not all(map(_KEY, words)):  # bare punctuation goes with a word beside it
        starts = [at for at, one in enumerate(words) if one.key]
        edges = pairwise([0, *starts[1:], len(tokens)])
        words = [
            Word(words[at].key, "".join(tokens[a:b]))
            for at, (a, b) in zip(starts, edges, strict=False)
        ]
    if words and not _IS_UNSPACED.match(words[-1].key):  # in a merged text, more may follow
        words[-1] = Word(words[-1].key, words[-1].written + " ")
    return tuple(words)


def text_of(words: Sequence[Word]) -> str:
    return "".join([one[1] for one in words]).rstrip()


def _word(written: str) -> Word:
    plain = unicodedata.normalize("NFKC", written.translate(_APOSTROPHES)).casefold()
    key = plain.rstrip(" .,")
    if not key.isalnum():
        kept = (it for it in key if it == "'" or unicodedata.category(it)[0] not in "PZC")
        key = "".join(kept).strip("'")
    return Word(key if len(key) <= _LONGEST else f"{key[:_LONGEST]}{crc32(key.encode())}", written)


_known_word = lru_cache(maxsize=2**16)(_word)


def keys(words: Sequence[Word]) -> list[str]:
    return list(map(_KEY, words))


def distance(one: Sequence[Word], other: Sequence[Word]) -> int:
    return int(Levenshtein.distance(keys(one), keys(other)))


def similarity(one: Sequence[Word], other: Sequence[Word]) -> float:
    """One minus the edit distance in words, as a share of the longer text."""
    return float(Levenshtein.normalized_similarity(keys(one), keys(other)))


def error_rate(label: Sequence[Word], truth: Sequence[Word]) -> float:
    """The word error rate. An empty truth counts as one word long."""
    return distance(label, truth) / max(len(truth), 1)
