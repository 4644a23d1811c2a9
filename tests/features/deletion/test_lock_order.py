"""A deletion takes its locks in the updater's order."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness.project import ProjectClient
from harness.servers import wait_until

WAITING = "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"


@pytest.mark.slow
def test_a_deletion_that_waits_for_the_totals_holds_no_row_of_its_tasks(production):
    yes_or_no = {"classes": ["no", "yes"]}
    project = ProjectClient.create(
        production.client(), [], questions=dict.fromkeys("ab", yes_or_no)
    )
    project.post("tasks", tasks=[{"task": "t", "text": "Is it?"}])
    project.settled()
    ids = [one["id"] for one in project.http.get(project.path).json()["questions"].values()]
    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(production.settings["database_url"]) as updater:
            updater.execute(
                "SELECT FROM project_progress WHERE project_id = %s FOR UPDATE", ids[1:]
            )
            deletion = pool.submit(project.post, "tasks/delete", tasks=[{"task": "t"}])
            wait_until(lambda: updater.execute(WAITING).fetchone()[0])
            updater.execute("SELECT FROM tasks WHERE project_id = ANY(%s) FOR UPDATE NOWAIT", [ids])
        deletion.result()
    assert project.settled()["tasks"] == 0
