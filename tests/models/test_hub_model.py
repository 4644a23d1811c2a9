"""A real pretrained encoder from the hub, in an embedded service with no settings."""

from itertools import product

import numpy as np
import pytest

from harness import servers
from harness.project import ProjectClient
from labelfuse_models.text import base_model, fine_tuning
from labelfuse_models.text.recipe import Recipe

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = {
    "food": ["soup", "bread", "cheese", "rice", "salad", "pasta", "apples", "stew"],
    "sport": ["tennis", "football", "rowing", "cricket", "hockey", "golf", "boxing", "rugby"],
}
FRAMES = ["I like {}.", "We talked about {}.", "{} again", "Is there any {} today?"]


@pytest.mark.long
def test_minilm_carries_its_labels_to_words_it_was_not_shown(tmp_path):
    with servers.embedded(tmp_path) as deployment:
        project = ProjectClient.create(deployment.client(), list(WORDS))
        labelled = {f.format(w): k for k in WORDS for f, w in product(FRAMES, WORDS[k])}
        project.post("tasks", tasks=[{"task": text, "text": text} for text in labelled])
        given = [{"task": text, "annotator": "a", "label": k} for text, k in labelled.items()]
        project.post("annotations", annotations=given)
        project.train("bert", base_model=MINILM, epochs=3, learning_rate=1e-4, max_length=32)
        reply = project.post("predictions", texts=["Noodles for lunch", "He plays volleyball"])
        assert [one["label"] for one in reply["predictions"]] == ["food", "sport"]

        # A damaged file is named, and labels go on without the classifier.
        (weights,) = (tmp_path / "data" / "models").rglob("model.onnx.data")
        deployment.add_replica()
        with weights.open("r+b") as file:
            file.write(b"damage")
        other = ProjectClient(deployment.client(replica=1), project.name)
        reply = other.send("predictions", texts=["soup"])
        assert (reply.status_code, "checksum" in reply.json()["detail"]) == (409, True)
        run = deployment.run("models", "download", project.name, str(tmp_path / "copy"), "--onnx")
        assert ("reply broke off" in run.stderr, list((tmp_path / "copy").iterdir())) == (True, [])
        other.post("tasks", tasks=[{"task": "new", "text": "soup"}])
        assert other.label("new")["method"] == "auto"

        # With its only annotator erased there is nothing to retrain on, and its files go too.
        (job,) = project.post("annotators/erase", annotator="a")["jobs"]
        assert project.finished(job)["kind"] == "bert"
        assert project.get("models")["models"] == []
        servers.wait_until(lambda: not weights.exists())


def test_minilm_gives_a_text_both_tags_one_or_none():
    """In this process, since a second export of it would take half a minute."""
    others = ["taxes", "rain", "paint", "trains", "music", "chairs", "physics", "shoes"]
    topics = dict.fromkeys(WORDS["food"], (1, 0)) | dict.fromkeys(WORDS["sport"], (0, 1))
    topics |= dict.fromkeys(others, (0, 0))
    topics |= {f"{a} and {b}": (1, 1) for a, b in zip(*WORDS.values(), strict=True)}
    labelled = {f.format(topic): topics[topic] for f, topic in product(FRAMES[:3], topics)}
    network = base_model.open_network(
        MINILM, base_model.fetch(MINILM), list(WORDS), max_length=16, seed=0, multi_label=True
    )
    fine_tuning.fine_tune(
        *(network, list(labelled), np.array(list(labelled.values()))),
        Recipe(epochs=3, learning_rate=2e-4, batch_size=12),
        device=fine_tuning.choose_device("cpu"),
        keeper=None,
        progress=lambda _: None,
    )
    texts = ["I like noodles.", "I like noodles and volleyball.", "I like lamps."]
    assert fine_tuning.predict(network, texts).round().tolist() == [[1, 0], [1, 1], [0, 0]]
