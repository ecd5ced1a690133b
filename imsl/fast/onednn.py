"""Float32 linear layers through oneDNN, which PyTorch ships but uses for them only in bfloat16."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def use_onednn(model: nn.Module) -> None:
    for layer in model.modules():
        if type(layer) is nn.Linear:
            layer.forward = partial(_forward, layer)  # type: ignore[method-assign]


def _forward(layer: nn.Linear, inputs: Tensor) -> Tensor:
    return _Linear.apply(inputs.reshape(-1, layer.in_features), layer.weight, layer.bias).view(*inputs.shape[:-1], -1)


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias`"""
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs if weight.requires_grad else None, weight)
        return product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        inputs, weight = context.saved_tensors
        for_inputs, for_weight, for_bias = context.needs_input_grad
        gradient = gradient.contiguous()
        of_weight = None
        if for_weight:
            operands = gradient.to_mkldnn(), inputs.to_mkldnn(), weight
            of_weight = torch.ops.aten.mkldnn_linear_backward_weights(*operands, False)[0]
        return product(gradient, weight.T) if for_inputs else None, of_weight, gradient.sum(0) if for_bias else None
