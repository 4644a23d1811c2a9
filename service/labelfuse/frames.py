"""Labels from a pandas data frame, in the shapes that crowd-kit takes and gives."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack

from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.options import DEFAULT_KIND, ReadOptions, kind_named

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from labelfuse.files.interpreting.data_frames import FrameReader
    from labelfuse_models.kinds.protocol import Results

Gold: TypeAlias = "Series | Mapping[Any, Any] | DataFrame | None"

_FLAGS = {
    "--exact-labels": "exact_labels=True",
    "--confidence-scale 1 5": "confidence_scale=(1, 5)",
    "--machines 'llm:*'": 'machines="llm:*"',
    "--machines": "machines",
    "--confidence-scale": "confidence_scale",
    "--multi-label": 'kind="tags"',
    "--pairs": "pairs=True",
    "--scale 1 5": "scale=(1, 5)",
    "--scale LOW HIGH": "scale=(LOW, HIGH)",
    "--scale": "scale",
    "give --picked random": 'give picked="random"',
    "--separator '": "separator='",
    "--separator": "separator",
    "--keep-latest": "keep_latest=True",
    "--skip-empty": "skip_empty=True",
    "give it to --missing": "replace it with None",
}


class Settings(TypedDict, total=False):
    method: str
    scale: tuple[float, float] | None
    confidence_scale: tuple[float, float] | None
    exact_labels: bool
    seed: int
    picked: Literal["random", "chosen"] | None
    """How the gold's tasks were picked, as a `picked` column of `gold` says for each."""
    machines: str | Sequence[str]
    """Patterns of the workers that are models, whose `p_<class>` columns are read."""
    default_confidence: float | None
    skip_empty: bool
    keep_latest: bool
    separator: str | None
    winners: str | None


def aggregate(
    frame: "DataFrame", gold: Gold = None, *, kind: str = DEFAULT_KIND, **settings: Unpack[Settings]
) -> "Series":
    """Give each task's label, or each compared item's score, like crowd-kit's `fit_predict`.

    `frame` has the columns `task`, `worker` and `label`, or for comparisons `worker`, `left`,
    `right` and `label`. `gold` maps a task to its true label. Tasks, labels and items keep their
    types. A tie goes to the class that sorts first as text.
    """
    table = estimates(frame, gold, kind=kind, **settings)
    return table.iloc[:, 0].rename("agg_score" if kind_named(kind).has_sides else "agg_label")


def probabilities(
    frame: "DataFrame", gold: Gold = None, *, kind: str = DEFAULT_KIND, **settings: Unpack[Settings]
) -> "DataFrame":
    """Give a row for each task and a column for each class or tag, like `fit_predict_proba`."""
    import pandas

    if kind_named(kind).has_parts:
        raise LabelfuseError("each part has a probability of its own, in labelfuse.estimates")
    if not kind_named(kind).least_classes:
        raise LabelfuseError(f"a {kind} has no classes; labelfuse.estimates gives its intervals")
    reader, results = _labelled(frame, gold, kind, False, **settings)
    table = _as_frame(reader, results, kind).filter(regex="^p_")
    classes = [reader.typed(name.removeprefix("p_")) for name in table.columns]
    return table.set_axis(pandas.Index(classes, name="label"), axis="columns")


def estimates(
    frame: "DataFrame",
    gold: Gold = None,
    *,
    kind: str = DEFAULT_KIND,
    pairs: bool = False,
    **settings: Unpack[Settings],
) -> "DataFrame":
    """Give the table that `labelfuse aggregate` writes, indexed by its first column."""
    return _as_frame(*_labelled(frame, gold, kind, pairs, **settings), kind)


def _labelled(
    frame: "DataFrame",
    gold: Gold,
    kind: str,
    pairs: bool,
    *,
    method: str = "auto",
    seed: int = 0,
    **settings: Any,
) -> tuple["FrameReader", "Results"]:
    from labelfuse.files.interpreting.data_frames import FrameReader
    from labelfuse.files.labelling.labeller import Labeller, check_request
    from labelfuse.settings import read_settings
    from labelfuse_models.core.model import Training

    try:
        options = _options(kind, **settings)
        check_request(options.asks, method, as_pairs=pairs)
        reader = FrameReader(options)
        read = reader.read(frame, gold, _warn)
        label = Labeller(method, Training(seed=seed), read_settings().device, _warn, as_pairs=pairs)
        return reader, label(read)
    except LabelfuseError as error:
        raise LabelfuseError(_in_python(str(error))) from None


def _options(kind: str, **settings: Any) -> ReadOptions:
    from labelfuse.files.interpreting.gold import read_picking

    if unknown := sorted(settings.keys() - Settings.__optional_keys__):
        raise TypeError(f"there is no argument {listing(unknown)}")
    if (assumed := settings.get("default_confidence")) is not None and not 0 < assumed <= 1:
        raise LabelfuseError("default_confidence must be above 0 and at most 1")
    if (scale := settings.get("scale")) and not 0 < scale[1] - scale[0] < math.inf:
        raise LabelfuseError("scale is the lowest rating and then the highest, as in (1, 5)")
    if isinstance(machines := settings.get("machines"), str):
        settings["machines"] = [machines]
    try:
        settings["picked"] = read_picking(settings.get("picked") or "")
    except ValueError as error:
        raise LabelfuseError(str(error)) from None
    return ReadOptions(kind=kind, **settings)


def _as_frame(reader: "FrameReader", results: "Results", name: str) -> "DataFrame":
    import pandas

    kind, (key, *rest) = kind_named(name), results

    def typed(label: Any) -> Any:
        return reader.typed(label) if kind.has_sides else kind.with_classes(label, reader.typed)

    columns = {heading: results[heading] for heading in rest}
    columns |= {h: list(map(typed, it)) for h, it in columns.items() if isinstance(it, list)}
    if key != "task":
        index = pandas.Index(list(map(typed, results[key])), name=key, tupleize_cols=False)
        return pandas.DataFrame(columns, index)
    table = pandas.DataFrame(columns, reader.tasks(results[key]))
    return table.sort_index() if pandas.api.types.is_numeric_dtype(table.index) else table


def _warn(message: str) -> None:
    warnings.warn(_in_python(message), stacklevel=2)


def _in_python(message: str) -> str:
    message = re.sub(r"give --task-field .*\. If", "make it part of the task's id. If", message)
    message = re.sub(r"--(kind|winners) ([\w,.]*\w)", r'\1="\2"', message)
    for flag, argument in _FLAGS.items():
        message = message.replace(flag, argument)
    # No argument does what any other flag does, so its hint would lead nowhere.
    return re.sub(r" \([^()]*(?<=[ (])--[a-z][^()]*\)|;[^;]* --[a-z][^;]*$", "", message)
