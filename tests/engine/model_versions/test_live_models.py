from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.model_versions.service import make_live
from labelfuse_models import model_file
from labelfuse_models.core import simulation
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.classes import registry
from tests.support.storage import new_project


def test_models_beyond_the_memory_setting_are_dropped_and_loaded_again(database):
    crowd = simulation.simulate_crowd(
        classes="xy", accuracies=[0.8] * 1_000, n_tasks=1_000, per_task=3
    )
    content = model_file.dump(registry.fit("dawid_skene", crowd, Training()))
    values = {"kind": "dawid_skene", "job_id": "j", "annotations": 0, "gold_tasks": 0}
    trained = []
    for project in [new_project(database) for _ in range(6)]:
        with database.write() as connection:
            version = versions.add(connection, project.id, model=content, automatic=True, **values)
            trained.append(make_live(connection, project, version))

    models = LiveModels(database, "cpu", memory_mb=1)
    (size,) = {models.answering(one, "dawid_skene").size for one in trained}
    kept = [models.is_ready(one, "dawid_skene") for one in trained]
    assert kept == sorted(kept)
    assert 0 < sum(kept) == 2**20 // size < len(trained)
    assert models.answering(trained[0], "dawid_skene").version == 1
