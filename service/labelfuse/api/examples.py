"""An example for each route of the API docs. A test sends them in order and checks the replies."""

import json
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def load() -> list[dict[str, Any]]:
    """Each has a `route`, and may have `parameters`, a `body`, and a `reply` in JSON or as text."""
    text = files(__package__).joinpath("examples.json").read_text(encoding="utf-8")
    return list(json.loads(text))


def add_to(document: dict[str, Any]) -> None:
    for example in reversed(load()):  # of two for one route, the first is shown
        verb, path = example["route"].split()
        operation = document["paths"][path][verb.lower()]
        values = {"name": "pets"} | example.get("parameters", {})
        for parameter in operation.get("parameters", ()):
            if parameter["name"] in values:
                parameter["example"] = values[parameter["name"]]
        if "body" in example:
            operation["requestBody"]["content"]["application/json"]["example"] = example["body"]
        if "reply" in example:
            success = operation["responses"][min(operation["responses"])]
            next(iter(success["content"].values()))["example"] = example["reply"]
