"""Shows a spot check's findings, in the form that the API returns them."""

from collections.abc import Mapping
from typing import Any

from labelfuse.cli.terminal import note, print_table

_MEASURES = ("share", "precision", "recall")


def print_findings(reply: Mapping[str, Any]) -> None:
    """Tables go to standard output, and warnings to standard error."""
    print(
        f"{reply['answered']:,} of {reply['size']:,} drawn tasks are answered, and they stand for "
        f"{reply['population']:,} tasks. The 95% intervals are in brackets.\n"
    )
    print(f"accuracy: {_shown(reply['accuracy'])}")
    for name, found in (reply.get("measures") or {}).items():
        print(
            f"{name}: {_shown(found, '.1%' if name in ('micro_f1', 'word_error_rate') else '.3g')}"
        )
    rows = [
        [name, *(_shown(found[measure]) for measure in _MEASURES)]
        for name, found in reply["classes"].items()
    ]
    if rows:
        print()
        print_table(["class", *_MEASURES], rows)
    if groups := reply.get("groups"):
        print()
        rows = [
            [
                "(none)" if one["value"] is None else one["value"],
                one["answered"],
                _shown(one["accuracy"]),
            ]
            for one in groups
        ]
        print_table(["group", "answered", "accuracy"], rows)
    if (needed := reply.get("size_for_width")) is not None:
        print(f"\nThe wanted width of accuracy's interval needs a check of about {needed:,} tasks.")
    for warning in reply.get("warnings") or ():
        note(f"warning: {warning}")


def _shown(found: Mapping[str, Any], form: str = ".1%") -> str:
    if found["estimate"] is None:
        return "-"
    return f"{found['estimate']:{form}} ({found['low']:{form}} to {found['high']:{form}})"
