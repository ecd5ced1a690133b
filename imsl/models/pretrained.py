"""Finding a pretrained model by hub id or folder, loading it, and what can be known of it without its weights."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer, PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.models.auto import AutoModel, AutoModelForTextEncoding
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.utils import cached_file

from imsl.data.files import cache_reads, file_digest, fingerprint
from imsl.errors import InputError
from imsl.models.padded import first_position


def name_and_revision(model: str) -> tuple[str, str | None]:
    """Everywhere here, a hub id may end in `@REVISION`."""
    name, at, wanted = model.rpartition("@")
    return (name, wanted) if at and not Path(model).exists() else (model, None)


@contextmanager
def loading(model: str) -> Iterator[dict[str, Any]]:
    """Yield the arguments that every `from_pretrained` gets, and explain a model that does not load."""
    name, wanted = name_and_revision(model)
    try:
        yield {"pretrained_model_name_or_path": name, "revision": wanted, "trust_remote_code": False}
    except (OSError, ValueError, SafetensorError, UnpicklingError, EOFError) as error:
        remedy = "Give the hub id of a model that this machine can reach, or a folder written by save_pretrained."
        if isinstance(error.__cause__, GatedRepoError):
            remedy = "It is gated. Accept its terms on its hub page, then run `hf auth login` or set HF_TOKEN."
        elif not isinstance(error, OSError | ValueError):
            remedy = "Its weights are cut off or damaged. Copy or download them again."
        reason = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise InputError(f"The model {model} cannot be loaded: {reason}\n{remedy}") from error


def load_config(name: str) -> PretrainedConfig:
    return copy.deepcopy(_config(name))


@cache_reads
def _config(name: str) -> PretrainedConfig:
    with loading(name) as options:
        return AutoConfig.from_pretrained(**options)


def load_model(
    name: str,
    *,
    weights: bool = True,
    auto_class: Any = None,
    dtype: torch.dtype = torch.float32,
    dropout: float | None = None,
) -> PreTrainedModel:
    """In `dtype`, whatever it was saved in. Without `weights`, only the architecture.

    `dropout` replaces every rate that the model's config has above zero.
    """
    config = load_config(name)
    for key, rate in config.to_dict().items() if dropout is not None else ():
        if ("dropout" in key or key.endswith("pdrop")) and isinstance(rate, float) and rate > 0:
            setattr(config, key, float(dropout or 0))
    # A T5 is used as the text encoder it contains; BART, as in its own classifier, with its decoder.
    auto_class = auto_class or (AutoModelForTextEncoding if config.model_type in {"t5", "mt5"} else AutoModel)
    with loading(name) as options:
        if not weights:
            return auto_class.from_config(config, dtype=dtype, trust_remote_code=False)
        options |= {"output_loading_info": True, "ignore_mismatched_sizes": True}  # they are refused below
        try:
            model, found = auto_class.from_pretrained(config=config, dtype=dtype, **options)
        except RuntimeError as error:
            if "PytorchStreamReader" in str(error):  # how torch reports a cut-off pytorch_model.bin
                raise EOFError(str(error)) from error
            raise
    _require_every_weight(name, model, found)
    return model


def _require_every_weight(name: str, model: PreTrainedModel, found: Mapping[str, Any]) -> None:
    """Transformers would draw what is missing at random, and go on."""
    for key, stored, wanted in sorted(found["mismatched_keys"]):
        raise InputError(
            f"The model {name} does not fit its config.json: {key} has the shape {list(stored)}, and the config "
            f"needs {list(wanted)}. Restore the config that it was saved with."
        )
    is_bare = model.base_model is model  # its pooler is then never read
    if missing := sorted(key for key in found["missing_keys"] if not (is_bare and key.startswith("pooler."))):
        more = f" and {len(missing) - 3:,} more" if len(missing) > 3 else ""
        remedy = "Save the whole model with save_pretrained."
        if any("_orig_mod." in key for key in found["unexpected_keys"]):
            remedy = "It was saved from torch.compile. Save its `_orig_mod` instead."
        raise InputError(
            f"The model {name} lacks the weights {', '.join(missing[:3])}{more}, which would be random. {remedy}"
        )


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    with loading(name) as options:
        tokenizer = AutoTokenizer.from_pretrained(**options)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"The model {name} has no tokenizer files. Save its tokenizer into the same folder.")
    # Its file may set these, and its first call would clear them, which changes its key in the token cache.
    if (backend := getattr(tokenizer, "backend_tokenizer", None)) is not None:
        backend.no_truncation()
        backend.no_padding()
    return tokenizer


@cache_reads
def check_tokenizer(name: str) -> None:
    load_tokenizer(name)


@cache_reads
def revision(name: str) -> str:
    """The hub's commit, or a digest of the folder's files."""
    folder = Path(name)
    if folder.is_dir():
        return fingerprint({file.name: file_digest(file) for file in sorted(folder.iterdir()) if file.is_file()})
    with loading(name) as options:
        return Path(cached_file(name_and_revision(name)[0], "config.json", revision=options["revision"])).parent.name


def pin(model: str) -> str | None:
    """`NAME@COMMIT`, or None for a folder."""
    return None if Path(model).is_dir() else f"{name_and_revision(model)[0]}@{revision(model)}"


def is_decoder(config: PretrainedConfig) -> bool:
    """Does each token see only those before it?"""
    kind = config.model_type
    causal_only = kind in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    return causal_only and not config.is_encoder_decoder


def position_limit(config: PretrainedConfig) -> int:
    return getattr(config, "max_position_embeddings", 1 << 20) - first_position(config)
