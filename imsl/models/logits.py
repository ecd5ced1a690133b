"""The logits of a classifier or a multiple-choice model, through its own forward pass."""

import inspect
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers import PreTrainedModel

from imsl.models.batch import Pack
from imsl.models.classes import head_kind
from imsl.models.packed_heads import HEADS
from imsl.models.padded import padded_inputs
from imsl.models.pretrained import is_decoder

# Padding on the right changes nothing in these. Others may read the last position, or mix padding in, as FNet does.
IGNORE_PADDING = {*HEADS, "albert", "deberta", "mpnet", "t5", "gpt2", "llama", "mistral", "qwen2", "qwen3"}
OUTPUTS_AT_ONCE = 16_384  # a float32 copy of the weights for a whole vocabulary would take gigabytes


def own_logits(model: PreTrainedModel, pack: Pack, token_types: bool) -> Tensor:
    """[sequences, outputs], each as if its sequence were alone. `token_types` says if the tokenizer gives any."""
    config, everything = model.config, range(len(pack.lengths))
    if is_decoder(config) and getattr(config, "pad_token_id", None) is None:
        groups = [[index] for index in everything]  # it refuses a batch, as it cannot tell where each text ends
    elif config.model_type in IGNORE_PADDING:
        return _forward(model, pack, token_types)
    else:
        groups = [list(alike) for _, alike in groupby(everything, pack.lengths.__getitem__)]
    return torch.cat([_forward(model, pack.select(group), token_types) for group in groups])


def _forward(model: PreTrainedModel, pack: Pack, token_types: bool) -> Tensor:
    inputs, accepted = padded_inputs(model, pack), inspect.signature(model.forward).parameters
    if token_types and not hasattr(model.config, "type_vocab_size"):
        inputs["token_type_ids"] = pack.pad(pack.token_type_ids)
    inputs = {name: value for name, value in inputs.items() if name in accepted}
    if head_kind(model.config) == "multiple_choice":  # these heads score each candidate by itself
        inputs = {name: value[:, None] for name, value in inputs.items()}
    return model(**inputs).logits.float()


def output_layer(model: PreTrainedModel) -> nn.Linear:
    return [module for module in model.modules() if isinstance(module, nn.Linear)][-1]


def keep_logits_in_float32(model: PreTrainedModel, layer: nn.Module | None = None) -> None:
    """In half precision, close scores would round into ties. `layer` is by default the model's last linear one."""
    (layer or output_layer(model)).register_forward_hook(_in_float32)


def _in_float32(layer: nn.Linear, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    if output.dtype == torch.float32:
        return output
    with torch.autocast(output.device.type, enabled=False):
        states = inputs[0].float()
        logits = torch.cat([linear(states, rows.float()) for rows in layer.weight.split(OUTPUTS_AT_ONCE)], -1)
        return logits if layer.bias is None else logits + layer.bias.float()


def class_logits(logits: Tensor) -> Tensor:
    """A single logit as two, whose softmax is its sigmoid."""
    return torch.cat([torch.zeros_like(logits), logits], 1) if logits.shape[1] == 1 else logits


def log_odds(logits: Tensor, positive: int) -> Tensor:
    """[sequences]: of the class `positive` against all the others."""
    others = torch.cat([logits[:, :positive], logits[:, positive + 1 :]], 1)
    return logits[:, positive] - others.logsumexp(1)
