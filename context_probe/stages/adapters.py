"""PIER+'s adapter and fusion, which take the place of the last layer norm in each of BART's layers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from imsl.errors import require_number


class Fusion(nn.Module):
    """A softmax over the unscaled `Q(h)·K(candidate)` mixes the candidates' values."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key, self.value = nn.Linear(width, width, bias=False), nn.Linear(width, width, bias=False)
        for layer in (self.query, self.key):
            nn.init.normal_(layer.weight, std=0.02)
        with torch.no_grad():
            self.value.weight.fill_(1e-6).fill_diagonal_(1.0)

    def forward(self, plain: Tensor, adapted: Tensor) -> Tensor:
        candidates = torch.stack([plain, adapted.to(plain.dtype)], -2)
        shares = (self.query(plain)[..., None, :] * self.key(candidates)).sum(-1, keepdim=True).softmax(-2)
        return self.value((shares * candidates).sum(-2))


class AdaptedNorm(nn.Module):
    """With `x` the feed-forward output plus the residual: `h = LN(x)`, `a = Up(ReLU(Down(h)))`, and the output is
    `h` (plain), `LN(a + x)` (adapter) or `LN(Fusion(h, a) + x)` (fusion).
    """

    def __init__(self, norm: nn.LayerNorm, reduction: int) -> None:
        super().__init__()
        (width,) = norm.normalized_shape
        require_number("pier.reduction", reduction, 1, width, whole=True)
        self.norm, self.mode = norm, "adapter"
        down, up = nn.Linear(width, width // reduction), nn.Linear(width // reduction, width)
        for layer in (down, up):  # small, so that training starts from plain BART
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
        self.adapter = nn.Sequential(down, nn.ReLU(), up)
        self.fusion: Fusion | None = None

    def forward(self, states: Tensor) -> Tensor:
        plain = self.norm(states)
        if self.mode == "plain":
            return plain
        adapted = self.adapter(plain)
        if self.fusion is not None and self.mode == "fusion":
            adapted = self.fusion(plain, adapted)
        return self.norm(adapted + states)


def adapted_norms(model: nn.Module) -> list[AdaptedNorm]:
    return [module for module in model.modules() if isinstance(module, AdaptedNorm)]


def add_adapters(model: PreTrainedModel, reduction: int, fusion: bool) -> PreTrainedModel:
    """Add whichever of the two the model lacks. Only the last kind added is left trainable."""
    for layer in (*model.encoder.layers, *model.decoder.layers):
        if not isinstance(layer.final_layer_norm, AdaptedNorm):
            layer.final_layer_norm = AdaptedNorm(layer.final_layer_norm, reduction)
    model.requires_grad_(False)
    for norm in adapted_norms(model):
        if fusion:
            norm.fusion, norm.mode = Fusion(model.config.hidden_size), "fusion"
        else:
            norm.adapter.requires_grad_(True)
    return model


def pretrained_weights(model: PreTrainedModel) -> set[Tensor]:
    parts = (part for norm in adapted_norms(model) for part in (norm.adapter, norm.fusion) if part is not None)
    return set(model.parameters()) - {weight for part in parts for weight in part.parameters()}


@contextmanager
def as_teacher(model: PreTrainedModel, mode: str) -> Iterator[None]:
    """Run the model in another mode, without dropout or gradients."""
    norms, was_training = adapted_norms(model), model.training
    usual = norms[0].mode
    try:
        for norm in norms:
            norm.mode = mode
        model.eval()
        with torch.no_grad():
            yield
    finally:
        for norm in norms:
            norm.mode = usual
        model.train(was_training)
