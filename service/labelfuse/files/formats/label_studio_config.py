"""Label Studio's labelling config, which comes with every webhook and with no export."""

from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring


class Control(NamedTuple):
    type: str
    """As results name it. It is empty for one that is asked for each region or item."""
    choices: tuple[str, ...]
    sides: tuple[str, ...]
    """Of a Pairwise control, the keys of a task's data that it shows on the left and the right."""


@lru_cache(maxsize=16)
def controls_in(config: str) -> dict[str, Control]:
    """Give a config's controls by name. One that cannot be read has none.

    >>> controls_in('''<View><Pairwise name="best" toName="b,a"/>
    ...     <Text name="a" value="$old"/><Text name="b" value="$new"/></View>''')
    {'best': Control(type='pairwise', choices=(), sides=('new', 'old'))}
    """
    try:
        named = {
            one.attrib["name"]: one for one in fromstring(config).iter() if "name" in one.attrib
        }
    except (ParseError, ValueError):
        return {}
    found = {}
    for name, element in named.items():
        if targets := (stated := _attributes(element)).get("toname"):
            kind = element.tag.lower()
            shown = (
                named[one].get("value", "")
                for one in map(str.strip, targets.split(","))
                if one in named
            )
            keys = tuple(one[1:] for one in shown if one.startswith("$"))
            found[name] = Control(
                "" if "true" in (stated.get("perregion"), stated.get("peritem")) else kind,
                tuple(one.get("alias") or one.get("value", "") for one in element.iter("Choice")),
                keys if kind == "pairwise" and len(keys) == 2 else (),
            )
    return found


def _attributes(element: Element) -> dict[str, str]:
    return {key.lower(): value for key, value in element.attrib.items()}
