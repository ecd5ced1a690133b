"""PIER+ (Zeng and Bhat 2023): a frozen BART with idiom adapters, and perhaps their fusion, under a new head."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

from context_probe.config import ContextConfig, PierConfig
from context_probe.stages.adapters import adapted_norms, add_adapters, pretrained_weights
from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.pier import adapter_stage
from context_probe.task import ContextTask
from imsl.models.backbone import Backbone
from imsl.models.tuning import apply_tuning


class PierSystemConfig(ContextConfig):
    pier: PierConfig


class PierTask(ContextTask):
    """A new head on the BART that the stages of PIER+ leave. Its adapter is trained with the head.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> models = f"backbone.name={tiny('bart')}", f"pier.definition_encoder={tiny('bert')}"
    >>> task_of(*quick, "system=pier", *models).earlier_stage()["system"]
    'pier_adapter'
    """

    config: PierSystemConfig

    def earlier_stage(self) -> Mapping[str, Any]:
        settings = self.config.pier
        if settings.use_fusion and settings.fusion:
            own = {key: value for key, value in settings.to_dict().items() if key != "train_adapter"}
            return stage_config(self.config, "pier_fusion", settings.fusion, pier=own)
        return adapter_stage(self.config, settings)

    @property
    def learning_rates(self) -> set[str]:
        return super().learning_rates | ({"lr"} if self.config.pier.train_adapter else set())

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys()
        if not self.config.pier.use_fusion:
            unused["pier.fusion"] = "it needs pier.use_fusion=true"
        if self.source.saved:
            keys = ("pier.data", "pier.adapter", "pier.fusion", "pier.definition_encoder")
            unused |= dict.fromkeys(keys, "it starts from a trained model")
        return unused

    def wrap(self, model: PreTrainedModel, tune: bool = True) -> Backbone:
        apply_tuning(model, self.config.tuning)
        for norm in adapted_norms(model) if self.config.pier.train_adapter else ():
            norm.adapter.float().requires_grad_(True)
        return super().wrap(model, tune=False)

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        settings = self.config.pier
        if self.source.saved:
            return add_adapters(self.source.load(), settings.reduction, settings.use_fusion), self.new_head(), 1
        return stage_model(self.config), self.new_head(), 1

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return super().reloadable_weights(model) & pretrained_weights(model)
