"""Spans: micro-F1 beside crowd-kit's Dawid-Skene on tokens, and the calibration error.

python -m benchmarks.spans DATA/spans
"""

import re
import warnings
from typing import Any

import pandas as pd

from benchmarks.structured import Labels, run
from harness.structured import Crowd


def dawid_skene_on_tokens(people: Crowd) -> Labels:
    """Each token is a task whose classes are the IOB2 tags."""
    from crowdkit.aggregation import DawidSkene

    warnings.simplefilter("ignore")
    tokens = {
        task: [one.span() for one in re.finditer(r"\w+|\S", text)]
        for task, text in people.texts.items()
    }
    rows = []
    for answer in people.annotations:
        for place, (start, end) in enumerate(tokens[answer["task"]]):
            around = (it for it in answer["label"] if it["start"] < end and start < it["end"])
            tag = next((f"{'BI'[it['start'] < start]}-{it['class']}" for it in around), "O")
            rows.append((f"{answer['task']} {place}", answer["annotator"], tag))
    frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
    tags = DawidSkene(n_iter=100).fit_predict(frame).to_dict()
    labels: Labels = {}
    for task, places in tokens.items():
        spans, before = list[dict[str, Any]](), "O"
        for place, (start, end) in enumerate(places):
            tag = tags.get(f"{task} {place}", "O")
            if tag[0] == "I" and tag[2:] == before[2:]:
                spans[-1]["end"] = end
            elif tag != "O":
                spans.append({"start": start, "end": end, "class": tag[2:]})
            before = tag
        labels[task] = spans
    return labels


def main() -> None:
    peers = {"crowd-kit's Dawid-Skene on tokens": dawid_skene_on_tokens}
    run(__doc__, "spans", peers, lambda people, labels: f"{100 * people.score(labels):.1f}")


if __name__ == "__main__":
    main()
