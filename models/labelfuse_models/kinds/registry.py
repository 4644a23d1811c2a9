"""The one list of the kinds of question."""

from labelfuse_models.kinds.classes.head import ClassHead
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.comparisons.kind import Comparison
from labelfuse_models.kinds.head import Head
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.ratings.head import RatingHead
from labelfuse_models.kinds.ratings.kind import Rating
from labelfuse_models.kinds.tags.head import TagHead
from labelfuse_models.kinds.tags.kind import Tags

KINDS: dict[str, type[QuestionKind]] = {
    one.name: one for one in (SingleClass, Rating, Tags, Comparison)
}

_HEADS: dict[str, type[Head]] = {"class": ClassHead, "rating": RatingHead, "tags": TagHead}


def head_of(kind: str) -> type[Head]:
    """Give the head of a kind that offers a text classifier."""
    return _HEADS[kind]
