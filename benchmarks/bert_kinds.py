"""The classifier on tags and ratings, both derived from the annotators of the vaccine tweets.

It is scored on the test tweets, on which two annotators agree, and on half of the training file's
tweets that have three annotators, who often do not.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bert import post_tweets, without_links
from benchmarks.crowd_data import print_header, print_row
from harness import servers
from harness.project import ProjectClient
from harness.vaxx import CLASSES, Tweet, read_tweets
from labelfuse_models.core.data import Floats
from labelfuse_models.text.recipe import MINILM

OPTIONS = {"base_model": MINILM, "epochs": 3, "max_length": 64, "folds": 2}
STANCE = {"anti": -1, "hesitant": 0, "pro": 1}


@dataclass(frozen=True)
class Question:
    settings: dict[str, Any]
    answer: Callable[[dict[str, Any]], Any]
    """An annotation as this kind takes it, or None to leave it out."""
    numbers: Callable[[Any], list[float]]
    """Of an answer."""
    estimate: Callable[[Any], list[float]]
    """Of a label or a prediction that the service gives."""

    def recast_all(self, tweets: Sequence[Tweet]) -> list[Tweet]:
        return [one for one in map(self._recast, tweets) if one.annotations]

    def _recast(self, tweet: Tweet) -> Tweet:
        annotations = [
            {"task": tweet.task, "annotator": one["annotator"], "label": label}
            for one in tweet.annotations
            if (label := self.answer(one)) is not None
        ]
        return replace(tweet, annotations=annotations)

    def mean(self, annotations: Sequence[dict[str, Any]]) -> Floats:
        return np.asarray(np.mean([self.numbers(one["label"]) for one in annotations], axis=0))


QUESTIONS = {
    "rating": Question(
        {"classes": [], "kind": "rating", "scale": [-1, 1]},
        lambda given: STANCE.get(given["label"]),
        lambda rating: [rating],
        lambda reply: [reply["label"]],
    ),
    "tags": Question(
        {"classes": CLASSES, "kind": "tags"},
        lambda given: sorted({given["label"], given.get("second_choice", given["label"])}),
        lambda tags: [name in tags for name in CLASSES],
        lambda reply: [reply["probabilities"][name] for name in CLASSES],
    ),
}


def split(question: Question, tweets: Sequence[Tweet]) -> tuple[list[Tweet], list[Tweet]]:
    """The tweets to train on, and those with several annotations that are kept out."""
    tweets = question.recast_all(tweets)
    disputed = [one for one in tweets if len(one.annotations) > 1][::2]
    kept_out = {one.text for one in disputed}
    return [one for one in tweets if one.text not in kept_out], disputed


def train(project: ProjectClient, tweets: Sequence[Tweet]) -> None:
    post_tweets(project, tweets)
    project.train("auto")
    job = project.finished(project.post("jobs", kind="bert", options=OPTIONS)["id"], every=2)
    if job["status"] != "succeeded" or not job["result"]["models"][0]["live"]:
        raise SystemExit(f"there is no live classifier: {job['error'] or job['result']}")


def errors(
    project: ProjectClient, question: Question, training: Sequence[Tweet], tested: Sequence[Tweet]
) -> list[str]:
    """Post each tweet with one annotation at a time, and score against the mean of the others."""
    shown, others = [], []
    for tweet in tested:
        for at, given in enumerate(tweet.annotations):
            task = f"{tweet.task}-{at}"
            shown.append(Tweet(task, tweet.text, [given | {"task": task}]))
            others.append(question.mean(tweet.annotations[:at] + tweet.annotations[at + 1 :]))
    post_tweets(project, shown)
    replies = [project.post("predictions", texts=[one.text for one in shown])["predictions"]]
    for use in (False, True):
        project.change(use_classifier=use)
        labels = {one["task"]: one for one in project.all_pages("labels")}
        replies.append([labels[one.task] for one in shown])
    constant = question.mean([given for one in training for given in one.annotations])
    estimates = [constant, *(np.array(list(map(question.estimate, some))) for some in replies)]
    return [f"{np.sqrt(np.mean((one - np.array(others)) ** 2)):.3f}" for one in estimates]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with train.csv and test.csv")
    parser.add_argument("--kinds", nargs="+", choices=QUESTIONS, default=list(QUESTIONS))
    arguments = parser.parse_args()
    tweets, test = (without_links(read_tweets(arguments.data, part)) for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as folder, servers.embedded(Path(folder)) as deployment:
        print_header(
            ["RMSE", "tweets", "count", "constant", "classifier", "one annotation", "both"]
        )
        for name in arguments.kinds:
            question = QUESTIONS[name]
            project = ProjectClient.create(deployment.client(), **question.settings)
            training, disputed = split(question, tweets)
            train(project, training)
            for part, tested in (("disputed", disputed), ("agreed", question.recast_all(test))):
                print_row([name, part, len(tested), *errors(project, question, training, tested)])


if __name__ == "__main__":
    main()
