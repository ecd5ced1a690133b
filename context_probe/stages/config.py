"""The keys of the stages. conf/system/bart_iekg.yaml and conf/system/pier.yaml say what each means."""

from typing import Annotated

from imsl.config.schema import DataConfig
from imsl.config.types import Amount, Component, Count, Flag, ReadIf, Section, Whole

NOT_FROM_TRAINED = ReadIf(lambda system: not system.source.saved, "it starts from a trained model")


class StageConfig(Section):
    task: Component
    data: DataConfig
    lr: Amount
    batch_size: Count
    epochs: Whole
    max_length: Count
    seed: Whole


class PierConfig(Section):
    """The adapter's own job has only the first two keys."""

    reduction: Count
    definition_encoder: str
    use_fusion: Flag = False
    train_adapter: Flag = False
    data: DataConfig | None = None
    adapter: StageConfig | None = None
    fusion: StageConfig | None = None


class PierSystemKeys(PierConfig):
    """Those of the classifier that builds on the stages, which does not always run them."""

    definition_encoder: Annotated[str, NOT_FROM_TRAINED]
    data: Annotated[DataConfig | None, NOT_FROM_TRAINED] = None
    adapter: Annotated[StageConfig | None, NOT_FROM_TRAINED] = None
    fusion: Annotated[
        StageConfig | None,
        NOT_FROM_TRAINED,
        ReadIf(lambda system: system.config.pier.use_fusion, "it needs pier.use_fusion=true"),
    ] = None
