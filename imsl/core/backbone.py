"""A pretrained model behind one interface: a pack in, a state for each token out."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForTextEncoding, PreTrainedModel

from imsl.core.attention import PACKED_ATTENTION
from imsl.core.batch import Pack
from imsl.core.dropout import BulkDropout
from imsl.core.errors import InputError, require_choice
from imsl.core.execution import PACKED, padded
from imsl.core.pretrained import is_decoder, load_config, loading

POOLINGS = ("auto", "mean", "sum", "first", "last")


def choose_execution(requested: str, model_type: str, packed_is_slow: bool = False) -> str:
    require_choice("execution", requested, ("auto", "packed", "padded"))
    if requested == "auto":
        return "packed" if model_type in PACKED and not packed_is_slow else "padded"
    if requested == "packed" and model_type not in PACKED:
        raise InputError(
            f"execution=packed does not serve {model_type} models, only {', '.join(PACKED)}. Use execution=auto."
        )
    return requested


def load_model(
    name: str, *, weights: bool = True, auto_class: Any = None, dtype: torch.dtype = torch.float32
) -> PreTrainedModel:
    """In `dtype`, whatever it was saved in. Without `weights`, only the architecture."""
    config = load_config(name)
    # A T5 is used as the text encoder it contains; BART, as in its own classifier, with its decoder.
    auto_class = auto_class or (AutoModelForTextEncoding if config.model_type in {"t5", "mt5"} else AutoModel)
    with loading(name) as options:
        if weights:
            return auto_class.from_pretrained(name, dtype=dtype, **options)
        return auto_class.from_config(config, dtype=dtype, **options)


@cache
def count_weights(name: str) -> int:
    with torch.device("meta"):
        return load_model(name, weights=False).num_parameters()


class Backbone(nn.Module):
    def __init__(
        self,
        model: PreTrainedModel,
        execution: str = "auto",
        pooling: str = "auto",
        gradient_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        require_choice("backbone.pooling", pooling, POOLINGS)
        self.execution = choose_execution(execution, model.config.model_type)
        ends_in_decoder = is_decoder(model.config) or model.config.is_encoder_decoder
        self.pooling = ("last" if ends_in_decoder else "mean") if pooling == "auto" else pooling
        self.hidden_size: int = model.config.hidden_size
        if getattr(model, "pooler", None) is not None:
            model.pooler = None  # never read, and DDP refuses weights that get no gradient
        if hasattr(model.config, "use_cache"):
            model.config.use_cache = False
        if self.execution == "packed":
            model.set_attn_implementation(PACKED_ATTENTION)
        self.checkpoints = gradient_checkpointing
        if gradient_checkpointing:
            model.gradient_checkpointing_enable({"use_reentrant": False})
        self.model = model.train()  # from_pretrained leaves dropout off
        self.replays: dict[int, Callable[..., Tensor]] = {}  # captured training passes, by tokens; see graphs.py
        self.compiled = False

    def forward(self, pack: Pack, target: Pack | None = None) -> Tensor:
        if self.replays and self.training:
            return self.replays[len(pack.ids)](*pack.tensors)
        # Layers are compiled for the training shapes; any other would compile them again.
        with torch.compiler.set_stance("force_eager") if self.compiled else nullcontext():
            return self.run(pack, target)

    def run(self, pack: Pack, target: Pack | None = None) -> Tensor:
        if self.execution == "padded":
            return padded(self.model, pack, target)
        # Checkpointed layers run again in the backward pass, outside this block, and must draw the same masks there.
        in_bulk = self.training and pack.ids.is_cpu and not self.checkpoints
        with BulkDropout() if in_bulk else nullcontext():
            return PACKED[self.model.config.model_type](self.model, pack, target)

    def pool(self, states: Tensor, pack: Pack) -> Tensor:
        """One float32 vector for each sequence."""
        starts, ends = pack.offsets[:-1].long(), pack.offsets[1:].long()
        if self.pooling in {"first", "last"}:
            return states[starts.clamp(max=len(states) - 1) if self.pooling == "first" else ends - 1].float()
        total = states.new_zeros(len(starts), states.shape[1], dtype=torch.float32)
        total = total.index_add(0, pack.owners, states.float())
        return total if self.pooling == "sum" else total / (ends - starts).clamp(min=1)[:, None]
