"""Fetches and opens a pretrained encoder, running none of its code and opening no pickle."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from huggingface_hub import errors as hub_errors

from labelfuse_models.core.data import Floats, positions
from labelfuse_models.errors import ModelError
from labelfuse_models.text.tokens import Tokenization

_WEIGHTS = "model.safetensors"
_SHARDS = "model.safetensors.index.json"
_DOWNLOADED = ["config.json", "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt"]
_SENTENCEPIECE = ["spiece.model", "spm.model", "sentencepiece.bpe.model"]
_LEAST_SHARE = 1e-3


@dataclass(frozen=True)
class Network:
    module: Any
    tokenizer: Any
    tokenization: Tokenization
    multi_label: bool = False
    """Whether each output is a yes or a no of its own, as tags are."""


def fetch(name: str) -> Path:
    """The folder of a local model, or of a copy from the hub.

    transformers is only ever given a folder. Given a hub name it might ask the hub to convert a
    pickle, and download the result.
    """
    if Path(name).is_dir():
        return Path(name)
    try:
        patterns = _DOWNLOADED + _SENTENCEPIECE
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=patterns))
    except hub_errors.HFValidationError:
        cause = "it is neither a folder on the worker nor a name on the hub"
    except hub_errors.LocalEntryNotFoundError as error:
        cause = _hub_refusal(error.__cause__) or "the hub cannot be reached, and it is not cached"
    except Exception as error:
        cause = _hub_refusal(error) or f"its download failed: {_first_line(error)}"
    raise _unusable(name, cause)


def _hub_refusal(error: BaseException | None) -> str | None:
    if not isinstance(error, hub_errors.HfHubHTTPError):
        return None
    status = error.response.status_code
    if status in (401, 403, 404):
        return f"the hub has no such model, or wants HF_TOKEN for it (status {status})"
    return f"the hub answered with status {status}"


def open_network(
    name: str,
    folder: Path,
    classes: Sequence[str],
    *,
    max_length: int,
    seed: int,
    multi_label: bool = False,
) -> Network:
    """The encoder under a new classification layer, which `seed` initialises."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(seed)
    try:
        _require_safetensors(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        module, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            trust_remote_code=False,
            use_safetensors=True,
            attn_implementation=None,  # a config could otherwise name a kernel on the hub
            dtype=torch.float32,
            id2label=dict(enumerate(classes)),
            label2id=positions(classes),
            problem_type=f"{'multi' if multi_label else 'single'}_label_classification",
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        _require_sound(module, tokenizer, report)
    except (MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        if "allocate memory" in str(error):
            raise MemoryError from error
        raise _unusable(name, _first_line(error)) from error

    vars(module.config).pop("auto_map", None)
    tokenizer.model_max_length = min(max_length, tokenizer.model_max_length, _positions(module))
    tokenization = Tokenization(
        tokenizer.backend_tokenizer.to_str(),
        max_length=tokenizer.model_max_length,
        padding_id=tokenizer.pad_token_id,
    )
    return Network(module, tokenizer, tokenization, multi_label)


@torch.no_grad()
def start_from(network: Network, prior: Floats) -> None:
    """Bias the outputs to the mean label, or a short fit is spent on learning which are rare."""
    shares = torch.tensor(prior).clamp(_LEAST_SHARE, 1 - _LEAST_SHARE)
    *_, last = (one for one in network.module.modules() if isinstance(one, torch.nn.Linear))
    if last.bias is not None and last.out_features == len(prior):
        last.bias.copy_(shares.logit() if network.multi_label else shares.log())


def _require_safetensors(folder: Path) -> None:
    if not (folder / "config.json").is_file():
        raise ValueError("it has no config.json")
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") not in transformers.CONFIG_MAPPING and "auto_map" in config:
        raise ValueError("it needs code of its own, which is never run")
    weights = [_WEIGHTS]
    if (folder / _SHARDS).is_file() and not (folder / _WEIGHTS).is_file():
        weights = list(json.loads((folder / _SHARDS).read_bytes())["weight_map"].values())
    redirected = "transformers_weights" in config or (folder / "adapter_config.json").exists()
    if redirected or not all(
        one.endswith(".safetensors") and (folder / one).is_file() for one in weights
    ):
        raise ValueError(
            f"its weights are not all in {_WEIGHTS}, and pickles are never opened; "
            "convert it with save_pretrained, and allow that folder"
        )


def _require_sound(module: Any, tokenizer: Any, report: dict[str, Any]) -> None:
    """transformers fills in whatever is missing at random, which would train to nonsense."""
    made_up = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    encoder = f"{module.base_model_prefix}."
    if lost := sorted(key for key in made_up if key.startswith(encoder) and "pooler" not in key):
        raise ValueError(f"its weights do not match its config.json, as at {lost[0]}")
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(
        tokenizer.all_special_tokens
    ):
        raise ValueError("it has no tokenizer.json or vocabulary")
    if tokenizer.pad_token_id is None or module.config.is_encoder_decoder:
        raise ValueError("it is not a text encoder with a padding token, as BERT is")
    if len(tokenizer) > module.get_input_embeddings().num_embeddings:
        raise ValueError("its tokenizer has more tokens than the model has embeddings")


def _positions(module: Any) -> int:
    """RoBERTa and its kin number their positions from after the padding id."""
    table = getattr(getattr(module.base_model, "embeddings", None), "position_embeddings", None)
    reserved = getattr(table, "padding_idx", None)
    total: int = getattr(module.config, "max_position_embeddings", 512)
    return total if reserved is None else total - int(reserved) - 1


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def _unusable(name: str, cause: str) -> ModelError:
    return ModelError(f"the base model {name!r} cannot be used: {cause}")
