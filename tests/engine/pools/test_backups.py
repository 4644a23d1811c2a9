from contextlib import closing

import pytest

from harness.project import ProjectClient
from labelfuse.engine.pools import store as pool_store
from labelfuse.features.backups.service import BackupService
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from tests.support.crowds import rows


def backed_up(pool, folder, *projects):
    BackupService([one.name for one in projects], print).back_up(
        pool.service.backend.settings, folder
    )
    with closing(Database(Settings(data_dir=folder))) as backup, backup.read() as connection:
        return pool_store.find(connection, pool.name), pool_store.models_in(connection, pool.name)


@pytest.mark.thorough
def test_a_backup_holds_a_model_only_with_all_its_sources_and_a_restore_obeys_the_pool(
    pool, tmp_path
):
    first, second = pool.project(), pool.project()
    for project in (first, second):
        project.post("annotations", annotations=rows("t:a=x,b=x,bad=y,gone=y,late=y"))
    pool.post("exclude", annotator="bad")
    pool.train(first, "pool")

    copied, (model,) = backed_up(pool, tmp_path / "both", first, second)
    assert (copied.excluded, len(model.members), model.due_at) == (["bad"], 2, None)
    _, (model,) = backed_up(pool, tmp_path / "one", first)
    assert (model.sha256, model.members, model.due_at is None) == (None, [], False)

    first.http.delete(first.path, params={"confirm": first.name}).raise_for_status()
    pool.post("erase", annotator="gone")
    pool.post("include", annotator="bad")
    pool.post("exclude", annotator="late")
    BackupService([], print).restore(tmp_path / "one", pool.service.backend.settings)
    restored = ProjectClient(pool.http, first.name)
    assert sorted(restored.annotators()) == ["a", "b", "bad"]
    assert restored.get("history", annotator="gone")["history"] == []
    pool.run_jobs()
    assert len(pool.view()["models"][0]["projects"]) == 2
