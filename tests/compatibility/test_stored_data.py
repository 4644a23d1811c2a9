"""What a release stored opens whole, and answers alike, in every later one.

Each folder holds an embedded data folder of a simulated crowd, models included, with a read key for
it and the replies that its release gave. Add a folder for a new format; never remake an old one.
"""

import gzip
import json
import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import numpy as np
import psycopg
import pytest
from sqlalchemy import MetaData
from sqlalchemy.dialects.postgresql import JSONB

from harness.project import ProjectClient
from harness.servers import Deployment
from labelfuse.runtime import schema
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from labelfuse_models import model_file
from labelfuse_models.core.counts import counts_in
from labelfuse_models.kinds.classes import registry
from tests.support.crowds import dataset, rows
from tests.support.in_process import in_process

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/replies.json"))
# The commands treat every release alike, so the others run the same migrations in this process.
OPENED_BY_COMMANDS = (RELEASES[0], RELEASES[-1])
CORRECTED = {("0.3.0", "progress"): {"annotations": 203}}  # it left out an excluded person's 22

CALIBRATION, PROBABILITIES = (
    ["calibration", "gold_needed"],
    ["confidence", "probabilities", "status"],
)
BEGAN = datetime.now(UTC)
COUNTS = ("tasks", "annotations", "gold_tasks")


def as_promised(route, now, then):
    """`auto` has had other formulas since, so its labels stay and its probabilities do not."""
    if route == "progress":
        return now, {name: then[name] for name in COUNTS if name in then}
    if route in ("models", "audit"):  # the refit has added to these
        name, key = ("models", "version") if route == "models" else ("entries", "recorded_at")
        known = {one[key] for one in then[name]}
        return {name: [one for one in now[name] if one[key] in known]}, {name: then[name]}
    if "status=" in route:
        return now, {}
    for task in then["tasks"] if route.startswith("tasks?") else ():
        if task.get("counts_as") == "random" and not task["picked"]:
            task["counts_as"] = None  # it was only guessed to be
    for label in then["labels"] if "labels?" in route else ():
        # A class that another method's model has never seen gets what `auto` gives it.
        if label["method"] in ("auto", "gold") or (label["method"], label["task"]) == (
            "dawid_skene",
            "late",
        ):
            for name in CALIBRATION if label.get("kept") else CALIBRATION + PROBABILITIES:
                label.pop(name, None)
    return now, then


def refit_and_go_back(project):
    """The upgrade trains the live models again. Then the stored ones are made to answer."""
    for job in project.get("jobs")["jobs"]:
        if not job["finished_at"]:
            assert project.finished(job["id"])["status"] == "succeeded"
    models = project.get("models")["models"]
    refit = [one for one in models if datetime.fromisoformat(one["created_at"]) > BEGAN]
    assert ("auto" in {one["kind"] for one in refit}) == bool(models)
    for one in refit:
        if one["live"]:
            project.post("models/rollback", kind=one["kind"])
    project.settled()


def assert_holds(now, then):
    """A later reply may have more fields."""
    if isinstance(then, dict):
        for field, value in then.items():
            assert_holds(now[field], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-5) if isinstance(then, float) else then)


def unpack(release, data):
    data.mkdir()
    for packed in release.rglob("*.gz"):
        file = data / packed.relative_to(release).with_suffix("")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.decompress(packed.read_bytes()))


def as_json(kind, cell):
    """SQLite holds a label as it is, and Postgres as JSON."""
    return json.dumps(cell) if isinstance(kind, JSONB) and cell is not None else cell


def as_postgres(file, url):
    """The same rows under the same old schema, so that Postgres's migrations are tested too."""
    with (
        closing(sqlite3.connect(file)) as old,
        closing(Database(Settings(database_url=url))) as new,
    ):
        schema.migrate(new, old.execute("SELECT * FROM alembic_version").fetchone()[0])
        with new.read() as connection:
            (tables := MetaData()).reflect(connection)
        with psycopg.connect(url) as session:
            for name in (one.name for one in tables.sorted_tables if "alembic" not in one.name):
                rows = old.execute(f"SELECT * FROM {name}")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                kinds = [tables.tables[name].c[column[0]].type for column in rows.description]
                with session.cursor().copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row([as_json(*one) for one in zip(kinds, row, strict=True)])
            session.execute(
                "SELECT setval('audit_log_id_seq', 1000000)" if "audit_log" in tables.tables else ""
            )


def ways_to_open(release):
    return ["sqlite", "postgres", *["restored"] * (release in OPENED_BY_COMMANDS)]


def opened(stack, release, way, folder, postgres):
    unpack(release, data := folder / "data")
    settings = {}
    # The newest release's labels of every kind must survive a restore into Postgres too.
    if way == "postgres" or (way, release) == ("restored", RELEASES[-1]):
        settings["database_url"] = postgres.new_database()
    if way == "postgres":
        as_postgres(data / "labelfuse.db", settings["database_url"])
    if release not in OPENED_BY_COMMANDS:
        return stack.enter_context(in_process(data, **settings))
    deployment = Deployment(stack, folder, settings)
    if settings:
        deployment.run("migrate").check_returncode()
    if way == "restored":
        deployment.run("restore", str(data.rename(folder / "backup"))).check_returncode()
    deployment.add_replica()
    return deployment


@pytest.mark.parametrize(
    ("release", "way"),
    [
        pytest.param(one, way, id=f"{one.name}-{way}")
        for one in RELEASES
        for way in ways_to_open(one)
    ],
)
def test_a_stored_database_gives_the_same_replies(release, way, tmp_path, postgres):
    stored = json.loads((release / "replies.json").read_text(encoding="utf-8"))
    with ExitStack() as stack:
        deployment = opened(stack, release, way, tmp_path, postgres)
        http = deployment.client(key=stored["key"])
        for one in deployment.client().get("/v1/projects").json()["projects"]:
            refit_and_go_back(ProjectClient(deployment.client(), one["name"]))
        for route, reply in stored["replies"].items():
            reply |= CORRECTED.get((release.name, route), {})
            assert_holds(
                *as_promised(route, http.get(f"/v1/projects/stored/{route}").json(), reply)
            )
        for route, digest in stored.get("sha256", {}).items():
            assert sha256(http.get(f"/v1/projects/stored/{route}").content).hexdigest() == digest
        others, admin = stored.get("of_other_projects", {}), deployment.client()
        for path, reply in others.get("replies", {}).items():
            assert_holds(*as_promised(path, admin.get(path).json(), reply))
        for path, digest in others.get("sha256", {}).items():
            assert sha256(admin.get(path).content).hexdigest() == digest
        if asked := stored.get("predictions"):
            reply = http.post("/v1/projects/stored/predictions", json={"texts": asked["texts"]})
            assert_holds(reply.json(), asked["reply"])

        project = ProjectClient(deployment.client(), "stored")
        before = project.annotators()["newcomer"]["annotations"]
        slot = {"task": "später", "annotator": "annotator-0000"}
        project.post("annotations", annotations=[slot | {"label": "z"}, *rows("new:newcomer=x")])
        assert [one["action"] for one in project.get("history", **slot)["history"]] == [
            "created",
            "updated",
        ]
        assert project.annotators()["newcomer"]["annotations"] == before + 1


@pytest.mark.parametrize("kind", ["auto", "dawid_skene"])
def test_a_stored_sparse_model_gives_the_same_answers(kind):
    folder = Path(__file__).parent / "0.2.0" / "sparse"
    model = model_file.parse((folder / f"{kind}.npz").read_bytes())
    stored = json.loads((folder / "answers.json").read_text())
    asked = dataset(stored["annotations"], model.classes)
    answers = registry.load(model, "cpu")(asked.annotations, counts_in(asked))
    assert answers.argmax(axis=1).tolist() == np.argmax(stored[kind], axis=1).tolist()
    if kind != "auto":
        assert_holds(answers.tolist(), stored[kind])
