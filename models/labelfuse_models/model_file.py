"""The stored form of a model: a NumPy `.npz` archive with a JSON manifest and no pickles."""

import io
import json
import zipfile
import zlib

import numpy as np

from labelfuse_models.errors import UnreadableModel
from labelfuse_models.model import Model

FORMAT_VERSION = 1


def dump(model: Model) -> bytes:
    manifest = {
        "format": FORMAT_VERSION,
        "kind": model.kind,
        "classes": model.classes,
        "annotators": model.annotators,
    }
    file = io.BytesIO()
    np.savez_compressed(
        file,
        allow_pickle=False,
        manifest=np.frombuffer(json.dumps(manifest).encode(), dtype=np.uint8),
        **model.arrays,
    )
    return file.getvalue()


def parse(content: bytes) -> Model:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            arrays = dict(archive)
        manifest = json.loads(arrays.pop("manifest").tobytes())
        if manifest["format"] > FORMAT_VERSION:
            raise UnreadableModel(
                f"the model has format {manifest['format']} and this release reads up to "
                f"{FORMAT_VERSION}; upgrade labelfuse"
            )
        return Model(
            manifest["kind"], tuple(manifest["classes"]), tuple(manifest["annotators"]), arrays
        )
    except (EOFError, KeyError, OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadableModel("the model file is damaged") from error
