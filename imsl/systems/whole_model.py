"""Using a whole model of transformers as the backbone, with that model's own head inside it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from imsl.errors import InputError
from imsl.fast.packing import choose_execution
from imsl.models.backbone import Backbone
from imsl.models.classes import head_kind
from imsl.models.logits import keep_logits_in_float32, output_layer
from imsl.models.packed_heads import HEADS
from imsl.models.source import BackboneSource
from imsl.models.tuning import apply_tuning, head_weights
from imsl.systems.model import ModelSystem


def load(
    source: BackboneSource, auto_class: Any, has_new_head: bool, classes: Sequence[str] | None = None
) -> PreTrainedModel:
    """The model as that class of transformers.

    Args:
        source: Where its weights are.
        auto_class: Such as `AutoModelForSequenceClassification`.
        has_new_head: Whether the pretrained model lacks the head that the job needs.
        classes: The names of the head's outputs.
    """
    # A saved model brings its own head, whatever the pretrained one has.
    is_saved = source.saved is not None
    if is_saved and classes is None:
        classes = [name for _, name in sorted(source.config.id2label.items())]
    model = source.load(auto_class=auto_class, new_head=has_new_head or is_saved, classes=classes)

    # A classifier's old head may have had the size of the new one, and then its weights were loaded.
    if has_new_head and head_kind(source.config) == "classifier":
        output_layer(model).reset_parameters()
    keep_logits_in_float32(model)
    return model


def wrap(system: ModelSystem, model: PreTrainedModel, has_new_head: bool, trained_head: set[Tensor]) -> Backbone:
    """The model as the system's backbone. The weights of `trained_head` are trained whatever `tuning` says."""
    apply_tuning(model, system.config.tuning)
    for weight in trained_head:
        weight.requires_grad_(True)
        weight.data = weight.data.float()
    backbone = system.wrap(model, tune=False)
    backbone.has_token_types = "token_type_ids" in system.source.tokenizer.model_input_names
    backbone.new_weights = head_weights(model) if has_new_head else set()
    return backbone


def execution(system: ModelSystem, is_classifier: bool, packed_is_slow: bool) -> str:
    """Packed execution must compute the head by itself, which it can for the classifiers of the families in `HEADS`."""
    if is_classifier and system.source.config.model_type in HEADS:
        return choose_execution(system.config.execution, system.source.config, packed_is_slow)
    if system.config.execution == "packed":
        raise InputError(f"execution=packed does not serve the head of {system.source.name}. Use execution=auto.")
    return "padded"
