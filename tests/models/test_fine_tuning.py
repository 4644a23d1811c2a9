"""Training and export, in this process."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from labelfuse_models.errors import DeviceUnavailable, ModelError
from labelfuse_models.text import base_model, export, fine_tuning
from labelfuse_models.text.recipe import Recipe
from tests.support.texts import RECIPE, write_texts

TEXTS, TRUTH = write_texts(200)
ONE_HOT = np.array([[name == label for name in "xyz"] for label in TRUTH], dtype=float)


def opened(folder, max_length=256):
    return base_model.open_network("tiny", folder, "xyz", max_length=max_length, seed=0)


def fitted(folder, targets, *, keeper=None, progress=lambda _: None, **changes):
    network, recipe = opened(folder), replace(Recipe(**RECIPE), **changes)
    cpu = torch.device("cpu")
    resumed = fine_tuning.fine_tune(
        network, TEXTS, targets, recipe, device=cpu, keeper=keeper, progress=progress
    )
    return network, resumed


@pytest.fixture
def copy(encoder, tmp_path):
    return shutil.copytree(encoder, tmp_path / "copy")


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


def test_soft_labels_are_learned_as_they_are_and_hard_ones_breed_certainty(encoder):
    texts, truth = write_texts(100, seed=1)
    rows, truth = np.arange(100), ["xyz".index(label) for label in truth]
    before = fine_tuning.predict(opened(encoder), texts)
    assert before.max() < 0.4
    for targets, expected in ((0.1 + 0.7 * ONE_HOT, 0.8), (ONE_HOT, 0.97)):
        after = fine_tuning.predict(fitted(encoder, targets, epochs=12)[0], texts)
        assert after.argmax(axis=1).tolist() == truth
        assert after[rows, truth].mean() == pytest.approx(expected, abs=0.04)


class Shelf:
    def __init__(self, folder):
        self.scratch = folder / "checkpoint.safetensors"

    def keep(self):
        pass

    def recover(self):
        return self.scratch.exists()


def test_a_resumed_fit_ends_exactly_where_an_unbroken_one_does(encoder, tmp_path):
    def die_halfway(done):
        if done > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fitted(encoder, ONE_HOT, keeper=Shelf(tmp_path), progress=die_halfway)
    resumed, spared = fitted(encoder, ONE_HOT, keeper=Shelf(tmp_path))
    assert spared > 0
    unbroken, other_seed = (fitted(encoder, ONE_HOT, seed=seed)[0] for seed in (0, 1))
    ours, same, other = (fine_tuning.predict(n, TEXTS) for n in (resumed, unbroken, other_seed))
    assert np.array_equal(ours, same)
    assert not np.array_equal(ours, other)


def test_a_graph_that_differs_from_torch_is_not_published(encoder, tmp_path):
    network = opened(encoder)
    export.export(network, tmp_path)
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()
    with torch.no_grad():
        network.module.classifier.bias[0] += 0.1
    with pytest.raises(ModelError, match="differs from torch"):
        export.check(tmp_path, network)


def test_a_text_is_cut_to_what_the_encoder_holds(encoder):
    for asked, kept in ((256, 24), (8, 8)):
        (tokens,) = opened(encoder, asked).tokenization.encode(["cat " * 500])
        assert len(tokens) == kept


def test_a_fit_that_diverges_says_so(encoder):
    with pytest.raises(ModelError, match="diverged"):
        fitted(encoder, ONE_HOT, learning_rate=1e30)


def test_running_out_of_memory_is_named():
    with pytest.raises(ModelError, match="ran out of memory"), fine_tuning.explaining_memory():
        torch.empty(2**60, dtype=torch.int8)


@pytest.mark.parametrize("route", ["alone", "shard", "redirect"])
def test_a_pickle_is_never_opened(copy, route):
    torch.save(load_file(copy / "model.safetensors"), copy / "pytorch_model.bin")
    if route == "redirect":
        edit_config(copy, transformers_weights="pytorch_model.bin")
    else:
        (copy / "model.safetensors").unlink()
    if route == "shard":
        index = {"metadata": {}, "weight_map": {"pooler.dense.bias": "pytorch_model.bin"}}
        (copy / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(ModelError, match="pickles are never opened"):
        opened(copy)


def test_a_models_own_code_is_never_run(copy, tmp_path):
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = ["AutoConfig", "AutoModelForSequenceClassification"]
    edit_config(copy, auto_map=dict.fromkeys(classes, "own.Thing"))
    assert "auto_map" not in opened(copy).module.config.to_dict()
    edit_config(copy, model_type="own")
    with pytest.raises(ModelError, match="needs code of its own"):
        opened(copy)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokenizer.json"),
        (lambda folder: edit_config(folder, vocab_size=99), "do not match its config"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "cannot be used"),
        (
            lambda folder: save_file({"other": torch.ones(1)}, folder / "model.safetensors"),
            "do not match its config",
        ),
    ],
    ids=range(5),
)
def test_a_broken_folder_is_refused_and_not_filled_in_at_random(copy, damage, cause):
    damage(copy)
    with pytest.raises(ModelError, match=cause):
        opened(copy)


def test_a_gpu_that_torch_sees_and_cannot_compute_on_is_not_chosen(monkeypatch):
    def no_kernel(*_arguments, **_options):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert fine_tuning.choose_device("auto").type == "cpu"
    with pytest.raises(DeviceUnavailable, match="no kernel image"):
        fine_tuning.choose_device("cuda")


def test_the_time_that_is_left_is_estimated_from_the_first_steps(encoder, monkeypatch, caplog):
    steps = []
    monkeypatch.setattr(fine_tuning, "time", SimpleNamespace(monotonic=lambda: 30.0 * len(steps)))
    with caplog.at_level("INFO", fine_tuning.logger.name):
        fitted(encoder, ONE_HOT, progress=steps.append, epochs=2, batch_size=10)
    assert "about 10.0 more minutes" in caplog.text  # 20 of 40 steps, at half a minute each
