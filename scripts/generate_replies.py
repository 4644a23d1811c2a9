"""Write `client/replies.py` from the schemas of the routes. Run it after changing a reply.

The client cannot use those schemas themselves: it returns plain dictionaries, and must load fast.
"""

import re
import tempfile
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from labelfuse.api.app import create_app
from labelfuse.settings import Settings

FILE = Path(__file__).parents[1] / "service/labelfuse/client/replies.py"
NESTED = (
    *("Accuracy", "Annotation", "Change", "ClassCount", "ClassFindings", "DifferenceCounts"),
    *(
        "Drift",
        "Effect",
        "Estimate",
        "Flag",
        "Forecast",
        "GoldValue",
        "GroupFindings",
        "LabelDifference",
    ),
    *("PoolModel", "ProjectJob", "ProjectWork", "RankedItem", "SampledTask"),
    *("Figure", "SummaryDifference", "SummaryGroup"),
)
"""These get a type too, beside those that the client's routes name. The rest stay dictionaries."""
OF_SOME_KINDS = {
    **dict.fromkeys(("Annotation", "HistoryEntry", "LeasedTask"), ("left", "right")),
    "Label": ("low", "high"),
    "SpotCheckFindings": ("tolerance",),
    "SummaryGroup": ("mean", "shares", "win_rates"),
    "Task": ("pair",),
}
"""Fields that only some kinds of project have in their replies."""

_HEADER = '''"""The service's replies. Do not edit: `scripts/generate_replies.py` writes it."""

from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["done", "needs_annotations", "needs_expert"]
Picking = Literal["random", "chosen"]
'''
_NAMED_LITERALS = dict(line.split(" = ")[::-1] for line in _HEADER.splitlines() if " = " in line)
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


@cache
def _wanted() -> list[str]:
    routes = "".join(
        one.read_text(encoding="utf-8") for one in FILE.with_name("routes").glob("*.py")
    )
    return sorted({*NESTED, *re.findall(r"replies\.(\w+)", routes)} - {*_NAMED_LITERALS.values()})


def _type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2].removesuffix("View")
        return name if name in _wanted() else "dict[str, Any]"
    if "anyOf" in schema:
        options = dict.fromkeys(map(_type_of, schema["anyOf"]))
        # A label's type follows from its project's kind, which the caller knows.
        return "Any" if options.keys() >= {"str", "float"} else " | ".join(options)
    if "enum" in schema:
        literal = "Literal[" + ", ".join(f'"{one}"' for one in schema["enum"]) + "]"
        return _NAMED_LITERALS.get(literal, literal)
    if schema["type"] == "array":
        return f"list[{_type_of(schema.get('items') or schema['prefixItems'][0])}]"
    if schema["type"] == "object":
        key = _type_of(schema["propertyNames"]) if "propertyNames" in schema else "str"
        values = schema["additionalProperties"]
        return f"dict[{key}, {'Any' if values is True else _type_of(values)}]"
    return _SCALARS[schema["type"]]


def _field_type(reply: str, field: str, schema: dict[str, Any]) -> str:
    is_optional = field in OF_SOME_KINDS.get(reply, ())
    return f"NotRequired[{_type_of(schema)}]" if is_optional else _type_of(schema)


def source() -> str:
    with tempfile.TemporaryDirectory() as folder:
        schemas = create_app(Settings(data_dir=Path(folder))).openapi()["components"]["schemas"]
    classes = {}
    for name in _wanted():
        if schema := schemas.get(f"{name}View") or schemas.get(name):
            fields = (
                f"    {field}: {_field_type(name, field, one)}\n"
                for field, one in schema["properties"].items()
            )
            classes[name] = "".join(fields)
    holds = {
        name: sorted(classes.keys() & re.findall(r"\w+", text)) for name, text in classes.items()
    }
    in_order = TopologicalSorter(holds).static_order()
    return _HEADER + "".join(f"\n\nclass {one}(TypedDict):\n{classes[one]}" for one in in_order)


if __name__ == "__main__":
    FILE.write_text(source(), encoding="utf-8")
