"""Spans, boxes and transcripts, as tests write them."""

import warnings

import pandas

import labelfuse


def span(start, end, name="ant"):
    return {"start": start, "end": end, "class": name}


def box(x, y, width=10, height=10, name="ant"):
    return {"x": x, "y": y, "width": width, "height": height, "class": name}


def bare(label):
    """Leave out the probabilities."""
    if isinstance(label, str):
        return label
    return [{name: it for name, it in one.items() if name != "probability"} for one in label]


def said(*labels, task="t"):
    return [{"task": task, "annotator": f"a{n}", "label": one} for n, one in enumerate(labels)]


def estimates(kind, rows, gold=None, **settings):
    with warnings.catch_warnings(action="ignore"):
        table = labelfuse.estimates(pandas.DataFrame(rows), gold, kind=kind, **settings)
    return table.reset_index().to_dict("records")


def merged(kind, *labels, text=None, **settings):
    """Aggregate one task."""
    rows = [one | ({"text": text} if text else {}) for one in said(*labels)]
    return estimates(kind, rows, **settings)[0]
