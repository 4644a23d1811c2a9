"""A program written against a release keeps working. `surface.py` lists what each one offered."""

import json
from pathlib import Path

import pytest

from tests.compatibility import surface

RELEASED = {
    file.parent.name: json.loads(file.read_text(encoding="utf-8"))
    for file in sorted(Path(__file__).parent.glob("*/surface.json"))
}


def broken_entries(now, then):
    """What was offered is still there, and nothing is required that was not."""
    for name, old in then.items():
        new = now.get(name, [])
        yield from (
            f"{name}: {one} is gone" for one in old if {one, one.rstrip("!")}.isdisjoint(new)
        )
        yield from (f"{name}: {one} is new" for one in new if one.endswith("!") and one not in old)


@pytest.mark.thorough
@pytest.mark.parametrize("part", ["commands", "routes"])
@pytest.mark.parametrize("release", RELEASED)
def test_every_released_flag_and_route_is_still_there(release, part):
    assert list(broken_entries(getattr(surface, part)(), RELEASED[release][part])) == []
