"""Reads an expert's answers in the classes that the checked labels had."""

from collections import defaultdict
from collections.abc import Iterable

from labelfuse.features.spot_checks.store import Design
from labelfuse.projects.store import Project


class CheckedClasses:
    """A later merge changes nothing, unless an answer names only the merged class.

    Such an answer cannot tell the old classes apart, so those alone are then scored as one. A
    class that was only renamed goes by its new name.
    """

    def __init__(self, project: Project, design: Design, answers: Iterable[str] = ()) -> None:
        self._now, self._then = project.merged_classes, design.merged_classes
        self._parts = defaultdict[str, list[str]](list)
        for name in design.classes:
            self._parts[self._present(name)].append(name)
        unclear = {
            self._present(one) for one in answers if self._then.get(one, one) not in design.classes
        }
        self._as_one = {name for name in unclear if len(self._parts.get(name, ())) > 1}
        self.joined = sorted(part for name in self._as_one for part in self._parts[name])
        added = (name for name in project.classes if name not in self._parts)
        self.names = sorted({*map(self.meaning, design.classes), *added})

    def meaning(self, name: str) -> str:
        """Give the one of `names` that a label or an answer stands for."""
        name, present = self._then.get(name, name), self._present(name)
        parts = self._parts.get(present, [])
        if present in self._as_one or len(parts) < 2:
            return present
        return name if name in parts else parts[0]

    def _present(self, name: str) -> str:
        return self._now.get(name, name)
