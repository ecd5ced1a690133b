"""BART after knowledge injection, with a new head."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

from context_probe.config import ContextConfig, StageConfig
from context_probe.stages.chain import stage_config, stage_model
from context_probe.task import ContextTask


class InjectedConfig(ContextConfig):
    injection: StageConfig


class InjectedTask(ContextTask):
    """A new head on the BART that the stage of knowledge injection leaves (Zeng et al. 2023).

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=bart_iekg", f"backbone.name={tiny('bart')}")
    >>> task.earlier_stage()["system"]
    'iekg_injection'
    """

    config: InjectedConfig

    def earlier_stage(self) -> Mapping[str, Any]:
        return stage_config(self.config, "iekg_injection", self.config.injection)

    def unused_keys(self) -> dict[str, str]:
        return super().unused_keys() | ({"injection": "it starts from a trained model"} if self.source.saved else {})

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        return self.source.load() if self.source.saved else stage_model(self.config), self.new_head(), 1

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        return set()  # injection has changed them all
