"""A classifier's files, as a tar archive that streams from the model store."""

import hashlib
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass

from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.model_versions.live_models import UnusableModel
from labelfuse.engine.model_versions.store import Version
from labelfuse.projects.store import Project
from labelfuse.runtime.file_store import MissingFile
from labelfuse_models.text.classifier import ONNX_FILES

_END = bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class Archive:
    size: int
    content: Iterator[bytes]


def archive(classifiers: Classifiers, project: Project, version: Version, *, onnx: bool) -> Archive:
    card, store = classifiers.card(project, version.version), classifiers.store
    members = [tarfile.TarInfo(name) for name in card.files if onnx or name not in ONNX_FILES]
    for member in members:
        try:
            member.size = store.size(f"{card.folder}/{member.name}")
        except MissingFile as error:
            raise UnusableModel(f"model version {version.version} is incomplete: {error}") from None
        member.mtime = version.created_at // 10**6

    def content() -> Iterator[bytes]:
        for member in members:
            yield member.tobuf()
            digest = hashlib.sha256()
            for chunk in store.chunks(f"{card.folder}/{member.name}"):
                digest.update(chunk)
                yield chunk
            if digest.hexdigest() != card.files[member.name]:
                # Too late for a status. The reply ends short, which every client notices.
                raise UnusableModel(f"{card.folder}/{member.name} does not match its checksum")
            yield _padding(member)
        yield _END

    size = sum(len(one.tobuf()) + one.size + len(_padding(one)) for one in members)
    return Archive(size + len(_END), content())


def _padding(member: tarfile.TarInfo) -> bytes:
    return bytes(-member.size % tarfile.BLOCKSIZE)
