"""The keys of the context study. conf/study/context.yaml and the files of the systems say what each means."""

from typing import Annotated, Literal

from pydantic import Field

from context_probe.predictors import Rule
from imsl.config.schema import DataConfig, JobConfig
from imsl.config.types import Amount, Component, Count, Flag, Location, Mark, Section, Whole


class ContextConfig(JobConfig):
    perturbation: Component
    idiom: Literal["kept", "random"] = "kept"
    rule: Rule = "argmax"
    positive_label: str | None = None
    frequency_path: Location = None
    classes: Annotated[list[str], Field(min_length=2)] | None = None
    own_tokenizer: Flag = False
    # Of a model that is trained on texts: the classes in the order of its scores, and in that of its head's outputs.
    trained_classes: Annotated[list[str] | None, Mark.BY_CONTENT] = None
    trained_outputs: Annotated[list[str] | None, Mark.BY_CONTENT] = None


class StageConfig(Section):
    task: Component
    data: DataConfig
    lr: Amount
    batch_size: Count
    epochs: Whole
    max_length: Count
    seed: Whole


class PierConfig(Section):
    """The adapter's own job has only the first two."""

    reduction: Count
    definition_encoder: str
    use_fusion: Flag = False
    train_adapter: Flag = False
    data: DataConfig | None = None
    adapter: StageConfig | None = None
    fusion: StageConfig | None = None
