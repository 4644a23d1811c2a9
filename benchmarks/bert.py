"""Hard against soft labels on the vaccine tweets, through the whole service.

Each run is a project: the tweets are posted over HTTP, a worker fine-tunes on them, and the test
tweets are classified by ONNX Runtime. The same classifier then joins `auto` on a fair sample of the
tweets that two people labelled. It is shown the answer of one, and scored against the other's.
"""

import argparse
import html
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.crowd_data import print_header, print_row
from harness import servers
from harness.project import ProjectClient
from harness.vaxx import CLASSES, Tweet, read_tweets
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.metrics import TextScores, score_text
from labelfuse_models.text.recipe import MINILM

PAPER = {
    "base_model": "digitalepidemiologylab/covid-twitter-bert-v2",
    "epochs": 20,
    "learning_rate": 2e-5,
    "batch_size": 8,
    "hold_out": False,
}
PAPER_FOLDS = 5

_LINK = re.compile(r"<a [^>]*>.*?</a>|https?://\S+", re.DOTALL)

Answers = tuple[Floats, Indices]
"""Probabilities, and the classes that they are scored against."""


@dataclass(frozen=True)
class Run:
    deployment: servers.Deployment
    options: dict[str, Any]
    train: Sequence[Tweet]
    test: Sequence[Tweet]
    paired: Sequence[Tweet] = ()
    """Tweets with two annotations or more, none of which is trained on."""

    def __call__(self) -> dict[str, Answers]:
        project = ProjectClient.create(
            self.deployment.client(), CLASSES, confidence_scale=[1, 5], auto_retrain=False
        )
        post_tweets(project, self.train)
        project.train("auto")
        job = project.finished(
            project.post("jobs", kind="bert", options=self.options)["id"], every=2
        )
        if job["status"] != "succeeded":
            raise SystemExit(f"the job {job['status']}: {job['error']}")

        predicted = project.post("predictions", texts=[one.text for one in self.test])
        answers = {"classifier": (_table(predicted["predictions"]), _first_labels(self.test))}
        if self.paired:
            answers |= self._from_one_annotation(project)
        for name, scored in answers.items():
            run = f"{self.options['method']}, seed {self.options['seed']}, {name}:"
            print(run, score_text(*scored), file=sys.stderr, flush=True)
        return answers

    def _from_one_annotation(self, project: ProjectClient) -> dict[str, Answers]:
        shown, hidden = [], []
        for one in self.paired:
            for side, (first, second) in enumerate(permutations(one.annotations[:2])):
                task = f"{one.task}/{side}"
                shown.append(Tweet(task, one.text, [first | {"task": task}]))
                hidden.append(Tweet(task, one.text, [second]))
        post_tweets(project, shown)
        answers = {}
        for name, use in (("auto alone", False), ("auto with the classifier", True)):
            project.http.patch(project.path, json={"use_classifier": use}).raise_for_status()
            table = project.probabilities([one.task for one in shown], CLASSES, "auto")
            answers[name] = np.array(table), _first_labels(hidden)
        return answers


def post_tweets(project: ProjectClient, tweets: Sequence[Tweet]) -> None:
    project.post_all("tasks", [{"task": one.task, "text": one.text} for one in tweets])
    project.post_all("annotations", [given for one in tweets for given in one.annotations])
    project.annotators()


def _table(predictions: Sequence[Any]) -> Floats:
    return np.array([[one["probabilities"][name] for name in CLASSES] for one in predictions])


def _first_labels(tweets: Sequence[Tweet]) -> Indices:
    return np.array([CLASSES.index(one.annotations[0]["label"]) for one in tweets])


def without_links(tweets: Sequence[Tweet]) -> list[Tweet]:
    """Links and their markup are over a quarter of the tokens, and say nothing of the stance."""
    return [replace(one, text=html.unescape(_LINK.sub("url", one.text))) for one in tweets]


def _splits(train: list[Tweet], test: list[Tweet], *, paper: bool) -> list[tuple[list[Tweet], ...]]:
    if not paper:
        # The test file has only the pairs that agreed. Half of each file's pairs is a fair sample.
        disputed = [one for one in train if len(one.annotations) > 1][::2]
        return [([one for one in train if one not in disputed], test, test[::2] + disputed)]
    fold = np.random.default_rng(0).permutation(len(test)) % PAPER_FOLDS
    return [
        (
            train + [test[at] for at in np.flatnonzero(fold != number)],
            [test[at] for at in np.flatnonzero(fold == number)],
        )
        for number in range(PAPER_FOLDS)
    ]


def _pooled(folds: Sequence[dict[str, Answers]], name: str) -> TextScores:
    probabilities, truth = zip(*(fold[name] for fold in folds), strict=True)
    return score_text(np.concatenate(probabilities), np.concatenate(truth))


def _cells(seeds: Sequence[TextScores]) -> list[str]:
    """Each figure's mean over the seeds, with its standard deviation."""
    table = np.array([[100 * s.macro_f1, 100 * s.accuracy, s.log_loss, s.ece] for s in seeds])
    spread = table.std(axis=0, ddof=min(1, len(seeds) - 1))
    return [
        f"{mean:.{digits}f} ± {deviation:.{digits}f}"
        for mean, deviation, digits in zip(table.mean(axis=0), spread, (1, 1, 3, 3), strict=True)
    ]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with train.csv and test.csv")
    parser.add_argument("--paper", action="store_true", help="the paper's recipe and five folds")
    parser.add_argument("--base-model", help="a hub name or a folder")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--methods", nargs="+", default=["majority", "soft", "bayes"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--workers", type=int, help="by default 2, and 1 with --paper")
    return parser.parse_args()


def main() -> None:
    arguments = _arguments()
    options: dict[str, Any] = dict(PAPER) if arguments.paper else {"base_model": MINILM}
    options |= {name: one for name in ("base_model", "epochs") if (one := vars(arguments)[name])}
    if Path(options["base_model"]).is_dir():
        options["base_model"] = str(Path(options["base_model"]).resolve())
    train, test = (without_links(read_tweets(arguments.data, part)) for part in ("train", "test"))
    workers = arguments.workers or (1 if arguments.paper else 2)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // workers)))
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.postgres() as postgres,
        servers.production(
            Path(folder), postgres, replicas=1, workers=workers, base_models=options["base_model"]
        ) as running,
        ThreadPoolExecutor(workers) as pool,
    ):
        print(options, running.client().get("/healthz").json()["execution_provider"], flush=True)
        futures = {
            (method, seed): [
                pool.submit(Run(running, options | {"method": method, "seed": seed}, *split))
                for split in _splits(train, test, paper=arguments.paper)
            ]
            for seed in arguments.seeds
            for method in arguments.methods
        }
        results = {key: [fold.result() for fold in folds] for key, folds in futures.items()}

    for name in next(iter(results.values()))[0]:
        print_header([name, "macro-F1", "accuracy", "log loss", "ECE"])
        for method in arguments.methods:
            seeds = [_pooled(results[method, seed], name) for seed in arguments.seeds]
            print_row([method, *_cells(seeds)])


if __name__ == "__main__":
    main()
