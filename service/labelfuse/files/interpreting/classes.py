"""Decides which class each spelling in a file means."""

from collections.abc import Sequence

from labelfuse.errors import listing
from labelfuse.files.options import Note
from labelfuse.files.values import cells
from labelfuse.limits import MAX_CLASSES
from labelfuse_models.cells import spelling


class Classes:
    """Labels that differ only by case, spacing or a trailing `.0` are one class unless `exact`."""

    def __init__(self, declared: Sequence[str], *, exact: bool) -> None:
        self._exact = exact
        self._declared: Sequence[str] = ()
        self._by_spelling: dict[str, int] = {}
        self._by_key: dict[str, int] = {}
        self._named: dict[int, str] = {}
        self.first_spellings: list[str] = []
        for name in declared:
            self.index(name)
        self._declared = declared

    def name(self, label: str) -> None:
        """Take an export's word that this is a class, spelled just so and unlike its others."""
        index = self.index(label)
        if self._named.get(index, label) != label and not self._declared:
            index = self._by_spelling[label] = len(self.first_spellings)
            self.first_spellings.append(label)
        self._named.setdefault(index, label)

    def has_seen(self, label: str) -> bool:
        return label in self._by_spelling

    def knows(self, label: str) -> bool:
        return bool(self._by_key) and self._key(label) in self._by_key

    def first_spelling(self, label: str) -> str:
        return self.first_spellings[self.index(label)]

    def index(self, label: str) -> int:
        if (known := self._by_spelling.get(label)) is not None:
            return known
        cells.check_name("label", label)
        if (key := self._key(label)) not in self._by_key:
            if self._declared:
                raise ValueError(f"{label!r} is not among --class {listing(self._declared)}")
            if len(self.first_spellings) >= MAX_CLASSES:
                raise ValueError(f"there are more than {MAX_CLASSES} classes, which is the limit")
            self._by_key[key] = len(self.first_spellings)
            self.first_spellings.append(label)
        self._by_spelling[label] = self._by_key[key]
        return self._by_key[key]

    def names(self, note: Note) -> list[str]:
        """Choose one spelling for each class, in a way that the order of the rows cannot sway."""
        spellings: list[list[str]] = [[] for _ in self.first_spellings]
        for one, index in sorted(self._by_spelling.items(), reverse=True):
            spellings[index].append(one)
        names, named = [], set(self._named.values())

        def rank(one: str) -> tuple[bool, bool, int, bool]:
            return one not in self._declared, one not in named, len(one), not one.isascii()

        for variants in spellings:
            names.append(min(variants, key=rank))
            if len(variants) > 1:
                note(
                    f"read {listing(variants)} as the one class {names[-1]!r} "
                    "(--exact-labels keeps them apart)"
                )
        is_stated = self._exact or self._declared or self._named
        return names if is_stated else spelling.without_decimals(names)

    def _key(self, label: str) -> str:
        return label if self._exact else spelling.class_key(label)
