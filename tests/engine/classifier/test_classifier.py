"""The classifier as users meet it: on Postgres, with two workers and, where there is one, S3."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from harness import servers
from harness.kinds import SETTINGS
from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.runtime.file_store import FileStore
from labelfuse.settings import Settings
from labelfuse_models.text.examples import is_held_out
from tests.support import crowds, object_store
from tests.support.texts import RECIPE, load_texts, write_texts

NEW_TEXTS, NEW_TRUTH = write_texts(150, seed=5)


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres, encoder):
    folder = tmp_path_factory.mktemp("bert")
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        store = str(folder / "store")
        if object_store.is_installed():
            store, environment = stack.enter_context(object_store.bucket(folder))
            for name, value in environment.items():
                patch.setenv(name, value)
        patch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{servers.free_port()}")
        running = servers.production(
            folder,
            postgres,
            replicas=2,
            workers=2,
            base_models=f"{encoder}, some/where-else",
            model_store=store,
        )
        deployment = stack.enter_context(running)
        yield deployment
    assert "Traceback" not in deployment.log.read_text()


@pytest.fixture(scope="module")
def trained(deployment):
    project = ProjectClient.create(deployment.client(), "zxy", default_confidence=1)
    project.texts, project.truth = load_texts(project)
    project.post("tasks", tasks=[{"task": "waiting", "text": "the cat and some paw"}])
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in RECIPE.items()]
    started = deployment.run("jobs", "start", project.name, "bert", *flags, "--wait")
    assert started.stderr == "bert version 1 is live\n"
    return project


def table(items):
    return np.array([[one["probabilities"][name] for name in "xyz"] for one in items])


def working_files(deployment, project, job_id):
    store = FileStore(Settings(model_store=deployment.settings["model_store"]))
    number = project.http.get(project.path).json()["id"]
    return store.names_in(f"project-{number}/unfinished/{job_id}")


def test_it_learns_and_any_replica_serves_it_without_torch(deployment, trained):
    other = ProjectClient(deployment.client(replica=1), trained.name)
    reply = other.post("predictions", texts=NEW_TEXTS)
    assert [one["label"] for one in reply["predictions"]] == NEW_TRUTH
    # The annotators are right three times in four, and the soft labels keep that doubt.
    assert np.mean([one["confidence"] for one in reply["predictions"]]) == pytest.approx(0.75, 0.1)
    version = trained.get("models")["models"][-1]
    assert (version["kind"], version["held_out"]["macro_f1"] > 0.7) == ("bert", True)
    assert version["held_out"]["ece"] < 0.2
    for process in deployment.processes:
        if (maps := Path(f"/proc/{process.pid}/maps")).exists():
            assert "libtorch" not in maps.read_text()


def test_a_prediction_does_not_depend_on_its_batch(trained):
    texts = ["", "[PAD]", "猫 🐈", "cat " * 20_000, *NEW_TEXTS[:40]]
    together = table(trained.post("predictions", texts=texts)["predictions"])
    with ThreadPoolExecutor(8) as pool:
        alone = pool.map(lambda text: trained.post("predictions", texts=[text]), texts)
        alone = table(reply["predictions"][0] for reply in alone)
    assert together == pytest.approx(alone, abs=1e-5)
    assert trained.post("predictions", texts=[])["predictions"] == []


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ({"texts": ["a"] * 1001}, "texts: has 1001 items, and the limit is 1000"),
        ({"texts": ["a", None]}, "texts[1]: "),
        ({"texts": "a"}, "texts: "),
    ],
)
def test_bad_texts_are_refused(project, body, start):
    reply = project.send("predictions", **body)
    assert (reply.status_code, reply.json()["detail"].startswith(start)) == (422, True)


def test_an_unannotated_task_gets_the_models_label(trained):
    def predicted(text):
        return pytest.approx(table(trained.post("predictions", texts=[text])["predictions"]), 1e-4)

    label = trained.label("waiting")
    assert (label["label"], label["method"], label["model_version"]) == ("x", "bert", 1)
    assert (label["annotations"], label["status"]) == (0, "needs_annotations")
    assert table([label]) == predicted("the cat and some paw")
    trained.post("tasks", tasks=[{"task": "waiting", "text": "a bus was here road"}])
    assert table([trained.label("waiting")]) == predicted("a bus was here road")
    assert trained.label("waiting", "majority")["classifier_version"] is None
    trained.post("tasks", tasks=[{"task": "waiting", "text": " \n"}])
    assert trained.label("waiting")["method"] == "auto"


def test_a_task_with_one_annotation_gets_a_better_label(trained):
    random = np.random.default_rng(2)
    tasks = [f"new{n}" for n in range(len(NEW_TEXTS))]
    trained.post(
        "tasks", tasks=[{"task": t, "text": x} for t, x in zip(tasks, NEW_TEXTS, strict=True)]
    )
    given = [
        one if random.random() < 0.625 else str(random.choice(list("xyz"))) for one in NEW_TRUTH
    ]
    rows = [{"task": t, "annotator": "a", "label": k} for t, k in zip(tasks, given, strict=True)]
    trained.post("annotations", annotations=rows)
    truth, losses = ["xyz".index(label) for label in NEW_TRUTH], []
    for use in (False, True):
        trained.http.patch(trained.path, json={"use_classifier": use}).raise_for_status()
        probabilities = np.array(trained.probabilities(tasks, "xyz", "auto"))
        losses.append(-np.log(probabilities[np.arange(len(tasks)), truth]).mean())
    assert losses[1] < 0.7 * losses[0]

    task = tasks[next(n for n, label in enumerate(given) if label != NEW_TRUTH[n])]
    why = trained.get("explanation", task=task)
    assert (why["answer"]["method"], why["answer"]["classifier_version"]) == ("auto", 1)
    assert why["annotations"][0]["label_without"] == NEW_TRUTH[tasks.index(task)]
    assert why["classifier"]["label_without"] == given[tasks.index(task)]


def test_it_has_no_say_on_a_task_that_it_trained_on(trained):
    labels = {one["task"]: one for one in trained.all_pages("labels")}
    heard = [labels[f"t{n}"]["classifier_version"] == 1 for n in range(len(trained.texts))]
    assert heard == is_held_out(trained.texts).tolist()
    task = f"t{heard.index(False)}"
    trained.post("tasks", tasks=[{"task": task, "text": "rain and wind"}])
    assert trained.label(task)["classifier_version"] is None


def test_the_download_loads_in_transformers_and_the_export_in_datasets(
    deployment, trained, tmp_path
):
    saved = deployment.run("models", "download", trained.name, str(tmp_path / "model"))
    assert saved.returncode == 0, saved.stderr
    assert "not empty" in deployment.run("models", "download", trained.name, str(tmp_path)).stderr
    from transformers import pipeline

    classify, texts = pipeline("text-classification", str(tmp_path / "model")), ["cat " * 99, "bus"]
    served = trained.post("predictions", texts=texts)["predictions"]
    for theirs, ours in zip(classify(texts, truncation=True), served, strict=True):
        assert theirs == {"label": ours["label"], "score": pytest.approx(ours["confidence"], 1e-4)}

    trained.post("gold", gold=[{"task": "t9", "label": "y"}])
    file = tmp_path / "soft.jsonl"
    deployment.run("export", trained.name, "soft-labels", "-o", str(file)).check_returncode()
    import datasets

    loaded = datasets.Dataset.from_json(str(file), cache_dir=str(tmp_path / "cache"))
    rows = {row["task"]: row for row in loaded}
    assert "waiting" not in rows
    assert (rows["t9"]["soft_label"], rows["t9"]["text"]) == ([0, 1, 0], trained.texts[9])
    assert (
        rows["t8"]["soft_label"] == trained.probabilities(["t8"], rows["t8"]["classes"], "bayes")[0]
    )
    exported = deployment.run("export", trained.name, "labels", "--method", "soft").stdout
    assert list(map(json.loads, exported.splitlines())) == trained.all_pages(
        "labels", method="soft"
    )


def test_a_worse_one_is_held_back_and_a_failed_one_changes_nothing(trained):
    unreachable = trained.post("jobs", kind="bert", options={"base_model": "some/where-else"})
    job = trained.train("bert", epochs=1, learning_rate=1e-7, folds=2, batch_size=64)
    assert "the hub cannot be reached" in trained.finished(unreachable["id"])["error"]
    (worse,) = job["result"]["models"]
    assert (worse["live"], "no better than a constant" in worse["held_back"]) == (False, True)

    def serving():
        return trained.post("predictions", texts=["cat"])["model_version"]

    assert serving() == 1
    trained.post(f"models/{worse['version']}/promote")
    assert serving() == worse["version"]
    # It was cross-fitted, so another model has spoken for each of its training tasks.
    labels = trained.get("labels", task=[f"t{n}" for n in range(100, 200)])["labels"]
    assert {one["classifier_version"] for one in labels} == {worse["version"]}
    trained.post("models/rollback", kind="bert")
    assert serving() == 1


def test_a_class_added_later_gets_no_probability(trained):
    trained.post("classes", classes=["w"])
    (one,) = trained.post("predictions", texts=["the rain cloud"])["predictions"]
    assert (one["label"], one["probabilities"]["w"]) == ("y", 0)
    trained.post("tasks", tasks=[{"task": "late", "text": "the rain cloud"}])
    trained.post("annotations", annotations=crowds.rows("late:a=w,b=w,c=w"))
    assert trained.label("late")["label"] == "w"


@pytest.mark.long
def test_it_learns_ratings_with_intervals_and_steadies_a_lone_annotator(deployment):
    project = ProjectClient.create(deployment.client(), **SETTINGS["rating"])
    random, level = np.random.default_rng(0), {"x": 1.5, "y": 3, "z": 4.5}

    def post(prefix, texts, topics, annotators):
        tasks = [f"{prefix}{n}" for n in range(len(texts))]
        project.post(
            "tasks", tasks=[{"task": t, "text": x} for t, x in zip(tasks, texts, strict=True)]
        )
        truth = np.array([level[one] for one in topics])
        for annotator in annotators:
            said = zip(tasks, random.normal(truth, 0.6).clip(1, 5), strict=True)
            rows = [{"task": t, "annotator": annotator, "label": k} for t, k in said]
            project.post("annotations", annotations=rows)
        return tasks, truth

    post("t", *write_texts(400), "abc")
    project.train("bert", **RECIPE)
    assert project.get("models")["models"][0]["held_out"]["rmse"] < 0.5

    tasks, truth = post("new", NEW_TEXTS, NEW_TRUTH, "a")
    predicted = project.post("predictions", texts=NEW_TEXTS)["predictions"]
    low, label, high = (np.array([one[k] for one in predicted]) for k in ("low", "label", "high"))
    assert np.abs(label - truth).mean() < 0.2
    assert np.all((low < truth) & (truth < high) & (high - low < 2))

    joined, alone = (
        project.get("labels", task=tasks, method=k)["labels"] for k in ("auto", "mean")
    )
    errors = [np.abs([one["label"] for one in some] - truth).mean() for some in (joined, alone)]
    assert errors[0] < 0.7 * errors[1]
    why = project.get("explanation", task=tasks[0])
    assert why["classifier"]["label"] == pytest.approx(label[0], abs=1e-4)
    assert why["classifier"]["label_without"] == pytest.approx(alone[0]["label"])
    assert why["annotations"][0]["label_without"] == why["classifier"]["label"]


@pytest.mark.long
def test_it_learns_tags_and_has_no_say_until_it_is_shown_to_help(deployment):
    project = ProjectClient.create(deployment.client(), ["loud", "busy"], kind="tags")
    tags = {"x": [], "y": ["loud"], "z": ["busy", "loud"]}
    texts, topics = write_texts(400)
    project.post("tasks", tasks=[{"task": n, "text": text} for n, text in enumerate(texts)])
    given = [{"task": n, "annotator": "a", "label": tags[one]} for n, one in enumerate(topics)]
    project.post("annotations", annotations=given)
    project.train("bert", method="majority", **RECIPE | {"epochs": 14})
    assert project.get("models")["models"][0]["held_out"]["micro_f1"] > 0.9

    project.post("classes", classes=["added"])
    predicted = project.post("predictions", texts=NEW_TEXTS)["predictions"]
    assert [one["label"] for one in predicted] == [tags[one] for one in NEW_TRUTH]
    assert predicted[0]["probabilities"]["added"] == 0

    text = NEW_TEXTS[NEW_TRUTH.index("z")]
    project.post("tasks", tasks=[{"task": name, "text": text} for name in ("new", "seen")])
    project.post("annotations", annotations=[{"task": "seen", "annotator": "a", "label": []}])
    new, seen = project.get("labels", task=["new", "seen"])["labels"]
    assert (new["label"], new["method"]) == (tags["z"], "bert")
    assert (seen["label"], seen["classifier_version"]) == ([], None)


@pytest.mark.parametrize(
    ("question", "options", "start"),
    [
        ("comparison", {"method": "mean"}, "kind: 'bert' does not apply"),
        ("rating", {"method": "bayes"}, "options.method: 'bayes' does not apply"),
        ("tags", {"method": "mean"}, "options.method: 'mean' does not apply"),
    ],
)
def test_what_does_not_suit_the_kind_is_refused(deployment, question, options, start):
    project = ProjectClient.create(deployment.client(), **SETTINGS[question])
    reply = project.send("jobs", kind="bert", options=options)
    assert (reply.status_code, reply.json()["detail"].startswith(start)) == (422, True)


def test_a_killed_job_resumes_and_holds_up_no_retraining(deployment, project):
    load_texts(project)
    job_id = project.post("jobs", kind="bert", options=RECIPE | {"epochs": 500})["id"]
    wait_until(lambda: project.get(f"jobs/{job_id}")["progress"] > 0.01)
    wait_until(lambda: project.get(f"jobs/{job_id}")["seconds_left"])
    (pid,) = re.findall(rf"job {job_id} is running in process (\d+)", deployment.log.read_text())
    os.kill(int(pid), signal.SIGKILL)

    wait_until(lambda: re.search(r"resuming from step [1-9]", deployment.log.read_text()))
    assert {"examples.npz", "plan.json"} <= set(working_files(deployment, project, job_id))
    project.train("auto")
    assert project.post(f"jobs/{job_id}/cancel")["attempt"] == 2
    wait_until(lambda: f"job {job_id} was cancelled" in deployment.log.read_text())
    assert working_files(deployment, project, job_id) == []
    assert project.send("predictions", texts=["cat"]).status_code == 409


def test_a_job_with_no_texts_says_so(project):
    project.post("annotations", annotations=crowds.rows("t:a=x u:a=y"))
    job = project.finished(project.post("jobs", kind="bert")["id"])
    assert (job["options"], job["seconds_left"]) == ({}, None)  # the worker picks the encoder
    assert (job["status"], "0 tasks have a text" in job["error"]) == ("failed", True)
    reply = project.send("predictions", texts=["cat"])
    assert (reply.status_code, '{"kind": "bert"}' in reply.json()["detail"]) == (409, True)


@pytest.mark.parametrize(
    ("kind", "options", "start"),
    [
        ("bert", {"base_model": "/etc"}, "options.base_model: '/etc' is not an allowed base model"),
        ("bert", {"max_epochs": 2}, "options.max_epochs: is not an option of bert jobs"),
        ("auto", {"epochs": 2}, "options.epochs: is not an option of auto jobs"),
        ("bert", {"learning_rate": 0}, "options.learning_rate: "),
        ("bert", {"method": "best"}, "options.method: "),
        ("bert", {"method": "mean"}, "options.method: "),
    ],
)
def test_bad_options_are_refused(project, kind, options, start):
    reply = project.send("jobs", kind=kind, options=options)
    assert (reply.status_code, reply.json()["detail"].startswith(start)) == (422, True)
