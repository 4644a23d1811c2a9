"""Finds the control that asks a project's question, and the items that it compares."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.formats import fields, label_studio
from labelfuse.files.formats.label_studio_config import Control
from labelfuse.files.options import ReadOptions
from labelfuse_models.cells import choices
from labelfuse_models.cells.reader import ChoiceReader


class Controls:
    """What the webhook's URL names comes first, and then what the project has used before."""

    def __init__(
        self,
        options: ReadOptions,
        in_url: Mapping[str, str | None],
        remembered: Mapping[str, str],
        configured: Mapping[str, Control],
        is_class: Callable[[str], bool],
    ) -> None:
        self._options, self._configured, self._is_class = options, configured, is_class
        self._cells = options.asks.cells
        self._in_url = {role: name for role, name in in_url.items() if name is not None}
        self._named = {**remembered, **self._in_url}
        self._usual = fields.usual_names(options)
        self.found: dict[str, str] = {}
        """What has been read from, for the project to remember."""

    def pick(self, role: str, names: Mapping[str, Any]) -> str:
        wanted = [self._named[role]] if role in self._named else self._usual[role]
        return fields.pick(names, wanted) or ""

    def label(self, annotation: Mapping[str, Any]) -> str:
        """Name the label's control, or give "" if an empty annotation leaves it unknown."""
        used = label_studio.controls([annotation], self._cells)
        known = {name: one.type for name, one in self._configured.items()} | used
        name = (
            self.pick("label", known) if "label" in self._named else self._only(known, annotation)
        )
        if name:
            self.found["label"] = self._named["label"] = name
        # Ticking no tag leaves no result, so only the config shows that they were asked for.
        elif self._configured or (
            used and ("label" not in self._named or self._options.asks.label_type is list)
        ):
            wanted = repr(self._named["label"]) if "label" in self._named else "for this question"
            raise ValueError(
                f"there is no control {wanted} among {listing([one[:40] for one in known])}; "
                "add ?label_field=NAME to the webhook's URL"
            )
        return name

    def sides(
        self, control: str, annotation: Mapping[str, Any], data: Mapping[str, Any]
    ) -> tuple[str, str]:
        """Give the keys of the task's data that were on the left and the right."""
        shown = self._configured[control].sides if control in self._configured else ()
        shown = shown or label_studio.sides_in([annotation], control)
        keys = {role: one for role, one in self._named.items() if one in data} | self._in_url
        if shown and data.keys() >= {*shown}:
            keys |= dict(zip(("left", "right"), shown, strict=True)) | self._in_url
        try:
            named = replace(
                self._options, left_field=keys.get("left"), right_field=keys.get("right")
            )
            left, right = fields.side_names(named, data).values()
        except ValueError:
            raise ValueError(
                f"the task's data has {listing([one[:40] for one in data]) or 'no keys'}, and not "
                "the two items; add ?left_field=NAME&right_field=NAME to the webhook's URL"
            ) from None
        if self._named.get("left", left) in data:
            self.found |= {"left": left, "right": right}
        return left, right

    def _only(self, known: Mapping[str, str], annotation: Mapping[str, Any]) -> str:
        """Choose among several controls the one whose values are the project's classes."""
        others = {self.pick(role, known) for role in label_studio.CONTROL_ROLES[1:]}
        names = label_studio.asking(
            {n: one for n, one in known.items() if n not in others}, self._cells
        )
        if len(names) <= 1:
            return next(iter(names), "")
        fitting = [name for name in names if self._has_our_classes(name, annotation)]
        if len(fitting) != 1:
            raise ValueError(
                f"the label could be in {listing(names)}; "
                "add ?label_field=NAME to the webhook's URL"
            )
        return fitting[0]

    def _has_our_classes(self, name: str, annotation: Mapping[str, Any]) -> bool:
        offered = self._configured[name].choices if name in self._configured else ()
        is_choice = not self._cells.marks_regions
        cell = label_studio.cell_of(annotation, name, ChoiceReader) if is_choice else ""
        given = choices.in_cell(cell)
        # The project may lack a class that nobody has used yet.
        return all(map(self._is_class, given)) and any(map(self._is_class, [*given, *offered]))
