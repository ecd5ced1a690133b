"""BART after knowledge injection, with a new head."""

from collections.abc import Mapping
from typing import Annotated, Any

from torch import Tensor
from transformers import PreTrainedModel

from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.config import NOT_FROM_TRAINED, StageConfig
from imsl.systems.classifier import Classifier, ClassifierConfig


class InjectedConfig(ClassifierConfig):
    injection: Annotated[StageConfig, NOT_FROM_TRAINED]


class InjectedClassifier(Classifier):
    """A new head on the BART that the stage of knowledge injection leaves (Zeng et al. 2023)."""

    config: InjectedConfig

    def earlier_stage(self) -> Mapping[str, Any]:
        return stage_config(self.config, "iekg_injection", self.config.injection)

    def load_backbone(self) -> PreTrainedModel:
        return self.source.load() if self.source.saved else stage_model(self.config)

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return set()  # injection has changed them all
