"""The questions of a project that a request is about. A plain project has one, with no name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from labelfuse.errors import ENOUGH_FAULTS, Fault, InvalidInput
from labelfuse.projects.store import Project
from labelfuse_models.core.caching import cached_property
from labelfuse_models.errors import listing

Item = TypeVar("Item")


class WrongQuestion(InvalidInput):
    """A replica that meets it from its cache looks again, since a question may have been added."""


@dataclass(frozen=True)
class Part(Generic[Item]):
    """The items of a batch that are for one question."""

    project: Project
    items: Sequence[Item]
    places: Sequence[int]

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Give an item's fault the index that the item has in the whole batch."""
        try:
            yield
        except InvalidInput as error:
            raise InvalidInput(list(map(self._renumbered, error.faults))) from None

    def _renumbered(self, fault: Fault) -> Fault:
        match fault.path:
            case (batch, int(index), *rest):
                return Fault((batch, self.places[index], *rest), fault.cause)
        return fault


@dataclass(frozen=True)
class Questions:
    every: Sequence[Project]
    """Oldest first, which is the order in which a transaction takes their locks."""
    named: Project | None = None

    @property
    def whole(self) -> Project:
        """It holds the keys, the audit log and the tasks' texts."""
        return self.every[0]

    @property
    def asked(self) -> Sequence[Project]:
        return self.every if self.named is None else [self.named]

    @property
    def are_several(self) -> bool:
        return len(self.asked) > 1

    @cached_property
    def required(self) -> Sequence[Project]:
        """Those whose statuses make up a task's."""
        return [one for one in self.asked if not one.optional] or self.asked

    def naming(self, question: str | None) -> Self:
        if question is None:
            return self
        if cause := self._why_not(question):
            raise WrongQuestion([Fault(("question",), cause)])
        return type(self)(self.every, self._by_name[question])

    def one(self) -> Project:
        if self.are_several:
            raise WrongQuestion([Fault(("question",), self._why_not(None) or "")])
        return self.asked[0]

    def split(self, items: Sequence[Item], batch: str, *, or_all: bool = False) -> list[Part[Item]]:
        """Divide items by their `question`. With `or_all`, one that names none is for each."""
        names: list[Any] = [one.question for one in items]  # type: ignore[attr-defined]
        if not any(names) and (or_all or not self.are_several or not items):
            return [Part(one, items, range(len(items))) for one in self.asked]
        places: dict[int, list[int]] = {one.id: [] for one in self.asked}
        faults = list[Fault]()
        for index, name in enumerate(names):
            if name is None and (or_all or not self.are_several):
                for its_places in places.values():
                    its_places.append(index)
            elif not (cause := self._why_not(name)):
                places[self._by_name[name].id].append(index)
            elif len(faults) <= ENOUGH_FAULTS:
                faults.append(Fault((batch, index, "question"), cause))
        if faults:
            raise WrongQuestion(faults)
        return [
            Part(one, [items[at] for at in places[one.id]], places[one.id])
            for one in self.asked
            if places[one.id]
        ]

    @cached_property
    def _by_name(self) -> dict[str | None, Project]:
        return {one.question: one for one in self.asked if one.question}

    def _why_not(self, question: str | None) -> str | None:
        if question in self._by_name:
            return None
        names = [str(one) for one in self._by_name]
        if self.named is not None:
            return f"is not {self.named.question!r}, which the request is for"
        if not names:
            return f"project {self.whole.name!r} has one question, with no name; leave this out"
        cause = "is needed" if question is None else f"{question!r} is not one of its questions"
        hint = f"; in a command or the client, write {self.whole.name}/QUESTION" * (not question)
        return f"{cause}: project {self.whole.name!r} has {listing(names, most=20)}{hint}"
