"""PIER+ (Zeng and Bhat 2023): a frozen BART with idiom adapters, and perhaps their fusion, under a new head."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

from context_probe.config import ContextConfig, PierConfig
from context_probe.stages.adapters import add_adapters, pretrained_weights
from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.pier import adapter_stage
from context_probe.task import ContextTask


class PierSystemConfig(ContextConfig):
    pier: PierConfig


class PierTask(ContextTask):
    """A new head on the BART that the stages of PIER+ leave.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> models = f"backbone.name={tiny('bart')}", f"pier.definition_encoder={tiny('bert')}"
    >>> task_of(*quick, "system=pier", *models).earlier_stage()["system"]
    'pier_fusion'
    """

    config: PierSystemConfig

    def earlier_stage(self) -> Mapping[str, Any]:
        settings = self.config.pier
        if settings.use_fusion and settings.fusion:
            return stage_config(self.config, "pier_fusion", settings.fusion, pier=settings.to_dict())
        return adapter_stage(self.config, settings)

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        settings = self.config.pier
        if self.source.saved:
            return add_adapters(self.source.load(), settings.reduction, settings.use_fusion), self.new_head(), 1
        return stage_model(self.config), self.new_head(), 1

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return super().reloadable_weights(model) & pretrained_weights(model)
