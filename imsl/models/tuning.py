"""Which of a pretrained model's weights are trained."""

from collections.abc import Iterator
from dataclasses import dataclass

from peft import LoraConfig, inject_adapter_in_model
from torch import nn
from transformers import PreTrainedModel

from imsl.core.build import Config
from imsl.core.errors import require_choice, require_number


@dataclass(frozen=True)
class Tuning:
    """`full` trains the whole backbone, `top` its last `layers` layers, `lora` adapters of `rank`, `head` none."""

    method: str = "full"
    layers: int = 6
    rank: int = 8

    def __post_init__(self) -> None:
        require_choice("tuning.method", self.method, ("full", "top", "lora", "head"))
        require_number("tuning.layers", self.layers, 1, whole=True)
        require_number("tuning.rank", self.rank, 1, whole=True)

    @classmethod
    def of(cls, config: Config) -> "Tuning":
        return cls(**{key: value for key, value in config.get("tuning", {}).items() if key != "dropout"})

    def apply(self, model: PreTrainedModel) -> None:
        model.requires_grad_(self.method == "full")
        if self.method == "top":
            for layer in layers_of(model)[-self.layers :]:
                layer.requires_grad_(True)
        if self.method == "lora":
            lora = LoraConfig(r=self.rank, lora_alpha=2 * self.rank, target_modules="all-linear")
            inject_adapter_in_model(lora, model)
        for weight in model.parameters():
            if weight.requires_grad:  # a small update would round away in half precision
                weight.data = weight.data.float()


def layers_of(model: PreTrainedModel) -> list[nn.Module]:
    """The transformer layers in the order that they run: an encoder's, then its decoder's."""
    stacks = list(_stacks(model.base_model))
    if not model.config.is_encoder_decoder and len(stacks) > 1 and len(set(map(len, stacks))) == 1:
        return [nn.ModuleList(parts) for parts in zip(*stacks, strict=True)]  # XLM keeps a list for each kind of part
    return [layer for stack in stacks for layer in stack]


def _stacks(module: nn.Module) -> Iterator[nn.ModuleList]:
    for child in module.children():
        if isinstance(child, nn.ModuleList):
            yield child
        else:
            yield from _stacks(child)


def is_trained(module: nn.Module) -> bool:
    return any(weight.requires_grad for weight in module.parameters())


def frozen_depth(model: PreTrainedModel) -> int:
    """How many layers lie below every weight that is trained."""
    if is_trained(model.get_input_embeddings()):
        return 0
    layers = layers_of(model)
    return next((index for index, layer in enumerate(layers) if is_trained(layer)), len(layers))
