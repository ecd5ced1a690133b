"""BART after knowledge injection, with a new head."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from context_probe.stages.chain import stage_config, stage_model
from context_probe.task import ContextTask
from imsl.core.build import Config


class InjectedTask(ContextTask):
    def earlier_stage(self) -> Config:
        return stage_config(self.config, "iekg_injection", self.config["injection"])

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        return self.load_model() if self.saved else stage_model(self.config), self.new_head(), 1

    def pretrained_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return set()  # injection has changed them all
