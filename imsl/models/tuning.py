"""Which of a pretrained model's weights are trained."""

from collections.abc import Iterator

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from transformers import PreTrainedModel

from imsl.config.schema import TuningConfig


def apply_tuning(model: PreTrainedModel, tuning: TuningConfig) -> PreTrainedModel:
    """`full` trains the whole backbone, `top` its last `layers` layers, `lora` adapters of `rank`, `head` none."""
    model.requires_grad_(tuning.method == "full")
    if tuning.method == "top":
        for layer in layers_of(model)[-tuning.layers :]:
            layer.requires_grad_(True)
    if tuning.method == "lora":
        lora = LoraConfig(r=tuning.rank, lora_alpha=2 * tuning.rank, target_modules="all-linear")
        inject_adapter_in_model(lora, model)
    for weight in model.parameters():
        if weight.requires_grad:  # a small update would round away in half precision
            weight.data = weight.data.float()
    return model


def merge_lora(model: PreTrainedModel) -> PreTrainedModel:
    """The model with its LoRA adapters, if it has any, added into its own weights."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())
    vars(model).pop("peft_config", None)
    return model


def head_weights(model: PreTrainedModel) -> set[Tensor]:
    """Those that lie above the last layer in a whole model, such as BERT's pooler and classifier."""
    pooler = getattr(model.base_model, "pooler", None)
    above = set(model.parameters()) - set(model.base_model.parameters())
    return above | set(pooler.parameters() if isinstance(pooler, nn.Module) else ())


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
