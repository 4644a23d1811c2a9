"""Cross-entropy against soft labels.

Every step's batch, dropout and learning rate follow from the seed and the step's number, so a fit
that resumes from a checkpoint ends where an unbroken one would.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from labelfuse_models.core.data import Floats
from labelfuse_models.core.model import Device
from labelfuse_models.errors import DeviceUnavailable, ModelError
from labelfuse_models.text import checkpoint
from labelfuse_models.text.base_model import Network
from labelfuse_models.text.classifier import classify
from labelfuse_models.text.recipe import Recipe
from labelfuse_models.text.tokens import Inputs, lengths_of, training_batches

logger = logging.getLogger(__name__)

WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0

STEPS_TO_ESTIMATE = 20
LONGEST_UNSAVED_SECONDS = 300
WORK_PER_SAVE = 10
"""However short an epoch is, a checkpoint waits until training has taken this many times as long
as the last one did to write."""


def choose_device(device: Device) -> torch.device:
    if device == "cpu":
        return torch.device("cpu")
    if (cause := _why_no_cuda()) is None:
        return torch.device("cuda")
    if device == "cuda":
        raise DeviceUnavailable.because(cause, "a CUDA build of torch")
    if torch.cuda.is_available():
        logger.warning("%s, so the CPU is used", cause)
    return torch.device("cpu")


def _why_no_cuda() -> str | None:
    """A card that is too old counts as available, and fails only at its first kernel."""
    if not torch.cuda.is_available():
        return "torch finds no GPU"
    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"torch cannot compute on the GPU ({' '.join(str(error).split())[:200]})"
    return None


@contextmanager
def explaining_memory() -> Iterator[None]:
    advice = "lower batch_size or max_length, or choose a smaller base_model"
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelError(f"the GPU ran out of memory; {advice}") from error
    except (MemoryError, RuntimeError) as error:
        # torch's CPU allocator has no error class of its own.
        if isinstance(error, RuntimeError) and not any(
            sign in str(error) for sign in ("allocate memory", "bad_alloc")
        ):
            raise
        raise ModelError(f"the worker ran out of memory; {advice}") from error


def fine_tune(
    network: Network,
    texts: Sequence[str],
    targets: Floats,
    recipe: Recipe,
    *,
    device: torch.device,
    keeper: checkpoint.Keeper | None,
    progress: Callable[[float], None],
) -> int:
    """Train the network in place. Return how many steps a checkpoint spared."""
    module = network.module.to(device).train()
    optimiser = _optimiser(module)
    precision = _half_precision(device)
    scaler = torch.amp.GradScaler(device.type, enabled=precision == torch.float16)
    tokens = network.tokenization.encode(texts)
    lengths, soft_labels = lengths_of(tokens), torch.tensor(targets, dtype=torch.float32)
    per_epoch = math.ceil(len(texts) / recipe.batch_size)
    total = recipe.epochs * per_epoch

    resumed = 0
    if keeper and keeper.recover():
        resumed = checkpoint.restore(keeper.scratch, module, optimiser)
    logger.info("fine-tuning on %s for %d steps, resuming from step %d", device, total, resumed)
    started_at = saved_at = time.monotonic()
    save_seconds = 0.0
    for step in range(resumed, total):
        progress(step / total)
        epoch, position = divmod(step, per_epoch)
        if position == 0 or step == resumed:
            random = np.random.default_rng([recipe.seed, epoch])
            batches = training_batches(lengths, recipe.batch_size, random)
        inputs = network.tokenization.pad([tokens[index] for index in batches[position]])
        torch.manual_seed(int(np.random.SeedSequence([recipe.seed, step]).generate_state(1)[0]))
        with torch.autocast(device.type, precision, enabled=precision is not None):
            logits = module(**_on(device, inputs)).logits
        wanted = soft_labels[batches[position]].to(device)
        loss = _loss(logits.float(), wanted, multi_label=network.multi_label)
        _descend(loss, module, optimiser, scaler, recipe.rate_at(step, per_epoch))
        if step + 1 == resumed + STEPS_TO_ESTIMATE:
            pace = (time.monotonic() - started_at) / STEPS_TO_ESTIMATE
            logger.info(
                "this fit will take about %.1f more minutes", pace * (total - step - 1) / 60
            )

        unsaved = time.monotonic() - saved_at
        if position + 1 == per_epoch or unsaved > LONGEST_UNSAVED_SECONDS:
            if not loss.isfinite():  # asked seldom, because it makes a GPU wait
                raise ModelError("training diverged; lower learning_rate")
            if keeper and unsaved > WORK_PER_SAVE * save_seconds:
                began = time.monotonic()
                checkpoint.save(keeper.scratch, module, optimiser, step + 1)
                keeper.keep()
                saved_at = time.monotonic()
                save_seconds = saved_at - began
    module.zero_grad()
    return resumed


def predict(network: Network, texts: Sequence[str]) -> Floats:
    """Class probabilities for at least one text, in full precision."""
    on_gpu = network.module.device.type == "cuda"
    logits, multi_label = partial(logits_of, network.module), network.multi_label
    return classify(logits, network.tokenization, texts, on_gpu=on_gpu, multi_label=multi_label)


@torch.no_grad()
def logits_of(module: Any, inputs: Inputs) -> Floats:
    logits = module.eval()(**_on(module.device, inputs)).logits
    return np.asarray(logits.cpu().numpy(), dtype=np.float64)


def _loss(logits: torch.Tensor, wanted: torch.Tensor, *, multi_label: bool) -> torch.Tensor:
    if multi_label:
        by_tag = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        return by_tag.sum(dim=1).mean()
    return functional.cross_entropy(logits, wanted)


def _on(device: torch.device, inputs: Inputs) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}


def _half_precision(device: torch.device) -> torch.dtype | None:
    if device.type != "cuda":
        return None
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def _optimiser(module: Any) -> torch.optim.Optimizer:
    """Biases and layer norms, which are the vectors, do not decay."""
    groups = [
        {"params": [p for p in module.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in module.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _descend(
    loss: torch.Tensor,
    module: Any,
    optimiser: torch.optim.Optimizer,
    scaler: torch.amp.GradScaler,
    rate: float,
) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate
    optimiser.zero_grad()
    scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
    scaler.unscale_(optimiser)
    torch.nn.utils.clip_grad_norm_(module.parameters(), MAX_GRADIENT_NORM, foreach=True)
    scaler.step(optimiser)
    scaler.update()
