"""A task whose backbone is a whole model of transformers, with that model's own head."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.classes import head_kind
from imsl.models.heads import HEADS
from imsl.models.logits import keep_logits_in_float32, output_layer
from imsl.models.tuning import apply_tuning, head_weights, merge_lora
from imsl.training.module import TaskModule
from imsl.training.task import ModelTask


class OwnHeadTask(ModelTask):
    @property
    def has_new_head(self) -> bool:
        """Whether the pretrained model lacks the head that this job needs."""
        return False

    @property
    def can_pack(self) -> bool:
        return self.source.config.model_type in HEADS

    def execution(self, packed_is_slow: bool) -> str:
        if not self.can_pack and self.config.execution == "packed":
            raise InputError(f"execution=packed does not serve the head of {self.source.name}. Use execution=auto.")
        return super().execution(packed_is_slow) if self.can_pack else "padded"

    @property
    def learning_rates(self) -> set[str]:
        return super().learning_rates if self.has_new_head else {"lr"}

    def unused_keys(self) -> dict[str, str]:
        return super().unused_keys() | dict.fromkeys(["tuning.dropout", "backbone.pooling"], "the head is the model's")

    def load_whole(self, auto_class: Any, classes: Sequence[str] | None = None) -> PreTrainedModel:
        """`classes` name the head's outputs. A saved model brings its own head, whatever its base has."""
        is_saved = self.source.saved is not None
        if is_saved and classes is None:
            classes = [name for _, name in sorted(self.source.config.id2label.items())]
        model = self.source.load(auto_class=auto_class, new_head=self.has_new_head or is_saved, classes=classes)
        if self.has_new_head and head_kind(self.source.config) == "classifier":  # its old one may have had this size
            output_layer(model).reset_parameters()
        keep_logits_in_float32(model)
        return model

    def trained_head(self, model: PreTrainedModel) -> set[Tensor]:
        """The weights that are trained whatever `tuning` says."""
        return head_weights(model)

    def wrap_whole(self, model: PreTrainedModel) -> Backbone:
        apply_tuning(model, self.config.tuning)
        for weight in self.trained_head(model):
            weight.requires_grad_(True).data = weight.data.float()
        backbone = self.wrap(model, tune=False)
        backbone.has_token_types = "token_type_ids" in self.source.tokenizer.model_input_names
        backbone.new_weights = head_weights(model) if self.has_new_head else set()
        return backbone

    def to_transformers(self, module: TaskModule) -> PreTrainedModel:
        return merge_lora(module.backbone.model)
