"""Whatever is done to a file, a reader gives votes that add up, or a message."""

import copy
import gzip
import json
import os

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labelfuse.errors import BadFile
from labelfuse.files.labelling.datasets import dataset_of
from labelfuse.files.upload import Upload
from tests.support import exports
from tests.support.exports import as_bytes

FUZZING = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 300)),
    suppress_health_check=list(HealthCheck),
)
LONG = [
    {"task": 1, "worker": "a", "label": "x", "confidence": 0.5, "timestamp": 5, "gold": "x"},
    {"task": 1, "worker": "a", "label": "y", "runner_up": "x", "seconds": 2, "text": "t"},
]
EVENTS = [
    {"action": "ANNOTATION_CREATED", "annotation": one, "task": {"id": 1}, "project": {}}
    for one in exports.LABEL_STUDIO[0]["annotations"]
]
RECORDS = [
    LONG,
    EVENTS,
    exports.LABEL_STUDIO,
    exports.PRODIGY,
    exports.ARGILLA_FLAT,
    exports.ARGILLA_NESTED,
]
WIDE = [["", "a", "b"], [0, "x", "x"], [1, "y", "x"]]
FILES = [
    *map(as_bytes, [*RECORDS, exports.LABEL_STUDIO_CSV, exports.MTURK, exports.TOLOKA]),
    exports.as_csv(WIDE).encode(),
    exports.as_xlsx(One=WIDE),
    exports.as_parquet(LONG),
    exports.as_parquet(exports.ARGILLA_FLAT),
    gzip.compress(as_bytes(LONG), mtime=0),
]
ODD = ["", "x", "[]", "{}", '["x"', "x|y", "\0", "\ud800", "1e999", "9" * 400, "01/02/03", "9:99"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(ODD),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["id", "choices", "value", "from_name"]), inner, max_size=2
        )
    ),
    max_leaves=3,
)
OPTIONS = st.sampled_from(
    [{}, {}, {"multi_label": True}, {"multi_label": True, "keep_empty": True}, {"no_header": True}]
)


def check(read, content, options):
    try:
        found = read(content, **options)
    except BadFile as error:
        assert "file" in str(error)  # noqa: PT017
        return
    reading = found.reading
    assert 0 < len(found.votes) <= found.account.used
    assert found.account.read == len(reading.current)
    reading = reading.of_option(0) if options.get("multi_label") else reading
    assert len(dataset_of(reading).annotations) == len(found.votes)
    upload = Upload(reading, [], is_scaled=False, exact=False)
    assert len([*upload.annotations(), *upload.numbered_annotations()]) >= len(found.votes)


@st.composite
def damaged_bytes(draw):
    content = bytearray(draw(st.sampled_from(FILES)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(content)))
        new = draw(st.binary(max_size=2) | st.text(',;"\t\n[]{}:.09-|', max_size=3).map(str.encode))
        content[at : at + draw(st.sampled_from([0, len(new), 1, 12]))] = new
    return bytes(content)


@st.composite
def damaged_json(draw, documents):
    document = json.loads(json.dumps(draw(st.sampled_from(documents))))
    for _ in range(draw(st.integers(1, 2))):
        places, pending = [], [document]
        for node in pending:
            for key in node if isinstance(node, dict) else range(len(node)):
                places.append((node, key))
                pending += [node[key]] if isinstance(node[key], dict | list) else []
        node, key = draw(st.sampled_from(places))
        node[key] = copy.deepcopy(draw(VALUES))
    return document


@FUZZING
@given(content=damaged_bytes(), options=OPTIONS)
def test_damaged_bytes(read, content, options):
    check(read, content, options)


@FUZZING
@given(content=damaged_json(RECORDS), options=OPTIONS)
def test_any_value_in_any_place(read, content, options):
    check(read, content, options)
