"""A pretrained model behind one interface: a pack in, a state for each token out."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForTextEncoding, PretrainedConfig, PreTrainedModel

from imsl.core.attention import PACKED_ATTENTION
from imsl.core.batch import Pack
from imsl.core.dropout import BulkDropout
from imsl.core.errors import InputError, require_choice
from imsl.core.execution import padded
from imsl.core.pretrained import is_decoder, load_config, loading
from imsl.fast.packing import PACKED, BartPass, PackedPass, States, last_hidden_state, packed_pass
from imsl.models.tuning import frozen_depth, is_trained, layers_of

POOLINGS = ("auto", "mean", "sum", "first", "last")


def choose_execution(requested: str, config: PretrainedConfig, packed_is_slow: bool = False) -> str:
    require_choice("execution", requested, ("auto", "packed", "padded"))
    if requested == "auto":
        return "packed" if packed_pass(config) and not packed_is_slow else "padded"
    if requested == "packed" and not packed_pass(config):
        raise InputError(
            f"execution=packed does not serve this {config.model_type} model. Use execution=auto. "
            f"It serves {', '.join(PACKED)} (of which DeBERTa-v3 alone)."
        )
    return requested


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


class Backbone(nn.Module):
    """Which of the model's weights train must be settled before it is wrapped."""

    def __init__(
        self,
        model: PreTrainedModel,
        execution: str = "auto",
        pooling: str = "auto",
        gradient_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        require_choice("backbone.pooling", pooling, POOLINGS)
        ends_in_decoder = is_decoder(model.config) or model.config.is_encoder_decoder
        self.pooling = ("last" if ends_in_decoder else "mean") if pooling == "auto" else pooling
        self.hidden_size: int = model.config.hidden_size
        self.model, self._plain_attention = model, model.config._attn_implementation
        self.set_execution(choose_execution(execution, model.config))
        self.is_frozen, self.frozen_depth = not is_trained(model), frozen_depth(model)
        _leave_out_unread_weights(model)
        if hasattr(model.config, "use_cache"):
            model.config.use_cache = False
        self.checkpoints = gradient_checkpointing
        if gradient_checkpointing:
            model.gradient_checkpointing_enable({"use_reentrant": False})
            model.disable_input_require_grads()  # or the backward pass would go through frozen layers too
        # `imsl.fast` may set these.
        self.fast_forward: Callable[[Pack], Tensor] | None = None
        self.fast_pooled: Callable[[Pack], Tensor] | None = None
        self.reuses_gradients = False  # each backward pass writes into the same tensors
        self.train()  # from_pretrained leaves dropout off

    def set_execution(self, execution: str) -> None:
        self.execution = execution
        if (family := packed_pass(self.model.config)) and family.uses_attention_interface:
            self.model.set_attn_implementation(PACKED_ATTENTION if execution == "packed" else self._plain_attention)

    @property
    def packed_pass(self) -> type[PackedPass]:
        return PACKED[self.model.config.model_type]

    def train(self, mode: bool = True) -> Self:
        """What lies below every trained weight has no dropout, so that its states can be cached."""
        super().train(mode)
        if self.is_frozen or self.frozen_depth:
            self.model.base_model.eval()
            for layer in layers_of(self.model)[self.frozen_depth :]:
                layer.train(mode)
        return self

    def forward(self, pack: Pack, target: Pack | None = None) -> Tensor:
        return self.fast_forward(pack) if self.fast_forward and target is None else self.run(pack, target)

    def pooled(self, pack: Pack) -> Tensor:
        if self.fast_pooled:
            return self.fast_pooled(pack)
        # A GPU would gain nothing: it waits for Python, not for the products that this saves.
        packed_on_cpu = self.execution == "packed" and pack.ids.is_cpu and not self.fast_forward
        if packed_on_cpu and self.packed_pass is BartPass and self.pooling == "last":
            with self._dropout(pack):
                return BartPass(self.model, pack).last_states().float()
        return self.pool(self(pack), pack)

    def run(self, pack: Pack, target: Pack | None = None) -> Tensor:
        if self.execution == "padded":
            return padded(self.model, pack, target)
        return last_hidden_state(self.run_packed(pack, target))

    def run_packed(
        self, pack: Pack, target: Pack | None = None, start: int = 0, stop: int | None = None, states: States = ()
    ) -> States:
        with self._dropout(pack):
            return self.packed_pass(self.model, pack, target).run(start, stop, states)

    def _dropout(self, pack: Pack) -> AbstractContextManager[Any]:
        # Checkpointed layers run again in the backward pass, outside this block, and must draw the same masks there.
        return BulkDropout() if self.training and pack.ids.is_cpu and not self.checkpoints else nullcontext()

    def pool(self, states: Tensor, pack: Pack, pooling: str | None = None) -> Tensor:
        """One float32 vector for each sequence."""
        pooling = pooling or self.pooling
        starts, ends = pack.offsets[:-1].long(), pack.offsets[1:].long()
        if pooling in {"first", "last"}:
            return states[starts if pooling == "first" else ends - 1].float()
        total = states.new_zeros(len(starts), states.shape[1], dtype=torch.float32)
        total = total.index_add(0, pack.owners, states.float())
        return total if pooling == "sum" else total / (ends - starts)[:, None]


def _leave_out_unread_weights(model: PreTrainedModel) -> None:
    """DDP refuses weights that get no gradient."""
    if model.base_model is model and getattr(model, "pooler", None) is not None:
        model.pooler = None
    if model.config.model_type == "bart" and model.shared.weight is not model.encoder.embed_tokens.weight:
        model.shared.requires_grad_(False)
