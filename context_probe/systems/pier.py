"""PIER+ (Zeng and Bhat 2023): a frozen BART with idiom adapters, and perhaps their fusion, under a new head."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from context_probe.stages.adapters import add_adapters, pretrained_weights
from context_probe.stages.chain import stage_config, stage_model
from context_probe.stages.pier import adapter_stage
from context_probe.task import ContextTask
from imsl.core.build import Config


class PierTask(ContextTask):
    def earlier_stage(self) -> Config:
        settings = self.config["pier"]
        if settings["use_fusion"]:
            return stage_config(self.config, "pier_fusion", settings["fusion"], pier=settings)
        return adapter_stage(self.config)

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        settings = self.config["pier"]
        if self.saved:
            return add_adapters(self.load_model(), settings["reduction"], settings["use_fusion"]), self.new_head(), 1
        return stage_model(self.config), self.new_head(), 1

    def pretrained_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return pretrained_weights(model)
