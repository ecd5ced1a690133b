"""A user's own function in place of a model, so that its answers get a run folder."""

from collections.abc import Sequence
from typing import Annotated

from imsl.config.schema import BatchConfig, JobConfig
from imsl.config.types import Component, Count, ReadIf, Whole
from imsl.data.examples import Example, Output
from imsl.systems.asking import Asker, Predictor
from imsl.systems.base import System


class CallsConfig(BatchConfig):
    size: Count | None = None  # the most inputs in one call


class FunctionConfig(JobConfig):
    """conf/system/predictor.yaml says what each key means."""

    predictor: Component
    positive_class: Annotated[
        Whole | None,
        ReadIf(lambda system: system.merges_classes, "its classes are not merged into no and yes"),
    ] = None
    batch: CallsConfig = CallsConfig()


class Function(System):
    """`system=predictor`: the function, or an object of the class, that `predictor._target_` names."""

    config: FunctionConfig

    def predict(self, examples: Sequence[Example]) -> list[Output]:
        config = self.config
        classes = () if self.corpus.form.is_yes_or_no else self.classes
        asker = Asker(self.create_function(), self.batch_size, classes, config.positive_class, config.rule)
        return [{"scores": scores} for scores in asker.scores(examples)]

    def create_function(self) -> Predictor:
        target = self.config.predictor.load()
        return self.config.predictor.create() if isinstance(target, type) else target

    @property
    def batch_size(self) -> int:
        """The most inputs in one call."""
        return self.config.batch.size or 32

    @property
    def merges_classes(self) -> bool:
        return self.config.study == "context"

    def check(self) -> None:
        self.config.predictor.load()
        super().check()
