"""The project's texts and labels at the start of a `bert` job. Every attempt trains on the same."""

from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.datasets import dataset_in
from labelfuse.methods import Method
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database
from labelfuse_models.kinds.registry import head_of
from labelfuse_models.text.examples import Examples, gather


def take_snapshot(database: Database, project_id: int, method: str | None, seed: int) -> Examples:
    """The labels are those that the service gives, without any earlier classifier's evidence."""
    with database.snapshot() as connection:
        project = projects.by_id(connection, project_id)
        rows = tasks.scan_texts(connection, project_id)
        texts = {task: (text, revision) for task, text, revision in rows}
        dataset = dataset_in(connection, project)
    models = LiveModels(database, "cpu")
    kind = project.question_kind
    method = method or kind.soft_method
    return gather(
        head_of(kind.name).untrained(kind),
        dataset,
        texts,
        labelling=models.answering(project, method).predictor,
        auto=models.answering(project, Method.AUTO).predictor,
        hard=method == Method.MAJORITY,
        seed=seed,
    )
