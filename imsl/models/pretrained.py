"""Finding a pretrained model by hub id or folder, loading it, and what can be known of it without its weights."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer, PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.models.auto import AutoModel, AutoModelForTextEncoding
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.utils import cached_file

from imsl.data.files import cache_reads, file_digest, fingerprint
from imsl.errors import InputError
from imsl.models.padded import first_position


@contextmanager
def loading(name: str) -> Iterator[dict[str, Any]]:
    """Yield the arguments that every `from_pretrained` gets, and explain a model that does not load."""
    try:
        yield {"trust_remote_code": False}
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"The model {name} cannot be loaded: {reason}\n"
            "Give the hub id of a model that this machine can reach, or a folder written by save_pretrained."
        ) from error


def load_config(name: str, revision: str | None = None) -> PretrainedConfig:
    return copy.deepcopy(_config(name, revision))


@cache_reads
def _config(name: str, revision: str | None) -> PretrainedConfig:
    with loading(name) as options:
        return AutoConfig.from_pretrained(name, revision=revision, **options)


def load_model(
    name: str,
    *,
    weights: bool = True,
    auto_class: Any = None,
    dtype: torch.dtype = torch.float32,
    dropout: float | None = None,
    revision: str | None = None,
) -> PreTrainedModel:
    """In `dtype`, whatever it was saved in. Without `weights`, only the architecture.

    `dropout` replaces every rate that the model's config has above zero.
    """
    config = load_config(name, revision)
    for key, rate in config.to_dict().items() if dropout is not None else ():
        if ("dropout" in key or key.endswith("pdrop")) and isinstance(rate, float) and rate > 0:
            setattr(config, key, float(dropout or 0))
    # A T5 is used as the text encoder it contains; BART, as in its own classifier, with its decoder.
    auto_class = auto_class or (AutoModelForTextEncoding if config.model_type in {"t5", "mt5"} else AutoModel)
    with loading(name) as options:
        if weights:
            return auto_class.from_pretrained(name, config=config, dtype=dtype, revision=revision, **options)
        return auto_class.from_config(config, dtype=dtype, **options)


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    with loading(name) as options:
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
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
    with loading(name):
        return Path(cached_file(name, "config.json")).parent.name


def is_decoder(config: PretrainedConfig) -> bool:
    """Does each token see only those before it?"""
    kind = config.model_type
    causal_only = kind in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    return causal_only and not config.is_encoder_decoder


def position_limit(config: PretrainedConfig) -> int:
    return getattr(config, "max_position_embeddings", 1 << 20) - first_position(config)
