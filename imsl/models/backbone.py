"""A pretrained model behind one interface: a pack in, a state for each token out."""

from collections.abc import Set
from typing import Self

from torch import Tensor, nn
from transformers import PreTrainedModel

from imsl.models.batch import Pack
from imsl.models.likelihoods import plain_log_likelihoods
from imsl.models.logits import own_logits
from imsl.models.padded import padded
from imsl.models.pretrained import is_decoder
from imsl.models.tuning import frozen_depth, is_trained, layers_of


class Execution:
    """How a backbone is run. This is the plain way, padded, and each fast path is a subclass."""

    attention: str | None = None  # the attention implementation that it needs, if not the model's own
    reuses_gradients = False  # whether each backward pass writes into the same tensors

    def __init__(self, backbone: "Backbone") -> None:
        self.backbone = backbone

    def states(self, pack: Pack, target: Pack | None = None) -> Tensor:
        return padded(self.backbone.model, pack, target)

    def pooled(self, pack: Pack) -> Tensor:
        return self.backbone.pool(self.states(pack), pack)

    def logits(self, pack: Pack) -> Tensor:
        return own_logits(self.backbone.model, pack, self.backbone.has_token_types)

    def log_likelihoods(self, pack: Pack, budget: int, table: str) -> Tensor:
        """[sequences]: of a language model, the log-likelihood of the tokens of type 1.

        At most `budget` tokens run at a time. `table` names the pack's source, whose next pack may start alike.
        """
        return plain_log_likelihoods(self.backbone.model, pack, budget)


class Backbone(nn.Module):
    """Which of the model's weights train must be settled before it is wrapped."""

    # For a model that has its head inside.
    has_token_types = False  # whether its tokenizer gives them
    new_weights: Set[Tensor] = frozenset()  # those that are not pretrained

    def __init__(self, model: PreTrainedModel, pooling: str = "auto", gradient_checkpointing: bool = False) -> None:
        super().__init__()
        ends_in_decoder = is_decoder(model.config) or model.config.is_encoder_decoder
        self.pooling = ("last" if ends_in_decoder else "mean") if pooling == "auto" else pooling
        self.hidden_size: int = model.config.get_text_config().hidden_size
        self.model, self._plain_attention = model, model.config._attn_implementation
        self.execution = Execution(self)
        self.is_frozen, self.frozen_depth = not is_trained(model), frozen_depth(model)
        _leave_out_unread_weights(model)
        if hasattr(model.config, "use_cache"):
            model.config.use_cache = False
        self.gradient_checkpointing = gradient_checkpointing
        if gradient_checkpointing:
            model.gradient_checkpointing_enable({"use_reentrant": False})
            model.disable_input_require_grads()  # or the backward pass would go through frozen layers too
        self.train()  # from_pretrained leaves dropout off

    def use(self, execution: Execution) -> None:
        self.execution, attention = execution, execution.attention or self._plain_attention
        if attention != self.model.config._attn_implementation:
            self.model.set_attn_implementation(attention)

    def train(self, mode: bool = True) -> Self:
        """What lies below every trained weight has no dropout, so that its states can be cached."""
        super().train(mode)
        if self.is_frozen or self.frozen_depth:
            self.model.base_model.eval()
            for layer in layers_of(self.model)[self.frozen_depth :]:
                layer.train(mode)
        return self

    def forward(self, pack: Pack, target: Pack | None = None) -> Tensor:
        """[tokens, hidden]. An encoder-decoder's decoder reads `target`, or else the input."""
        return self.execution.states(pack, target)

    def pooled(self, pack: Pack) -> Tensor:
        """[sequences, hidden]"""
        return self.execution.pooled(pack)

    def logits(self, pack: Pack) -> Tensor:
        """[sequences, outputs], from the model's own head."""
        return self.execution.logits(pack)

    def pool(self, states: Tensor, pack: Pack, pooling: str | None = None) -> Tensor:
        """One float32 vector for each sequence."""
        pooling = pooling or self.pooling
        starts, ends = pack.cu_seqlens[:-1].long(), pack.cu_seqlens[1:].long()
        if pooling in {"first", "last"}:
            return states[starts if pooling == "first" else ends - 1].float()
        total = pack.sum(states.float())
        return total if pooling == "sum" else total / (ends - starts)[:, None]


def _leave_out_unread_weights(model: PreTrainedModel) -> None:
    """DDP refuses weights that get no gradient."""
    if model.base_model is model and getattr(model, "pooler", None) is not None:
        model.pooler = None
    base = model.base_model
    if model.config.model_type == "bart" and base.shared.weight is not base.encoder.embed_tokens.weight:
        base.shared.requires_grad_(False)
