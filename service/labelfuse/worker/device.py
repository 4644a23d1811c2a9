"""Checks that a worker can use CUDA, in a process of its own: CUDA does not survive a fork."""

import subprocess
import sys

from labelfuse.errors import LabelfuseError
from labelfuse_models.errors import DeviceUnavailable

_WITH_TORCH = "--with-torch"


def require_cuda(*, fine_tunes: bool) -> None:
    command = [sys.executable, "-P", "-m", __name__, *[_WITH_TORCH] * fine_tunes]
    check = subprocess.run(command, capture_output=True, text=True, check=False)
    if check.returncode:
        cause = check.stderr.strip().rpartition("\n")[2]
        raise LabelfuseError(cause or f"the check of the GPU ended with status {check.returncode}")


def _check(*, fine_tunes: bool) -> None:
    from labelfuse_models.inference.runtime import provider_in_use

    provider_in_use("cuda")
    if fine_tunes:
        try:
            from labelfuse_models.text import fine_tuning
        except ModuleNotFoundError:
            return  # without the extra, a `bert` job says so itself
        fine_tuning.choose_device("cuda")


if __name__ == "__main__":
    try:
        _check(fine_tunes=_WITH_TORCH in sys.argv)
    except DeviceUnavailable as error:
        sys.exit(str(error))
