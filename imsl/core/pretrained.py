"""Finding a pretrained model by hub id or folder, and what can be known of it without loading its weights."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer, PretrainedConfig, PreTrainedTokenizerBase
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.utils import cached_file

from imsl.core.errors import InputError
from imsl.core.execution import first_position
from imsl.core.files import file_digest, fingerprint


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


@cache
def _config(name: str, revision: str | None) -> PretrainedConfig:
    with loading(name) as options:
        return AutoConfig.from_pretrained(name, revision=revision, **options)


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


@cache
def check_tokenizer(name: str) -> None:
    load_tokenizer(name)


@cache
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
