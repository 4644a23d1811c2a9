"""What a release stored opens whole, and answers alike, in every later one.

Each folder holds an embedded database of a simulated crowd, models included, with a read key for
it and the replies that its release gave. Add a folder for a new format; never remake an old one.
"""

import gzip
import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.servers import Deployment

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/replies.json"))


def assert_holds(now, then):
    """A later reply may have more fields."""
    if isinstance(then, dict):
        for field, value in then.items():
            assert_holds(now[field], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-5) if isinstance(then, float) else then)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_database_gives_the_same_replies(release, tmp_path):
    stored = json.loads((release / "replies.json").read_text(encoding="utf-8"))
    (tmp_path / "data").mkdir()
    database = gzip.decompress((release / "labelfuse.db.gz").read_bytes())
    (tmp_path / "data" / "labelfuse.db").write_bytes(database)
    with ExitStack() as stack:
        deployment = Deployment(stack, tmp_path, {})
        deployment.add_replica()
        http = deployment.client(key=stored["key"])
        for route, reply in stored["replies"].items():
            assert_holds(http.get(f"/v1/projects/stored/{route}").json(), reply)
