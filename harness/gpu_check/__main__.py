"""Check that CUDA gives the CPU's answers, with no node falling back, and print both rates."""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from harness.gpu_check import placement, subjects
from labelfuse_models.core.model import Device
from labelfuse_models.core.probability import softmax
from labelfuse_models.errors import ModelError
from labelfuse_models.inference import runtime
from labelfuse_models.text import base_model, fine_tuning, onnx_export
from labelfuse_models.text.recipe import Recipe

TOLERANCE = 1e-3
_TRAINING = Recipe(epochs=10, learning_rate=5e-5, batch_size=16)


def rate(session: Any, inputs: dict[str, Any], size: int, seconds: float) -> float:
    session.run(None, inputs)
    began, runs = time.perf_counter(), 0
    while not runs or time.perf_counter() - began < seconds:
        session.run(None, inputs)
        runs += 1
    return runs * size / (time.perf_counter() - began)


def check_serving(subject: subjects.Subject, device: Device, seconds: float) -> list[str]:
    """Print the subject's table, and return what is wrong."""
    devices: list[Device] = ["cpu"] if device == "cpu" else ["cpu", device]
    sessions = [
        runtime.open_large_session(subject.graph, one)
        if subject.name == "BERT"
        else runtime.open_session(subject.graph.read_bytes(), one)
        for one in devices
    ]
    faults = []
    print(f"\n{subject.name}, items a second\n{'batch':>7}{'CPU':>12}{'CUDA':>12}{'gap':>10}")
    for size in subject.batch_sizes:
        inputs = subject.inputs(size)
        line = f"{size:>7}" + "".join(
            f"{rate(one, inputs, size, seconds):>12,.0f}" for one in sessions
        )
        if device != "cpu":
            on_cpu, on_gpu = (softmax(one.run(None, inputs)[0]) for one in sessions)
            line += f"{(gap := np.abs(on_cpu - on_gpu).max()):>10.1e}"
            if not gap <= TOLERANCE:
                faults.append(f"{subject.name} differs by {gap:.2g} in a batch of {size}")
        print(line, flush=True)
    if off_gpu := placement.fallen_back(subject.graph, subject.inputs(8), device):
        faults.append(f"{subject.name} ran {len(off_gpu)} nodes on the CPU, such as {off_gpu[0]}")
    return faults


def check_training(network: base_model.Network) -> list[str]:
    """Fit four repeated texts in mixed precision. Any sound training loop learns them."""
    labels = np.arange(160) % len(subjects.CLASSES)
    texts = [f"w{label} " * 20 for label in labels]
    fine_tuning.fine_tune(
        network,
        texts,
        np.eye(len(subjects.CLASSES))[labels],
        _TRAINING,
        device=torch.device("cuda"),
        keeper=None,
        progress=lambda _done: None,
    )
    right = (fine_tuning.predict(network, texts).argmax(axis=1) == labels).mean()
    print(f"Fine-tuning on {torch.cuda.get_device_name()}: {right:.0%} of its texts learned")
    return [] if right > 0.9 else ["fine-tuning on the GPU did not learn"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="check-gpu", description=__doc__)
    parser.add_argument("--small", action="store_true", help="a toy BERT, and brief timings")
    small = parser.parse_args().small
    faults: list[str] = []
    device: Device = "cuda"
    try:
        runtime.provider_in_use(device)
    except ModelError as error:
        print(error)
        faults.append("ONNX Runtime cannot use CUDA here, so only the CPU was measured")
        device = "cpu"
    if not onnx_export.has_current_exporter():
        print("Without onnxscript, BERT's graph comes from torch's older exporter, unlike a job's.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        network = subjects.encoder(folder / "base", small=small)
        if fine_tuning.choose_device("auto").type != "cuda":
            faults.append("torch cannot use CUDA here, so fine-tuning was not checked")
        elif not small:
            faults += check_training(network)
        for subject in (subjects.superla(folder), subjects.bert(network, folder / "bert")):
            faults += check_serving(subject, device, seconds=0.05 if small else 1)
    print()
    if faults:
        sys.exit("\n".join(f"FAILED: {fault}" for fault in faults))
    print("The GPU path works.")


if __name__ == "__main__":
    main()
