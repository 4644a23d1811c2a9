"""Label Studio's labelling config, which comes with every webhook and with no export."""

from collections.abc import Iterator, Mapping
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


class Tag(NamedTuple):
    type: str
    stated: Mapping[str, str]
    """Its attributes. Label Studio ignores the case of their names, and of the tag's."""
    element: Element
    is_conditional: bool

    @property
    def key(self) -> str | None:
        """The key of a task's data that it shows."""
        value = self.stated.get("value") or self.stated.get("valuelist", "")
        return value[1:] if value.startswith("$") else None


def tags_in(config: str) -> dict[str, Tag] | None:
    """Give the tags that have a name, or None if the config is not XML."""

    def walk(element: Element, is_conditional: bool) -> Iterator[Tag]:
        stated = {key.lower(): value for key, value in element.attrib.items()}
        is_conditional |= "visiblewhen" in stated
        yield Tag(element.tag.lower(), stated, element, is_conditional)
        for child in element:
            yield from walk(child, is_conditional)

    try:
        every = walk(fromstring(config), False)
        return {one.stated["name"]: one for one in every if "name" in one.stated}
    except (ParseError, ValueError, RecursionError):
        return None


@lru_cache(maxsize=16)
def controls_in(config: str) -> dict[str, Control]:
    """Give a config's controls by name. One that cannot be read has none.

    >>> controls_in('''<View><Pairwise name="best" toName="b,a"/>
    ...     <Text name="a" value="$old"/><Text name="b" value="$new"/></View>''')
    {'best': Control(type='pairwise', choices=(), sides=('new', 'old'))}
    """
    tags, found = tags_in(config) or {}, {}
    for name, (kind, stated, element, _) in tags.items():
        if targets := stated.get("toname"):
            shown = (tags[one].key for one in map(str.strip, targets.split(",")) if one in tags)
            keys = tuple(filter(None, shown))
            found[name] = Control(
                "" if "true" in (stated.get("perregion"), stated.get("peritem")) else kind,
                tuple(one.get("alias") or one.get("value", "") for one in element.iter("Choice")),
                keys if kind == "pairwise" and len(keys) == 2 else (),
            )
    return found
