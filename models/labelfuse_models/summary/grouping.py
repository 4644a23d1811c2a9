"""Finds each task's group and prompt in its metadata."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson

from labelfuse_models.errors import listing
from labelfuse_models.summary.observations import NoSummary

USUAL_PROMPT_KEYS = ("prompt_id", "prompt")
_KEYS_NAMED = 20


@dataclass
class Grouping:
    by: str | None = None
    paired_by: str | None = None
    _keys: set[str] = field(default_factory=set, init=False)
    """Those that were asked for and found, and a few others to suggest."""

    @property
    def prompt_keys(self) -> list[str]:
        keys = [self.paired_by] if self.paired_by else USUAL_PROMPT_KEYS
        return [one for one in keys if one != self.by]

    def of(
        self, metadata: Iterable[Mapping[str, Any]]
    ) -> tuple[list[str | None], list[str | None]]:
        """Give each task's group, and each one's prompt."""
        groups, prompts, keys = [], [], self.prompt_keys
        for one in metadata:
            if len(self._keys) < _KEYS_NAMED:
                self._keys.update(islice(one, _KEYS_NAMED))
            self._keys.update(key for key in (self.by, self.paired_by) if key and key in one)
            groups.append(_as_text(one.get(self.by)) if self.by else None)
            prompts.append(next((_as_text(one[key]) for key in keys if key in one), None))
        return groups, prompts

    def check(self) -> None:
        """Refuse a key that no task had."""
        for key in (self.by, self.paired_by):
            if key and key not in self._keys:
                found = f"their keys are {listing(sorted(self._keys))}"
                cause = found if self._keys else "they have none"
                raise NoSummary(f"no task has {key!r} in its metadata; {cause}")


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
