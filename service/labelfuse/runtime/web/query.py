"""Refuses a query that would be partly ignored, since its reply would look like the one meant."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args, get_origin

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute

from labelfuse.errors import ENOUGH_FAULTS, Fault, InvalidInput, listing

_TRACKING = ("_", "utm_")
_CACHE_BUSTERS = frozenset(
    ("cb", "cachebust", "cachebuster", "cache_bust", "cache_buster", "nocache", "no_cache")
)
_CLOCKS = frozenset(("t", "ts"))
_MOST_NAME_SHOWN = 100

_taken_by: dict[Callable[..., Any], dict[str, bool]] = {}


def is_ignored(name: str, value: str) -> bool:
    """Whether nobody could mean it to change a result.

    >>> is_ignored("_", "1"), is_ignored("t", "1767225600"), is_ignored("t", "photo-1")
    (True, True, False)
    """
    is_clock = name in _CLOCKS and value.isdecimal()
    return is_clock or name.startswith(_TRACKING) or name.lower() in _CACHE_BUSTERS


async def refuse_unknown_parameters(request: Request) -> None:
    """It runs before the project is looked up, so it says the same whether or not that exists."""
    if request.scope["query_string"]:
        checked(request.query_params.multi_items(), _parameters_of(request.scope["route"]))


def checked(pairs: Iterable[tuple[str, str]], taken: Mapping[str, bool]) -> dict[str, Any]:
    """Give each parameter's value, or its values where `taken` says that it may be repeated."""
    values: dict[str, Any] = {}
    causes: dict[str, str] = {}
    for name, value in pairs:
        if len(causes) > ENOUGH_FAULTS:
            break
        if name not in taken:
            if not is_ignored(name, value):
                offered = listing(list(taken), most=len(taken)) or "none"
                causes[name] = f"is not a query parameter of this route, which takes {offered}"
        elif taken[name]:
            values.setdefault(name, []).append(value)
        elif values.setdefault(name, value) != value:
            causes[name] = "takes one value, and was given different ones"
    if causes:
        raise InvalidInput(
            [Fault((name[:_MOST_NAME_SHOWN] or "''",), cause) for name, cause in causes.items()]
        )
    return values


def _parameters_of(route: APIRoute) -> dict[str, bool]:
    """Each name, and whether it may be repeated."""
    if route.endpoint not in _taken_by:
        _taken_by[route.endpoint] = {
            field.validation_alias or field.alias: _is_list(field.field_info.annotation)
            for field in get_flat_params(route.dependant)
            if isinstance(field.field_info, params.Query)
        }
    return _taken_by[route.endpoint]


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))
