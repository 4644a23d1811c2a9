"""A service that has the toy kind."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import servers

REGISTERING = """
from labelfuse_models.kinds.registry import KINDS
from tests.kinds.words.kind import Words
KINDS[Words.name] = Words
"""


@contextmanager
def with_words(folder):
    """Jobs run in processes of their own, so every process registers the kind as it starts."""
    (folder / "sitecustomize.py").write_text(REGISTERING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(Path(__file__).parents[3])]))
        with servers.embedded(folder) as deployment:
            yield deployment
