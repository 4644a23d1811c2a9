"""`labelfuse demo`: the embedded service at work on a small simulated crowd."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import print_table
from labelfuse.errors import LabelfuseError

if TYPE_CHECKING:
    from labelfuse.client import Client

PROJECT = "pets"
CLASSES = ("cat", "dog", "rabbit")
ACCURACIES = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.35, 0.35)
N_TASKS, N_GOLD = 300, 50


def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Go on serving until Ctrl-C.")] = False,
) -> None:
    """Start a throwaway service, label an example and settle a dispute."""
    key = secrets.token_urlsafe(24)
    with _embedded_service(key) as (url, server):
        print(f"The embedded service is running at {url}.")
        _show_example(connect(url, key))
        if not keep:
            print("\nIt has stopped. `labelfuse serve` starts one that keeps its data.")
            return
        labels = f"{url}/v1/projects/{PROJECT}/labels?limit=2"
        connect(url, key).start_job(PROJECT, "evaluate")
        print(f"\nThe dashboard is at {url}/dashboard/, and its key is {key}")
        print(f"Try: curl -H 'Authorization: Bearer {key}' '{labels}'", flush=True)
        with suppress(KeyboardInterrupt):
            server.wait()


def _show_example(service: "Client") -> None:
    from labelfuse_models.core.simulation import simulate_crowd

    crowd = simulate_crowd(classes=CLASSES, accuracies=ACCURACIES, n_tasks=N_TASKS, per_task=3)
    given = crowd.annotations
    truth = {task: CLASSES[gold] for task, gold in zip(crowd.tasks, crowd.gold, strict=True)}
    annotations = [
        {"task": crowd.tasks[task], "annotator": given.annotators[who], "label": CLASSES[label]}
        for task, who, label in zip(given.task, given.annotator, given.label, strict=True)
    ]
    scored, with_gold = crowd.tasks[:-N_GOLD], crowd.tasks[-N_GOLD:]
    service.create_project(PROJECT, CLASSES, auto_retrain=False)
    service.annotate(PROJECT, annotations)
    service.set_gold(PROJECT, {task: truth[task] for task in with_gold}, picked="random")
    print(f"Posted {len(annotations)} simulated annotations, and gold for {N_GOLD} of the tasks.\n")
    service.train(PROJECT)

    labels = {one: service.labels(PROJECT, scored, method=one) for one in ("auto", "majority")}
    print(f"Right labels among the {N_TASKS - N_GOLD} tasks without gold:")
    for method, page in labels.items():
        print(f"  {method}: {sum(one['label'] == truth[one['task']] for one in page)}")
    done = [one for one in labels["auto"] if one["status"] == "done"]
    right = sum(one["label"] == truth[one["task"]] for one in done)
    print(f"{len(done)} of them are done, at a target of 90%, and {right} of those are right.")

    disputed = min(labels["auto"], key=lambda one: one["confidence"])["task"]
    votes = [one["label"] for one in annotations if one["task"] == disputed]
    print(f"\nThe crowd is least sure of {disputed}. It is settled like this:\n")
    rows = []

    def show(step: str) -> None:
        label = service.label(PROJECT, disputed)
        rows.append([step, label["label"], label["confidence"], label["status"]])

    show(f"three annotators say {', '.join(votes)}")
    asked = {one["annotator"] for one in annotations if one["task"] == disputed}
    fourth = next(one for one in given.annotators if one not in asked)
    service.annotate(PROJECT, [{"task": disputed, "annotator": fourth, "label": truth[disputed]}])
    show(f"a fourth says {truth[disputed]}")
    service.set_gold(PROJECT, {disputed: truth[disputed]}, picked="chosen")
    show(f"an expert says {truth[disputed]}")
    print_table(["step", "label", "confidence", "status"], rows)


@contextmanager
def _embedded_service(key: str) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # None of the user's own settings, so the demo cannot write to a real database.
    environment = {
        name: one for name, one in os.environ.items() if "LABELFUSE_" not in name.upper()
    }
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "labelfuse", "serve", "--port", str(port)],
            env=environment | {"LABELFUSE_DATA_DIR": folder, "LABELFUSE_ADMIN_KEY": key},
            stdout=log,
            stderr=log,
        )
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise LabelfuseError(f"the service did not start:\n{log.read().decode()}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", server
        finally:
            server.terminate()
            server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
