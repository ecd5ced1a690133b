"""PIER+ (Zeng and Bhat 2023): a frozen BART with idiom adapters, and perhaps their fusion, under a new head."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from context_probe.stages.adapters import adapted_norms, add_adapters, pretrained_weights
from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.config import PierSystemKeys
from context_probe.stages.pier import adapter_stage
from imsl.models.backbone import Backbone
from imsl.models.tuning import apply_tuning
from imsl.systems.classifier import Classifier, ClassifierConfig


class PierClassifierConfig(ClassifierConfig):
    pier: PierSystemKeys


class PierClassifier(Classifier):
    """A new head on the BART that the stages of PIER+ leave. Its adapter is trained with the head."""

    config: PierClassifierConfig

    def earlier_stage(self) -> Mapping[str, Any]:
        settings = self.config.pier
        if not (settings.use_fusion and settings.fusion):
            return adapter_stage(self.config, settings)
        # The stage does not see `train_adapter`, so that classifiers with either value share it.
        of_the_stage = {key: value for key, value in settings.to_dict().items() if key != "train_adapter"}
        return stage_config(self.config, "pier_fusion", settings.fusion, pier=of_the_stage)

    def load_backbone(self) -> PreTrainedModel:
        if not self.source.saved:
            return stage_model(self.config)
        # Empty adapters, which the saved weights then fill.
        return add_adapters(self.source.load(), self.config.pier.reduction, self.config.pier.use_fusion)

    def wrap(self, model: PreTrainedModel, tune: bool = True) -> Backbone:
        apply_tuning(model, self.config.tuning)
        if self.config.pier.train_adapter:
            for norm in adapted_norms(model):
                norm.adapter.float().requires_grad_(True)
        return super().wrap(model, tune=False)

    @property
    def trains_pretrained_weights(self) -> bool:
        return self.config.pier.train_adapter or super().trains_pretrained_weights

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return super().reloadable_weights(model) & pretrained_weights(model)
