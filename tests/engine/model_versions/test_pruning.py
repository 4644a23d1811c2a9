import numpy as np
import pytest

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import make_live, prune
from labelfuse.features.deletion.cleanup import clear_away
from labelfuse.features.releases import store as releases
from labelfuse.projects import store as projects
from labelfuse.runtime.file_store import FileStore
from labelfuse.settings import Settings
from labelfuse.worker import run
from labelfuse_models import model_file
from labelfuse_models.text.card import Card
from tests.support.storage import new_project


def test_pruning_keeps_recent_live_and_requested_versions(database):
    project = new_project(database)
    with database.write() as connection:
        for number in range(1, 21):
            values = {"kind": "auto", "job_id": "j", "annotations": 0, "gold_tasks": 0}
            version = versions.add(
                connection, project.id, model=b"", automatic=number != 2, **values
            )
            if number <= 7:
                project = make_live(connection, project, version)
            prune(connection, project.id, 20)
            project = projects.by_id(connection, project.id)
        kept = sorted(one.version for one in versions.of_project(connection, project.id))
    assert kept == [2, 5, 6, 7, *range(11, 21)]
    assert project.promotions == {"auto": [2, 5, 6, 7]}


@pytest.mark.parametrize(
    ("limit", "automatic", "expected"),
    [
        (20, False, range(1, 17)),
        (20, True, [3, 4, 5, *range(7, 17)]),
        (2, False, [3, 4, 5, 15, 16]),
        (12, False, range(3, 17)),
    ],
)
def test_old_classifiers_go_with_their_files(
    database, tmp_path, monkeypatch, limit, automatic, expected
):
    project, settings = (
        new_project(database),
        Settings(model_store=str(tmp_path), kept_versions=limit),
    )
    with database.write() as connection:
        for number in range(1, 17):
            (tmp_path / str(number)).mkdir()
            card = Card(
                classes=("x", "y"),
                base_model="tiny",
                max_length=8,
                padding_id=0,
                folder=str(number),
                files={},
                weight=1.0,
                class_prior=np.full(2, 0.5),
                trained_on=np.zeros(0, np.uint64),
            )
            values = {"kind": "bert", "job_id": "j", "annotations": 0, "gold_tasks": 0}
            values |= {"model": model_file.dump(card.as_model()), "automatic": automatic}
            version = versions.add(connection, project.id, **values)
            if number <= 5:
                project = make_live(connection, project, version)
        job = jobs.add(connection, project.id, "auto", {}, automatic=False)
    monkeypatch.setattr(run, "train_and_publish", lambda *_: None)
    run._claim_and_run(settings, database, job.id, 1)
    clear_away(database, FileStore(settings))

    with database.read() as connection:
        kept = sorted(one.version for one in versions.of_project(connection, project.id))
        assert projects.by_id(connection, project.id).live_models == {"bert": 5}
    assert kept == sorted(int(one.name) for one in tmp_path.iterdir()) == list(expected)


def test_by_default_a_project_keeps_twenty_and_those_of_its_releases(database):
    project, values = (
        new_project(database),
        {"kind": "auto", "job_id": "j", "annotations": 0, "gold_tasks": 0},
    )
    with database.write() as connection:
        for _ in range(25):
            versions.add(connection, project.id, model=b"", automatic=False, **values)
        release = releases.begin(connection, project.id, "v1")
        releases.heartbeat(connection, project.id, release, '{"live_models": {"auto": 2}}')
        prune(connection, project.id, Settings().kept_versions)
        kept = sorted(one.version for one in versions.of_project(connection, project.id))
    assert kept == [2, *range(6, 26)]
