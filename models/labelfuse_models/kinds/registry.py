"""The one list of the kinds of question."""

from labelfuse_models.errors import ModelError
from labelfuse_models.kinds.boxes.kind import Boxes
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.comparisons.kind import Comparison
from labelfuse_models.kinds.head import Head, WithClassifier
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.ratings.kind import Rating
from labelfuse_models.kinds.spans.kind import Spans
from labelfuse_models.kinds.tags.kind import Tags
from labelfuse_models.kinds.transcripts.kind import Transcript

KINDS: dict[str, type[QuestionKind]] = {
    one.name: one for one in (SingleClass, Rating, Tags, Comparison, Spans, Boxes, Transcript)
}


def head_of(name: str) -> type[Head]:
    if not issubclass(kind := KINDS[name], WithClassifier):
        raise ModelError(f"a project of the kind {name!r} has no text classifier")
    return kind.head
