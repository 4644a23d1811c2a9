"""The part of a `bert` job that needs torch: every fit, and the export."""

import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from labelfuse.engine.classifier.training.workspace import Checkpoints, Workspace
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.model import Device, Training
from labelfuse_models.kinds.head import Head
from labelfuse_models.text import base_model, export, fine_tuning
from labelfuse_models.text.base_model import Network
from labelfuse_models.text.examples import Examples
from labelfuse_models.text.fine_tuning import explaining_memory
from labelfuse_models.text.recipe import Recipe

__all__ = ["Fitter", "explaining_memory", "has_gpu"]

_TEXTS_PER_REPORT = 512


def has_gpu(device: Device) -> bool:
    return fine_tuning.choose_device(device).type == "cuda"


@dataclass
class Fitter:
    name: str
    recipe: Recipe
    device: Device
    examples: Examples
    workspace: Workspace
    head: type[Head]

    def fit(self, stage: str, rows: Indices, training: Training) -> Network:
        device = fine_tuning.choose_device(self.device)
        network = base_model.open_network(
            self.name,
            base_model.fetch(self.name),
            self.examples.classes,
            max_length=self.recipe.max_length,
            seed=self.recipe.seed,
            multi_label=self.head.multi_label,
        )
        if self.head.starts_from_prior:
            base_model.start_from(network, self.examples.targets[rows].mean(axis=0))
        fine_tuning.fine_tune(
            network,
            self.examples.texts_at(rows),
            self.examples.targets[rows],
            self.recipe,
            device=device,
            keeper=Checkpoints(self.workspace, self.workspace.scratch / f"{stage}.safetensors"),
            progress=training.progress,
        )
        return network

    def out_of_fold(self, rows: Indices, n_folds: int, training: Training) -> Floats:
        """Predict each of the rows with a model fitted on the other folds. Else it is zeros."""
        table = np.zeros((len(rows), len(self.examples.classes)))
        folds = self.examples.folds(n_folds)[rows]
        for fold in range(n_folds):
            left_out = folds == fold
            if left_out.any() and not left_out.all():
                part = training.between(fold / n_folds, (fold + 1) / n_folds)
                make = partial(self._fold, f"fold-{fold}", rows[~left_out], rows[left_out], part)
                content = self.workspace.once(f"fold-{fold}.npy", make)
                table[left_out] = np.load(io.BytesIO(content), allow_pickle=False)
        return table

    def predict(self, network: Network, texts: list[str], training: Training) -> Floats:
        parts = [np.empty((0, len(self.examples.classes)))]
        for start in range(0, len(texts), _TEXTS_PER_REPORT):
            training.progress(start / len(texts))
            parts.append(fine_tuning.predict(network, texts[start : start + _TEXTS_PER_REPORT]))
        return np.concatenate(parts)

    def export(self, network: Network) -> Path:
        (folder := self.workspace.scratch / "model").mkdir()
        export.export(network, folder)
        return folder

    def _fold(self, stage: str, rows: Indices, left_out: Indices, training: Training) -> bytes:
        network = self.fit(stage, rows, training.between(0, 0.95))
        texts, file = self.examples.texts_at(left_out), io.BytesIO()
        np.save(file, self.predict(network, texts, training.between(0.95, 1)), allow_pickle=False)
        return file.getvalue()
