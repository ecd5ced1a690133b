"""The keys that every job has. conf/train.yaml says what each means, and a system may add its own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from imsl.conditions.context import ContextChange
from imsl.config.types import Amount, Component, Count, Flag, Key, Location, Mark, ReadIf, Section, Share, Whole
from imsl.data.files import shipped
from imsl.data.splits import MOST_FOLDS

NO_EFFECT = Mark.NO_EFFECT
BY_CONTENT = Mark.BY_CONTENT
MECHANICS = Mark.MECHANICS
TEXT = Mark.TEXT
OF_MODEL = Mark.OF_MODEL

NOTHING_TRAINS = "this job trains nothing"
NEEDS_MODEL = ReadIf(lambda system: system.has_model, "it has no model")
NEEDS_TRAINING = ReadIf(lambda system: system.trains, NOTHING_TRAINS)
NEEDS_TRAINING_ROWS = ReadIf(lambda system: not system.config.only_evaluates, NOTHING_TRAINS)
NEEDS_TRAINING_OR_STAGE = ReadIf(lambda system: system.trains or system.trains_a_stage, NOTHING_TRAINS)
NOT_UNDER_INIT = ReadIf(lambda system: not system.config.init, "the model is that of init")


def needs_method(method: str) -> ReadIf:
    return ReadIf(lambda system: system.config.tuning.method == method, f"it needs tuning.method={method}")


SHORT_PRECISIONS = {"32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}
Precision = Annotated[
    Literal["auto", "32-true", "bf16-mixed", "16-mixed"],
    BeforeValidator(lambda value: SHORT_PRECISIONS.get(str(value), value)),
]
Limit = Annotated[int, Field(strict=True, ge=-1)]  # -1 is none
# Whether yes must beat each other class of a model, or all of them together.
Rule = Literal["argmax", "threshold"]
Seed = Annotated[Whole, Field(lt=2**32)]


PUBLIC_CORPORA = ("art", "impli", "fnb", "flute", "magpie", "snli_revised")  # any other data is a user's own


class DataConfig(Component):
    """The reader gives these their types. They are declared here for their marks."""

    not_arguments = ("fraction", "contrast_path", "contrast_dev_path", "folds", "fold")
    fraction: Annotated[Share, Field(gt=0), NEEDS_TRAINING_ROWS] = 1.0
    path: Annotated[Any, BY_CONTENT, MECHANICS, TEXT] = None
    source: Annotated[Any, BY_CONTENT] = None
    encoding: Annotated[Any, BY_CONTENT, MECHANICS] = None
    sheet: Annotated[Any, TEXT] = None
    header: Annotated[Flag, BY_CONTENT, MECHANICS] = True
    splits: Annotated[Any, BY_CONTENT, MECHANICS] = None
    revision: Annotated[Any, BY_CONTENT, MECHANICS, TEXT] = None
    columns: Annotated[Any, TEXT] = None
    positive_label: Annotated[Any, TEXT] = None
    folds: Annotated[Count, Field(ge=2, le=MOST_FOLDS)] | None = None
    fold: Whole | None = None
    contrast_path: Location = None
    contrast_dev_path: Location = None

    @property
    def is_users(self) -> bool:
        return self.name not in PUBLIC_CORPORA

    @classmethod
    def declared_keys(cls, prefix: str = "") -> Iterator[Key]:
        """A role counts in a job's id even where it is null, unless it is declared. So every new role goes here."""
        yield from super().declared_keys(prefix)
        for role in ("distractors", "group"):
            yield Key(f"{prefix}columns.{role}", marks=(), default=None)


class BackboneConfig(Section):
    name: Annotated[Location, NOT_UNDER_INIT] = None
    revision: Annotated[Location, NOT_UNDER_INIT] = None
    published: str | None = None
    pooling: Annotated[
        Literal["auto", "mean", "sum", "first", "last"],
        ReadIf(lambda system: system.pools, "no head of this system reads a pooled state"),
    ] = "auto"
    max_length: Annotated[Count, Field(ge=8)] | Literal["auto"] = 128
    dropout: Annotated[Share | None, NEEDS_TRAINING_OR_STAGE] = None
    gradient_checkpointing: Annotated[Flag, MECHANICS] = False
    compile: Annotated[Flag, MECHANICS] = True
    cuda_graph: Annotated[Flag, MECHANICS] = True
    kernels: Annotated[Literal["auto", "default", "onednn"], MECHANICS] = "default"
    cache_gb: Annotated[Amount, NO_EFFECT] = 20

    @property
    def most_tokens(self) -> int:
        """`max_length`, once a `ModelSystem` has resolved `auto`."""
        return int(self.max_length)


class TuningConfig(Section):
    method: Literal["full", "top", "lora", "head"] = "full"
    layers: Annotated[Count, needs_method("top")] = 6
    rank: Annotated[Count, needs_method("lora")] = 8
    dropout: Annotated[
        Share,
        NEEDS_TRAINING,
        ReadIf(lambda system: system.has_head_dropout, "its head has no dropout, or has its own"),
    ] = 0.1


class BatchConfig(Section):
    tokens: Annotated[
        Count | None,
        NEEDS_TRAINING,
        ReadIf(lambda system: not system.config.batch.size, "a step has batch.size examples. Add batch.size=null"),
    ] = None
    size: Annotated[Count | None, NEEDS_TRAINING] = None
    evaluation_tokens: Annotated[Count | Literal["auto"], MECHANICS] = 4096

    @property
    def pack_tokens(self) -> int:
        return self.tokens or 2048


class OptimizerConfig(Component):
    not_arguments = ("head_lr", "weight_decay", "warmup", "schedule")  # these are set for each group or step
    target: str = Field("torch.optim.AdamW", alias="_target_")
    name: str | None = "adamw"
    lr: Annotated[
        Amount,
        ReadIf(
            lambda system: system.trains_pretrained_weights or system.config.optimizer.head_lr is None,
            "only new weights are trained, and those at optimizer.head_lr",
        ),
    ] = 1e-5
    head_lr: Annotated[
        Amount | None,
        ReadIf(lambda system: system.trains_new_weights, "no new weights are trained"),
    ] = None
    weight_decay: Amount = 0.01
    warmup: Share = 0.06
    schedule: Literal["linear", "constant"] = "linear"


class CheckpointConfig(Section):
    select: Annotated[Literal["last", "best"], NEEDS_TRAINING] = "last"
    keep: Annotated[Flag, NO_EFFECT] = True
    every_minutes: Annotated[Amount, NO_EFFECT] = 10
    every_steps: Annotated[Whole | None, NO_EFFECT] = None


class TrainerConfig(Section):
    """Lightning's Trainer checks its other arguments itself."""

    passes_on_other_keys = True

    accelerator: Annotated[Literal["auto", "cpu", "gpu", "cuda"], MECHANICS] = "auto"
    devices: Annotated[Count | Literal["auto", -1] | Annotated[list[Whole], Field(min_length=1)], BY_CONTENT] = "auto"
    num_nodes: Annotated[Count, BY_CONTENT] = 1
    strategy: Annotated[Literal["auto", "ddp"], BY_CONTENT, MECHANICS] = "auto"
    precision: Precision = "auto"
    max_epochs: Annotated[Limit | None, ReadIf(lambda system: system.can_train, NOTHING_TRAINS)] = 1
    max_steps: Limit = -1
    accumulate_grad_batches: Annotated[Count, NEEDS_TRAINING_OR_STAGE] = 1
    gradient_clip_val: Annotated[Amount | None, NEEDS_TRAINING_OR_STAGE] = None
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


class StoriesConfig(Section):
    """Which rows of a corpus of choices are trained on, and whether a story's rows are merged."""

    unit: Annotated[Literal["story", "row"], NEEDS_TRAINING] = "story"
    max_hypotheses: Annotated[Count, Field(ge=2), NEEDS_TRAINING] = 22
    max_stories: Annotated[Count | None, NEEDS_TRAINING_ROWS] = None
    max_rows: Annotated[Count | None, NEEDS_TRAINING_ROWS] = None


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
    examples: Annotated[
        Count | None,
        ReadIf(lambda system: system.config.data_map.points, "it needs data_map.points=3 or more"),
    ] = None


class AttributionConfig(Section):
    """`imsl attribute` sets these in the job that scores a run's answers again, with sentences left out."""

    run: Location = None
    draws: Count = 32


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
    """The config of a job. A system that has keys of its own declares them in a subclass.

    >>> config = JobConfig.of({"study": "texts", "system": "mine", "task": {"_target_": "a.System"},
    ...                        "data": {"_target_": "a.read"}, "optimizer": {"lr": 1e-4}})
    >>> config.optimizer.lr, config.replace({"tuning.method": "lora"}).tuning.method
    (0.0001, 'lora')
    """

    # What the job is.
    study: Annotated[str, OF_MODEL]
    system: str
    task: Annotated[Component, OF_MODEL]  # its `_target_` is the system's class
    scale: Annotated[str | None, OF_MODEL] = None
    recipe: Annotated[str | None, BY_CONTENT, OF_MODEL, NEEDS_MODEL] = None
    seed: Seed = 0
    evaluate_only: Flag = False

    # Its examples.
    data: Annotated[DataConfig, OF_MODEL]
    shape: Annotated[str | None, NO_EFFECT] = None  # only chooses defaults. The examples show their own
    stories: Annotated[
        StoriesConfig,
        OF_MODEL,
        ReadIf(lambda system: system.config.shape != "classification", "these examples have no candidates"),
    ] = StoriesConfig()
    evaluate: Annotated[list[str], Field(min_length=1)] | None = None
    limit: Count | None = None
    conditions: list[str] | str | None = None
    perturbation: Component | None = None
    perturbations: dict[str, Component] = Field({})  # the plugins that `conditions` names
    attribution: AttributionConfig = AttributionConfig()
    idiom: Literal["kept", "random"] = "kept"
    context: Annotated[
        ContextKeys,
        OF_MODEL,
        ReadIf(
            lambda system: system.config.may_use_context,
            "it needs a repair, a contrast set, or the condition partial or swap_1",
        ),
    ] = ContextKeys()
    rule: Annotated[
        Rule,
        ReadIf(lambda system: system.merges_classes, "its classes are not merged into no and yes"),
    ] = "argmax"
    frequency_path: Annotated[
        Location,
        ReadIf(lambda system: system.config.study == "context", "only pairs and narratives have idioms to count"),
    ] = None

    # Its model.
    backbone: Annotated[BackboneConfig, OF_MODEL, NEEDS_MODEL] = BackboneConfig()
    tuning: Annotated[
        TuningConfig,
        OF_MODEL,
        NEEDS_MODEL,
        ReadIf(lambda system: system.saved or not system.config.only_evaluates, NOTHING_TRAINS),
    ] = TuningConfig()
    execution: Annotated[Literal["auto", "packed", "padded"], MECHANICS] = "auto"
    init: Annotated[Location, NEEDS_MODEL] = None
    revisions: Annotated[list[str], BY_CONTENT, MECHANICS, OF_MODEL] = Field([])
    model: Location = None  # what `imsl probe` was given
    model_path: Location = None  # the saved model that is evaluated, in place of training one
    stage_path: Annotated[Location, OF_MODEL] = None  # the run of the earlier stage

    # What a saved model must know of its data. Its classes are in the order of its scores, and of its head's outputs.
    trained_fields: Annotated[list[str] | None, NO_EFFECT, OF_MODEL] = None
    trained_classes: Annotated[list[str] | None, BY_CONTENT, OF_MODEL] = None
    trained_outputs: Annotated[list[str] | None, BY_CONTENT, OF_MODEL] = None

    # How it is trained.
    batch: Annotated[BatchConfig, NEEDS_MODEL] = BatchConfig()
    optimizer: Annotated[OptimizerConfig, NEEDS_MODEL, NEEDS_TRAINING] = OptimizerConfig.of({})
    checkpoint: Annotated[CheckpointConfig, NEEDS_MODEL] = CheckpointConfig()
    trainer: Annotated[
        TrainerConfig,
        NEEDS_MODEL,
        replace(NEEDS_TRAINING, key="num_sanity_val_steps"),
    ] = TrainerConfig()
    callbacks: Annotated[dict[str, Component], NEEDS_MODEL, NEEDS_TRAINING] = Field({})
    repair: Annotated[Component | None, NEEDS_MODEL, NEEDS_TRAINING] = None
    partial: Annotated[
        PartialConfig,
        ReadIf(
            lambda system: system.needs_partial_model or system.config.partial.fold is not None,
            "it needs a repair that uses a partial model, such as repair=experts",
        ),
    ] = PartialConfig.of({})
    data_map: Annotated[DataMapConfig, NEEDS_MODEL, NEEDS_TRAINING] = DataMapConfig()

    # Where and how it runs.
    keeps_stored_id: Annotated[Flag, NO_EFFECT] = False  # see imsl/jobs/stored.py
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
    def only_evaluates(self) -> bool:
        """Whether the job only scores a model as it is."""
        return self.system == "probe" or self.evaluate_only

    @property
    def may_use_context(self) -> bool:
        """Whether anything asks which part of an example is its context."""
        names = [self.perturbation.name if self.perturbation else None, *(self.listed_conditions or ())]
        has_contrast = self.data.contrast_path or self.data.contrast_dev_path
        asked = self.repair or self.data_map.points or any(ContextChange.parse(str(name)) for name in names)
        return bool(asked or has_contrast or self.attribution.run)

    @property
    def listed_conditions(self) -> list[str] | None:
        return [self.conditions] if isinstance(self.conditions, str) else self.conditions
