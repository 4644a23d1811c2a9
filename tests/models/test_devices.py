"""The choice of device, with stand-ins for cards that open and then cannot compute."""

import numpy as np
import onnxruntime
import pytest

from labelfuse_models.errors import DeviceUnavailable
from labelfuse_models.inference import runtime

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


def fail(*_arguments, **_options):
    raise RuntimeError(NO_KERNEL)


@pytest.fixture
def card(monkeypatch):
    """Give it what a run on CUDA does, or None for a card that works."""

    def install(run):
        class Session(onnxruntime.InferenceSession):
            def __init__(self, graph, options=None, providers=None):
                super().__init__(graph, options, providers=[runtime.CPU])
                if providers != [runtime.CPU]:
                    self.get_providers = lambda: [runtime.CUDA, runtime.CPU]
                    self.run = run or self.run

        monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
        monkeypatch.setattr(runtime, "_prepare_cuda", lambda: True)
        runtime._why_no_cuda.cache_clear()

    yield install
    runtime._why_no_cuda.cache_clear()


def test_a_card_that_computes_is_used(card):
    card(None)
    assert runtime.provider_in_use("auto") == runtime.provider_in_use("cuda") == runtime.CUDA


@pytest.mark.parametrize(
    ("run", "cause"),
    [(fail, NO_KERNEL), (lambda *_: [np.zeros((3, 4, 5), np.float32)], "wrong result")],
)
def test_a_card_that_only_opens_a_session_is_not(card, run, cause):
    card(run)
    assert runtime.provider_in_use("auto") == runtime.CPU
    with pytest.raises(DeviceUnavailable, match=f"{cause}.*compute capability 7.5"):
        runtime.provider_in_use("cuda")
