"""Reads from a labelling config what annotators are asked, and what they are shown."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from labelfuse.features.connections.platform import Control, PlatformError
from labelfuse.files.formats import fields
from labelfuse.files.formats.label_studio_config import Tag, controls_in, tags_in
from labelfuse_models.cells.choices import PATH_JOINER

MEDIA = {"image": "image", "audio": "audio", "audioplus": "audio", "video": "video"}
_TEXTS = ("text", "hypertext")
_OPTIONS = ("Choice", "Label")
_USUAL_STARS = 5


class Form(NamedTuple):
    controls: list[Control]
    confidence_scale: tuple[float, float] | None
    text_key: str | None
    media: dict[str, str]
    """By key of a task's data, whether it is an image, audio or a video."""


@lru_cache(maxsize=16)
def read_form(config: str) -> Form:
    if (tags := tags_in(config)) is None:
        raise PlatformError("its labelling config is not XML", field="remote_project")
    asking = {name: one for name, one in tags.items() if one.stated.get("toname")}
    controls = {name: _control(name, config, tags) for name in asking}
    confidence = fields.pick(controls, fields.USUAL_NAMES["confidence"])
    extras = {confidence, fields.pick(controls, fields.USUAL_NAMES["second_choice"])}
    extras |= {name for name in controls if _asks_nothing(name, asking[name])}
    questions = [one for one in controls.values() if one.name not in extras] or [*controls.values()]
    required = {one.name for one in questions if asking[one.name].stated.get("required") == "true"}
    if required:
        questions = [
            replace(one, is_optional=one.is_optional or one.name not in required)
            for one in questions
        ]
    # Offsets count in the text that is marked, so that one comes first.
    marked = [one.stated["toname"] for one in asking.values() if one.type == "labels"]
    shown = [tags[name] for name in (*marked, *tags) if name in tags and name not in asking]
    return Form(
        questions,
        controls[confidence].scale if confidence and asking[confidence].type == "rating" else None,
        next((one.key for one in shown if one.type in _TEXTS and one.key), None),
        {one.key: MEDIA[one.type] for one in shown if one.type in MEDIA and one.key},
    )


def _asks_nothing(name: str, tag: Tag) -> bool:
    """A Rectangle only draws the boxes that a Labels control names."""
    is_a_remark = tag.type == "textarea" and fields.pick([name], fields.REMARKS)
    return bool(is_a_remark) or tag.type == "rectangle"


def _has_rectangles(labels: Tag, tags: Mapping[str, Tag]) -> bool:
    drawn = (one.stated.get("toname") for one in tags.values() if one.type == "rectangle")
    return labels.stated["toname"] in drawn


def _control(name: str, config: str, tags: Mapping[str, Tag]) -> Control:
    tag, known = tags[name], controls_in(config)[name]
    target = tags[to].type if (to := tag.stated["toname"]) in tags else None
    if not known.type:
        return Control(
            name, "", obstacle="it is asked for each region or item, not once for a task"
        )
    has_boxes = tag.type == "rectanglelabels" or (
        tag.type == "labels" and _has_rectangles(tag, tags)
    )
    # On anything else, regions are in other units, such as seconds.
    if (has_boxes or tag.type == "labels") and target != ("image" if has_boxes else "text"):
        return Control(name, "", obstacle="it marks neither spans of a Text nor boxes on an Image")
    options = list(dict.fromkeys(_options(tag.element, tag)))
    scale, obstacle = _scale(tag), None
    if tag.type == "number" and scale is None:
        obstacle = "it needs a min and a max"
    elif not options and (tag.key or "apiurl" in tag.stated) and tag.type != "textarea":
        obstacle = "its options are not in the labelling config"
    elif tag.type == "pairwise" and not known.sides:
        obstacle = "it does not compare two keys of the task's data"
    is_single = tag.stated.get("maxusages") == "1"
    is_typed = tag.type == "textarea" and tag.stated.get("required") != "true"
    return Control(
        name,
        tag.type,
        options,
        not is_single if tag.type == "taxonomy" else tag.stated.get("choice") == "multiple",
        scale,
        has_sides=bool(known.sides),
        marks_images=has_boxes,
        is_optional=tag.is_conditional or is_typed,
        obstacle=obstacle,
    )


def _options(parent: Element, control: Tag, path: tuple[str, ...] = ()) -> Iterator[str]:
    """As results spell them, which is by alias, and as a path where they are nested."""
    for child in parent:
        if child.tag not in _OPTIONS:
            yield from _options(child, control, path)
            continue
        own = (*path, child.get("alias") or child.get("value", ""))
        inner = list(_options(child, control, own))
        if not (inner and control.stated.get("leafsonly") == "true"):
            yield PATH_JOINER.join(own)
        yield from inner


def _scale(tag: Tag) -> tuple[float, float] | None:
    try:
        if tag.type == "rating":
            return 1, float(tag.stated.get("maxrating", _USUAL_STARS))
        low, high = float(tag.stated["min"]), float(tag.stated["max"])
    except (KeyError, ValueError):
        return None
    return (low, high) if tag.type == "number" and math.isfinite(high - low) else None
