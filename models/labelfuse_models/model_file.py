"""The stored form of a model: a NumPy `.npz` archive with a JSON manifest and no pickles."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from labelfuse_models.core.model import FORMAT_VERSION, Model
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.upgrades import upgraded

_SPARSE_PARTS = ("data", "indices", "indptr")


def dump(model: Model) -> bytes:
    manifest = {
        "format": max(model.format_version, FORMAT_VERSION),
        "kind": model.kind,
        "classes": model.classes,
        "annotators": model.annotators,
        "sparse": {name: one.shape for name, one in model.arrays.items() if issparse(one)},
    }
    arrays = dict(model.arrays)
    for name in filter(lambda name: issparse(arrays[name]), model.arrays):
        table = arrays.pop(name)
        arrays |= {f"{name}.{part}": getattr(table, part) for part in _SPARSE_PARTS}
    file = io.BytesIO()
    np.savez_compressed(
        file,
        allow_pickle=False,
        manifest=np.frombuffer(json.dumps(manifest).encode(), dtype=np.uint8),
        **arrays,
    )
    return file.getvalue()


def annotators_in(content: bytes) -> list[str]:
    """List a model file's annotators, without unpacking its arrays."""
    with _opened(content) as archive:
        return list(json.loads(archive["manifest"].tobytes())["annotators"])


@contextmanager
def _opened(content: bytes) -> Iterator[Any]:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            yield archive
    except (EOFError, KeyError, OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadableModel("the model file is damaged") from error


def parse(content: bytes) -> Model:
    with _opened(content) as archive:
        arrays = dict(archive)
        manifest = json.loads(arrays.pop("manifest").tobytes())
        if manifest["format"] > FORMAT_VERSION:
            raise UnreadableModel(
                f"the model has format {manifest['format']} and this release reads up to "
                f"{FORMAT_VERSION}; upgrade labelfuse"
            )
        for name, shape in manifest.get("sparse", {}).items():
            parts = tuple(arrays.pop(f"{name}.{part}") for part in _SPARSE_PARTS)
            arrays[name] = csr_array(parts, shape=tuple(shape))
        names = (tuple(manifest["classes"]), tuple(manifest["annotators"]))
        return upgraded(Model(manifest["kind"], *names, arrays, manifest["format"]))
