"""Finding a pretrained model by hub id or folder, loading it, and what can be known of it without its weights."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer, PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.models.auto import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTextEncoding,
)
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.utils import cached_file

from imsl.data.files import cache_reads, file_digest, fingerprint
from imsl.data.tokens import forget_settings
from imsl.errors import InputError
from imsl.models.adapters import Adapter, find_adapter
from imsl.models.classes import head_kind
from imsl.models.padded import first_position
from imsl.models.tuning import head_weights

NO_LIMIT = 1 << 20  # tokens, for a model whose config gives no limit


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
    except InputError:
        raise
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
        if adapter := _adapter(name):
            # PEFT stores no config, and so no names of classes, but a user may have put one beside the adapter.
            has_own = file_of(name, "config.json")
            adapter.adapt(config := AutoConfig.from_pretrained(has_own) if has_own else load_config(adapter.base))
            return config
        return AutoConfig.from_pretrained(**options)


def _adapter(model: str) -> Adapter | None:
    with loading(model):
        return find_adapter(*name_and_revision(model))


def is_language_model(name: str) -> bool:
    return head_kind(load_config(name)) == "language_model"


def language_model_class(config: PretrainedConfig) -> Any:
    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def load_model(
    name: str,
    *,
    weights: bool = True,
    auto_class: Any = None,
    dtype: torch.dtype = torch.float32,
    dropout: float | None = None,
    new_head: bool = False,
    classes: Sequence[str] | None = None,
) -> PreTrainedModel:
    """In `dtype`, whatever it was saved in. Without `weights`, only the architecture.

    `dropout` replaces every rate that the model's config has above zero. Only with `new_head` may any weight be
    random: those of the head of `auto_class`, which then has these `classes`.
    """
    config = load_config(name)
    for key, rate in config.to_dict().items() if dropout is not None else ():
        if ("dropout" in key or key.endswith("pdrop")) and isinstance(rate, float) and rate > 0:
            setattr(config, key, float(dropout or 0))
    # A T5 is used as the text encoder it contains; BART, as in its own classifier, with its decoder.
    auto_class = auto_class or (AutoModelForTextEncoding if config.model_type in {"t5", "mt5"} else AutoModel)
    if weights and (adapter := _adapter(name)):
        trained = _adapted(name, adapter, config, dtype, auto_class)
        if not new_head:
            return trained.base_model if auto_class in (AutoModel, AutoModelForTextEncoding) else trained
    if classes is not None:
        config.id2label, config.problem_type = dict(enumerate(classes)), None
        config.label2id = {label: index for index, label in enumerate(classes)}
    if weights and not adapter:
        model, found = _from_pretrained(name, auto_class, config, dtype)
        _require_every_weight(name, model, found, new_head)
    else:
        with loading(name):
            model = auto_class.from_config(config, dtype=dtype, trust_remote_code=False)
        if weights:
            # As from_pretrained does, it takes the head too if that fits.
            fits = type(model) is type(trained) and model.num_parameters() == trained.num_parameters()
            ours, theirs = (model, trained) if fits else (model.base_model, trained.base_model)
            ours.load_state_dict(theirs.state_dict(), strict=False)
    if new_head:
        model.config.architectures = [type(model).__name__]
    return model


def _adapted(name: str, adapter: Adapter, config: PretrainedConfig, dtype: torch.dtype, wanted: Any) -> PreTrainedModel:
    """An adapter's weights are named after the class that it was trained in."""
    classes = {"classifier": AutoModelForSequenceClassification, "language_model": language_model_class(config)}
    base, found = _from_pretrained(adapter.base, classes.get(str(head_kind(config)), wanted), config, dtype)
    with loading(name):
        model, replaced = adapter.merged(base)
    mismatched = [entry for entry in found["mismatched_keys"] if entry[0] not in replaced]
    lacking = {"missing_keys": set(found["missing_keys"]) - replaced, "mismatched_keys": mismatched}
    _require_every_weight(name, model, {**found, **lacking}, new_head=False)
    model.config.architectures = [type(model).__name__]
    return model.requires_grad_(True)


def _from_pretrained(
    name: str, auto_class: Any, config: PretrainedConfig, dtype: torch.dtype
) -> tuple[PreTrainedModel, Mapping[str, Any]]:
    with loading(name) as options:
        options |= {"output_loading_info": True, "ignore_mismatched_sizes": True}  # the caller refuses them
        try:
            return auto_class.from_pretrained(config=config, dtype=dtype, **options)
        except RuntimeError as error:
            if "PytorchStreamReader" in str(error):  # how torch reports a cut-off pytorch_model.bin
                raise EOFError(str(error)) from error
            raise


def _require_every_weight(name: str, model: PreTrainedModel, found: Mapping[str, Any], new_head: bool) -> None:
    """Transformers would draw what is missing at random, and go on."""
    head = head_weights(model) if new_head or model.base_model is model else set()  # a bare pooler is never read
    spared = {key for key, weight in model.named_parameters() if weight in head}
    for key, stored, wanted in sorted(entry for entry in found["mismatched_keys"] if entry[0] not in spared):
        raise InputError(
            f"The model {name} does not fit its config.json: {key} has the shape {list(stored)}, and the config "
            f"needs {list(wanted)}. Restore the config that it was saved with."
        )
    if missing := sorted(set(found["missing_keys"]) - spared):
        more = f" and {len(missing) - 3:,} more" if len(missing) > 3 else ""
        remedy = "Save the whole model with save_pretrained."
        if any("_orig_mod." in key for key in found["unexpected_keys"]):
            remedy = "It was saved from torch.compile. Save its `_orig_mod` instead."
        raise InputError(
            f"The model {name} lacks the weights {', '.join(missing[:3])}{more}, which would be random. {remedy}"
        )


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    if (adapter := _adapter(name)) and not file_of(name, "tokenizer_config.json"):
        return load_tokenizer(adapter.base)
    with loading(name) as options:
        tokenizer = AutoTokenizer.from_pretrained(**options, **{"config": load_config(name)} if adapter else {})
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"The model {name} has no tokenizer files. Save its tokenizer into the same folder.")
    forget_settings(tokenizer)
    return tokenizer


def file_of(model: str, file: str) -> str | None:
    name, wanted = name_and_revision(model)
    with loading(model):
        return cached_file(name, file, revision=wanted, _raise_exceptions_for_missing_entries=False)


@cache_reads
def check_tokenizer(name: str) -> None:
    load_tokenizer(name)


@cache_reads
def revision(name: str) -> str:
    """The hub's commit, or a digest of the folder's files."""
    folder, adapter = Path(name), _adapter(name)
    if folder.is_dir():
        files = {file.name: file_digest(file) for file in sorted(folder.iterdir()) if file.is_file()}
        return fingerprint([files, revision(adapter.base)] if adapter else files)
    with loading(name) as options:
        file = "adapter_config.json" if adapter else "config.json"
        return Path(cached_file(name_and_revision(name)[0], file, revision=options["revision"])).parent.name


def pin(model: str) -> str | None:
    """`NAME@COMMIT`, or None for a folder."""
    return None if Path(model).is_dir() else f"{name_and_revision(model)[0]}@{revision(model)}"


def is_decoder(config: PretrainedConfig) -> bool:
    """Does each token see only those before it?"""
    kind = config.model_type
    causal_only = kind in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    return causal_only and not config.is_encoder_decoder


def position_limit(config: PretrainedConfig) -> int:
    limit = getattr(config, "max_position_embeddings", None) or -1  # XLNet's -1 means none
    return limit - first_position(config) if limit > 0 else NO_LIMIT
