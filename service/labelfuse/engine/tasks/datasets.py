"""From stored rows to the arrays that the methods read."""

from collections.abc import Mapping

from sqlalchemy import Connection

from labelfuse.engine.annotations import pairs as stored_pairs
from labelfuse.engine.tasks import gold_store as stored_gold
from labelfuse.engine.tasks import store as tasks
from labelfuse.projects.store import Project
from labelfuse_models.core.data import Dataset, Floats, sorted_order
from labelfuse_models.kinds.columns import AnswerColumns, Chunks
from labelfuse_models.kinds.stored import StoredLabel


def assemble(
    project: Project,
    chunks: Chunks,
    gold: Mapping[str, StoredLabel | None],
    picked: Mapping[str, int] | None = None,
    pairs: Mapping[str, str] | None = None,
) -> Dataset:
    """Each is a `Vote`, and may end in its probabilities.

    The excluded have no votes.
    """
    if excluded := project.excluded:
        chunks = ([vote for vote in votes if vote[1] not in excluded] for votes in chunks)
    return project.question_kind.dataset(AnswerColumns(chunks, gold, picked or {}, 7, pairs))


def dataset_in(snapshot: Connection, project: Project) -> Dataset:
    gold = stored_gold.of_project(snapshot, project.id)
    chunks = tasks.scan_votes(snapshot, project.id, ("probabilities",))
    labels, picks = stored_gold.labels_of(gold), stored_gold.stated_picks(gold)
    dataset = assemble(project, chunks, labels, picks, stored_pairs.of_project(snapshot, project))
    return with_texts(snapshot, project, dataset)


def with_texts(connection: Connection, project: Project, dataset: Dataset) -> Dataset:
    if not (kind := project.question_kind).reads_texts:
        return dataset
    return kind.with_texts(dataset, tasks.texts(connection, project.id, dataset.tasks))


def read_with_times(snapshot: Connection, project: Project) -> tuple[Dataset, Floats]:
    """The excluded's annotations too, with each one's time spent."""
    gold = stored_gold.of_project(snapshot, project.id)
    also = ("seconds", "probabilities")
    chunks = tasks.scan_votes(snapshot, project.id, also)
    read = AnswerColumns(chunks, stored_gold.labels_of(gold), stored_gold.stated_picks(gold), 8)
    order = sorted_order(list(read.tasks), list(read.annotators), *read.table[:2])
    return with_texts(snapshot, project, project.question_kind.dataset(read)), read.table[7, order]
