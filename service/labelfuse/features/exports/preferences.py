"""Comparisons as the chosen and rejected pairs that preference trainers read."""

from collections.abc import Mapping
from typing import Any

from labelfuse.files.writing.tables_out import Columns

COLUMNS: Columns = dict.fromkeys(("task", "prompt", "chosen", "rejected"), str)
COLUMNS |= {"probability": float, "tie_probability": float}
COLUMNS |= {"chosen_item": str, "rejected_item": str, "annotations": int, "status": str}


def has_winner(label: Mapping[str, Any]) -> bool:
    """A pair that nobody has judged would only repeat the ranking."""
    is_judged = label["annotations"] or label["method"] == "gold"
    sides = list(label["probabilities"])[:2]
    return bool(is_judged) and label["label"] in sides and not label["tie"]


def record(label: Mapping[str, Any], text: str | None, metadata: Any) -> dict[str, Any]:
    """An item stands for itself, unless the task's metadata has a text under the item's name."""
    chances, chosen = label["probabilities"], label["label"]
    *sides, tie = chances
    (rejected,) = set(sides) - {chosen}
    texts = {name: one for name, one in (metadata or {}).items() if isinstance(one, str)}
    return {
        "task": label["task"],
        "prompt": text or "",
        "chosen": texts.get(chosen, chosen),
        "rejected": texts.get(rejected, rejected),
        "probability": chances[chosen] / (chances[chosen] + chances[rejected]),
        "tie_probability": chances[tie],
        "chosen_item": chosen,
        "rejected_item": rejected,
        "annotations": label["annotations"],
        "status": label["status"],
    }
