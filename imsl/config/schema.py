"""The keys that every job has. conf/train.yaml says what each means, and a study's task adds its own."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from imsl.config.types import Amount, Component, Count, Flag, Location, Mark, Section, Share, Whole
from imsl.data.context import ContextChange
from imsl.data.files import shipped
from imsl.data.splits import MOST_FOLDS

NO_EFFECT, BY_CONTENT, MECHANICS, TEXT = Mark.NO_EFFECT, Mark.BY_CONTENT, Mark.MECHANICS, Mark.TEXT
SHORT_PRECISIONS = {"32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}
Precision = Annotated[
    Literal["auto", "32-true", "bf16-mixed", "16-mixed"],
    BeforeValidator(lambda value: SHORT_PRECISIONS.get(str(value), value)),
]
Limit = Annotated[int, Field(strict=True, ge=-1)]  # -1 is none
Seed = Annotated[Whole, Field(lt=2**32)]


PUBLIC_CORPORA = ("art", "impli", "fnb", "flute", "magpie", "snli_revised")  # any other data is a user's own


class DataConfig(Component):
    """The reader gives these their types. They are declared here for their marks."""

    not_arguments = ("fraction", "contrast_path", "contrast_dev_path")
    fraction: Annotated[Share, Field(gt=0)] = 1.0
    path: Annotated[Any, BY_CONTENT, MECHANICS, TEXT] = None
    source: Annotated[Any, BY_CONTENT] = None
    encoding: Annotated[Any, BY_CONTENT, MECHANICS] = None
    sheet: Annotated[Any, TEXT] = None
    columns: Annotated[Any, TEXT] = None
    positive_label: Annotated[Any, TEXT] = None
    fold: Any = None
    contrast_path: Location = None
    contrast_dev_path: Location = None

    @property
    def is_users(self) -> bool:
        return self.name not in PUBLIC_CORPORA


class BackboneConfig(Section):
    name: Location = None
    revision: Location = None
    published: str | None = None
    pooling: Literal["auto", "mean", "sum", "first", "last"] = "auto"
    max_length: Annotated[Count, Field(ge=8)] | Literal["auto"] = 128
    dropout: Share | None = None
    gradient_checkpointing: Annotated[Flag, MECHANICS] = False
    compile: Annotated[Flag, MECHANICS] = True
    cuda_graph: Annotated[Flag, MECHANICS] = True
    kernels: Annotated[Literal["auto", "default", "onednn"], MECHANICS] = "default"
    cache_gb: Annotated[Amount, NO_EFFECT] = 20

    @property
    def most_tokens(self) -> int:
        """`max_length`, once a `ModelTask` has resolved `auto`."""
        return int(self.max_length)


class TuningConfig(Section):
    method: Literal["full", "top", "lora", "head"] = "full"
    layers: Count = 6
    rank: Count = 8
    dropout: Share = 0.1


class BatchConfig(Section):
    tokens: Count | None = None
    size: Count | None = None
    evaluation_tokens: Annotated[Count | Literal["auto"], MECHANICS] = 4096

    @property
    def pack_tokens(self) -> int:
        return self.tokens or 2048


class OptimizerConfig(Component):
    not_arguments = ("head_lr", "weight_decay", "warmup", "schedule")  # these are set for each group or step
    target: str = Field("torch.optim.AdamW", alias="_target_")
    name: str | None = "adamw"
    lr: Amount = 1e-5
    head_lr: Amount | None = None
    weight_decay: Amount = 0.01
    warmup: Share = 0.06
    schedule: Literal["linear", "constant"] = "linear"


class CheckpointConfig(Section):
    select: Literal["last", "best"] = "last"
    keep: Annotated[Flag, NO_EFFECT] = True
    every_minutes: Annotated[Amount, NO_EFFECT] = 10
    every_steps: Annotated[Whole | None, NO_EFFECT] = None


class TrainerConfig(Section):
    """Lightning's Trainer checks its other arguments itself."""

    accelerator: Annotated[Literal["auto", "cpu", "gpu", "cuda"], MECHANICS] = "auto"
    devices: Annotated[Count | Literal["auto", -1] | Annotated[list[Whole], Field(min_length=1)], BY_CONTENT] = "auto"
    num_nodes: Annotated[Count, BY_CONTENT] = 1
    strategy: Annotated[Literal["auto", "ddp"], BY_CONTENT, MECHANICS] = "auto"
    precision: Precision = "auto"
    max_epochs: Limit | None = 1
    max_steps: Limit = -1
    accumulate_grad_batches: Count = 1
    gradient_clip_val: Amount | None = None
    log_every_n_steps: Annotated[Whole, NO_EFFECT] = 10
    enable_progress_bar: Annotated[Flag, NO_EFFECT] = True
    enable_model_summary: Annotated[Flag, NO_EFFECT] = False

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.max_epochs in (None, -1) and self.max_steps == -1:
            raise ValueError("training would never end. Set trainer.max_epochs or trainer.max_steps")
        return self

    @property
    def takes_steps(self) -> bool:
        return 0 not in (self.max_epochs, self.max_steps)

    @property
    def device_indices(self) -> list[int]:
        """Once `auto` is resolved."""
        return self.devices if isinstance(self.devices, list) else list(range(int(self.devices)))


class ContextKeys(Section):
    field: str | None = None
    default_class: Annotated[str | None, TEXT] = None


class PartialConfig(Section):
    """`fold` is set in the jobs of the partial model, and `paths` in a job that uses their runs."""

    folds: Annotated[Count, Field(ge=2, le=MOST_FOLDS)] = 3
    seed: Seed = 0
    fold: Whole | None = None
    paths: Annotated[list[str], BY_CONTENT, MECHANICS] = Field([])


class DataMapConfig(Section):
    points: Whole = 0
    examples: Count | None = None


class LoggerConfig(Component):
    """`csv` and `wandb` are built in, and have no target."""

    not_arguments = ("group",)
    target: str = Field("", alias="_target_")
    group: str | None = None
    project: str | None = None
    entity: str | None = None
    tags: Any = None
    mode: str = "auto"
    upload_texts: Flag = False

    @property
    def listed_tags(self) -> list[str]:
        return [str(tag) for tag in (self.tags if isinstance(self.tags, list) else [self.tags]) if tag is not None]


class JobConfig(Section):
    """The config of a job. A task that has keys of its own declares them in a subclass.

    >>> config = JobConfig.of({"study": "abductive", "system": "imsl", "task": {"_target_": "a.Task"},
    ...                        "data": {"_target_": "a.read"}, "optimizer": {"lr": 1e-4}})
    >>> config.optimizer.lr, config.replace({"tuning.method": "lora"}).tuning.method
    (0.0001, 'lora')
    """

    study: str
    system: str
    task: Component
    data: DataConfig
    scale: str | None = None
    recipe: Annotated[str | None, BY_CONTENT] = None
    seed: Seed = 0
    evaluate: Annotated[list[str], Field(min_length=1)] | None = None
    limit: Count | None = None
    evaluate_only: Flag = False
    conditions: list[str] | str | None = None
    perturbation: Component | None = None
    perturbations: dict[str, Component] = Field({})  # the plugins that `conditions` names
    context: ContextKeys = ContextKeys()
    repair: Component | None = None
    partial: PartialConfig = PartialConfig.of({})
    data_map: DataMapConfig = DataMapConfig()
    init: Location = None
    revisions: Annotated[list[str], BY_CONTENT, MECHANICS] = Field([])
    model: Location = None  # what `imsl probe` was given
    model_path: Location = None  # the saved model that is evaluated, in place of training one
    stage_path: Location = None  # the run of the earlier stage
    trained_fields: Annotated[list[str] | None, BY_CONTENT] = None  # of choices or texts
    execution: Annotated[Literal["auto", "packed", "padded"], MECHANICS] = "auto"
    backbone: BackboneConfig = BackboneConfig()
    tuning: TuningConfig = TuningConfig()
    batch: BatchConfig = BatchConfig()
    optimizer: OptimizerConfig = OptimizerConfig.of({})
    checkpoint: CheckpointConfig = CheckpointConfig()
    trainer: TrainerConfig = TrainerConfig()
    callbacks: dict[str, Component] = Field({})
    logger: Annotated[LoggerConfig, NO_EFFECT] = LoggerConfig.of({"name": "csv"})
    objective: Annotated[str | None, NO_EFFECT] = None
    output: Annotated[str, NO_EFFECT, TEXT] = "runs"
    report: Annotated[str | None, NO_EFFECT, TEXT] = None
    placement: Annotated[Literal["ddp", "per_device"], NO_EFFECT] = "ddp"
    rerun: Annotated[Flag, NO_EFFECT] = False
    dry_run: Annotated[Flag, NO_EFFECT] = False
    trust_code: Annotated[Flag, NO_EFFECT] = False

    @classmethod
    def plain_keys(cls) -> set[str]:
        """The top-level keys that are no config groups."""
        return {name for name in cls.model_fields if not (shipped("conf") / name).is_dir()}

    def pinned(self, model: str) -> str:
        """`model`, as `NAME@REVISION` if the job holds it to a revision."""
        if model == self.backbone.name and self.backbone.revision:
            return f"{model}@{self.backbone.revision}"
        return next((pin for pin in self.revisions if pin.rpartition("@")[0] == model), model)

    @property
    def is_from_first_release(self) -> bool:
        """Only configs that release 0.1.0 stored lack the key `init`."""
        return "init" not in self.model_fields_set

    @property
    def is_probe(self) -> bool:
        """Whether the job only scores a model as it is."""
        return self.system == "probe" or self.evaluate_only

    @property
    def may_use_context(self) -> bool:
        """Whether anything asks which part of an example is its context."""
        names = [self.perturbation.name if self.perturbation else None, *(self.listed_conditions or ())]
        has_contrast = self.data.contrast_path or self.data.contrast_dev_path
        asked = self.repair or self.data_map.points or any(ContextChange.parse(str(name)) for name in names)
        return bool(asked or has_contrast)

    @property
    def listed_conditions(self) -> list[str] | None:
        return [self.conditions] if isinstance(self.conditions, str) else self.conditions
