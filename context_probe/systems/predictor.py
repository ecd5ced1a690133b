"""Any function from texts to probabilities, probed as a job, so that it gets a run folder."""

from context_probe.config import ContextConfig
from context_probe.predictors import ask
from context_probe.task import IdiomTask
from imsl.config.types import Component, Whole
from imsl.data.runs import Prediction
from imsl.training.task import WeightlessTask


class PredictorConfig(ContextConfig):
    predictor: Component
    positive_class: Whole | None = None


class PredictorTask(IdiomTask, WeightlessTask):
    config: PredictorConfig

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys()
        return {"batch.tokens": unused.pop("batch"), **unused}  # batch.size is the most pairs in one call

    def check(self) -> None:
        self.config.predictor.load()
        super().check()

    def predict(self) -> dict[str, list[Prediction]]:
        config, target = self.config, self.config.predictor.load()
        predictor = config.predictor.create() if isinstance(target, type) else target
        return ask(predictor, self.data.examples, config.batch.size or 32, config.positive_class, config.rule)
