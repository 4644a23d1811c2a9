"""Decides which class each label in a file means."""

from collections.abc import Sequence

from labelfuse.errors import listing
from labelfuse.files.options import Note
from labelfuse.files.values import cells
from labelfuse.limits import MAX_CLASSES


class Classes:
    """Labels that differ only by case, spacing or a trailing `.0` are one class unless `exact`."""

    def __init__(self, declared: Sequence[str], *, exact: bool) -> None:
        self._exact = exact
        self._declared: Sequence[str] = ()
        self._by_spelling: dict[str, int] = {}
        self._by_key: dict[str, int] = {}
        self._named: dict[int, str] = {}
        for name in declared:
            self.index(name)
        self._declared = declared

    def name(self, label: str) -> None:
        """Take an export's word that this is a class, spelled just so and unlike its others."""
        if self.is_named(label):
            return
        index = self.index(label)
        if index in self._named and not self._declared:
            # No other label has this key, since none may hold NUL.
            index = self._by_spelling[label] = self._by_key[f"\0{label}"] = len(self._by_key)
        self._named.setdefault(index, label)

    def is_named(self, label: str) -> bool:
        return self._named.get(self._by_spelling.get(label, -1)) == label

    def has_seen(self, label: str) -> bool:
        return label in self._by_spelling

    def knows(self, label: str) -> bool:
        return (label if self._exact else cells.class_key(label)) in self._by_key

    def index(self, label: str) -> int:
        if (known := self._by_spelling.get(label)) is not None:
            return known
        cells.check_name("label", label)
        key = label if self._exact else cells.class_key(label)
        if key not in self._by_key:
            if self._declared:
                raise ValueError(f"{label!r} is not among --class {listing(self._declared)}")
            if len(self._by_key) == MAX_CLASSES:
                raise ValueError(f"there are more than {MAX_CLASSES} classes, which is the limit")
            self._by_key[key] = len(self._by_key)
        self._by_spelling[label] = self._by_key[key]
        return self._by_key[key]

    def names(self, note: Note) -> list[str]:
        """One spelling per class, chosen so that the order of the rows cannot matter."""
        spellings: list[list[str]] = [[] for _ in self._by_key]
        for spelling, index in sorted(self._by_spelling.items(), reverse=True):
            spellings[index].append(spelling)
        names = []

        def rank(one: str) -> tuple[bool, bool, int, bool]:
            return one not in self._declared, not self.is_named(one), len(one), not one.isascii()

        for variants in spellings:
            names.append(min(variants, key=rank))
            if len(variants) > 1:
                note(
                    f"read {listing(variants)} as the one class {names[-1]!r} "
                    "(--exact-labels keeps them apart)"
                )
        is_stated = self._exact or self._declared or self._named
        return names if is_stated else cells.without_decimals(names)


class Values(Classes):
    """Ratings or items, which are taken exactly and may be of any number and length."""

    def __init__(self) -> None:
        super().__init__((), exact=True)

    def index(self, label: str) -> int:
        return self._by_key.setdefault(label, len(self._by_key))

    def names(self, note: Note) -> list[str]:
        return list(self._by_key)
