"""A fit's weights and optimiser state, as one safetensors file."""

from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors.torch import load_file, save_file

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Keeper(Protocol):
    """Holds one fit's latest checkpoint where another process can find it."""

    scratch: Path

    def keep(self) -> None:
        """Take the file at `scratch` as the latest."""

    def recover(self) -> bool:
        """Put the latest at `scratch`, if there is one."""


def save(path: Path, module: Any, optimiser: torch.optim.Optimizer, steps_done: int) -> None:
    tensors = {"steps_done": torch.tensor(steps_done)}
    for name, parameter in module.named_parameters():
        tensors[name] = parameter.detach()
        for moment, tensor in optimiser.state.get(parameter, {}).items():
            tensors[f"{name}/{moment}"] = tensor
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, path)


@torch.no_grad()
def restore(path: Path, module: Any, optimiser: torch.optim.Optimizer) -> int:
    """Return how many steps had been done."""
    tensors = load_file(path)
    for name, parameter in module.named_parameters():
        parameter.copy_(tensors[name])
        if f"{name}/step" in tensors:
            optimiser.state[parameter] = {
                moment: tensors[f"{name}/{moment}"].to(parameter.device, copy=True)
                for moment in _MOMENTS
            }
    return int(tensors["steps_done"])
