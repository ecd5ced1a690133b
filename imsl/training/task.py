"""A task turns a job's config into its data and its model. `task._target_` names a subclass."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import lightning as L
from torch import Tensor
from transformers import PreTrainedModel

from imsl.config.code import code_digest
from imsl.config.schema import DataConfig, JobConfig
from imsl.config.targets import foreign_targets
from imsl.config.types import Component
from imsl.data.files import cache_reads
from imsl.data.memory import gc_paused
from imsl.data.metrics import class_metrics
from imsl.data.runs import ON_SAMPLE, Prediction
from imsl.data.tokens import Encoded, TokenTable
from imsl.data.trained_rows import UNKNOWN, TrainedRows
from imsl.errors import InputError, require_number
from imsl.fast.packing import Packed, choose_execution
from imsl.models import pretrained
from imsl.models.backbone import Backbone
from imsl.models.saved import SavedModel
from imsl.models.source import BackboneSource
from imsl.models.tuning import apply_tuning
from imsl.training import weights
from imsl.training.context_data import ContextDataModule
from imsl.training.datamodule import TaskDataModule
from imsl.training.earlier_training import rows_trained_on
from imsl.training.module import TaskModule

READ_ALIKE = {"fraction": 1.0, "contrast_path": None, "contrast_dev_path": None}  # the reader never sees these
AnyCorpus = TypeVar("AnyCorpus")
AnyData = TypeVar("AnyData", bound=TaskDataModule)


class Task(ABC):
    """What every job has. A system is a `ModelTask` or a `WeightlessTask`.

    A subclass that has keys of its own annotates `config` with its subclass of `JobConfig`.
    """

    config: JobConfig
    takes_limit = False  # whether its data module reads the key `limit`

    def __init__(self, config: JobConfig | Mapping[str, Any], saved: SavedModel | None = None) -> None:
        self.config, self.saved = get_type_hints(type(self))["config"].of(config), saved

    @property
    @abstractmethod
    def data(self) -> TaskDataModule:
        """Read and checked, but not yet tokenised."""

    def prepared(self, data: AnyData) -> AnyData:
        """A study's data module, as this system takes it."""
        if seen := self.seen_rows(data):
            data.leave_out(seen)
        return data

    def seen_rows(self, data: TaskDataModule) -> frozenset[str]:
        """The digests of the rows whose labels this system has been shown. No figure counts those rows."""
        return frozenset()

    def doubts(self) -> list[str]:
        """Sentences that must stand beside every figure of the job, apart from what its predictions show."""
        return []

    def check(self) -> None:
        """Raise InputError for whatever can be seen to be wrong without loading weights."""
        _ = self.data

    def unused_keys(self) -> dict[str, str]:
        """Keys or sections of the config that this job does not read, each with the reason.

        Typing one is refused, and none counts in the job's id.
        """
        unused = {} if self.takes_limit else {"limit": "it scores every example"}
        unused["partial"] = "it needs a repair that uses a partial model, such as repair=experts"
        if not self.config.may_use_context:
            unused["context"] = "it needs a repair, a contrast set, or the condition partial or swap_1"
        return unused | ({"data.fraction": "this job trains nothing"} if self.config.is_probe else {})

    def idle_keys(self) -> dict[str, str]:
        """Keys that this job reads, but that cannot change its result on this data, each with the reason.

        Typing one is refused. Unlike the `unused_keys`, they are known only once the data has been read.
        """
        return {}

    def notes(self) -> list[str]:
        """What a user should know about the data, printed before training and kept in the run."""
        return list(self.data.summary.notes)

    def stand_ins(self) -> list[str]:
        """How this run falls short of the paper's setting, a sentence each."""
        sample = [ON_SAMPLE] if self.data.summary.source == "demo" else []
        return sample + ([f"Only {limit:,} examples of each split are scored."] if (limit := self.config.limit) else [])

    def settled_keys(self) -> dict[str, Any]:
        """Keys whose values follow from the data, and which a saved model must know without it."""
        return {}

    def resolved_keys(self) -> dict[str, Any]:
        """Keys that are `auto`, each with the value that this comes to for the job's model."""
        return {}

    def implied_keys(self, typed: Collection[str]) -> dict[str, Any]:
        """Keys whose values follow from which keys were typed, which a stored config does not show."""
        return {}

    def other_inputs(self) -> Mapping[str, Any]:
        """Digests of what else decides the result, besides the config, the data and the backbone."""
        return {}

    def tables(self, inputs: Sequence[Any]) -> Mapping[str, TokenTable]:
        """The tokens of some inputs, a row for each. A system without a model has none."""
        return {}

    def extra_files(self) -> Mapping[str, Any]:
        """JSON files that the study's exhibits need in the run folder, by name."""
        return {}

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        """What a user should know about the finished job's answers."""
        return []

    def read_corpus(self, kind: type[AnyCorpus], wanted: str, data: DataConfig | None = None) -> AnyCorpus:
        """What `data._target_` returns, which must be a `kind`. `wanted` describes that to the user."""
        corpus = _read_once(json.dumps((data or self.config.data).replace(READ_ALIKE).to_dict()))
        if not isinstance(corpus, kind):
            raise InputError(f"system={self.config.system} cannot use data={self.config.data.name}: it needs {wanted}.")
        return corpus


class WeightlessTask(Task):
    """A system that answers by a rule, or by calling something else."""

    metrics = staticmethod(class_metrics)

    def unused_keys(self) -> dict[str, str]:
        keys = ("backbone", "tuning", "batch", "optimizer", "checkpoint", "trainer", "callbacks", "init", "recipe")
        return super().unused_keys() | dict.fromkeys([*keys, "repair", "data_map"], "it has no model")

    @abstractmethod
    def predict(self) -> dict[str, list[Prediction]]:
        """For each split of `data.evaluation`."""


class FunctionTask(WeightlessTask):
    """A user's function, or an object of a user's class, that the key `predictor` names."""

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys()
        return {"batch.tokens": unused.pop("batch"), **unused}

    def check(self) -> None:
        self._named.load()
        super().check()

    @property
    def batch_size(self) -> int:
        """The most inputs in one call."""
        return self.config.batch.size or 32

    @cached_property
    def predictor(self) -> Any:
        return self._named.create() if isinstance(target := self._named.load(), type) else target

    @property
    def _named(self) -> Component:
        return self.config.predictor  # type: ignore[attr-defined]


class ModelTask(Task):
    """A system with a backbone. A subclass gives `data` and `build_module`; docs/extending.md has a whole one.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick)
    >>> isinstance(task, ModelTask), task.source.config.model_type
    (True, 'bert')
    """

    def __init__(self, config: JobConfig | Mapping[str, Any], saved: SavedModel | None = None) -> None:
        super().__init__(config, saved)
        start = saved
        if self.config.init and not saved:
            start = SavedModel.find(self.config.init, self.config.trust_code, key="init")
            self.config = self.config.replace({"backbone.name": start.config.backbone.name})
        self.source = BackboneSource(self.config, start)
        if self.config.backbone.max_length == "auto":
            # No input is padded to this length, so a short one costs no more for it.
            self.config = self.config.replace({"backbone.max_length": self.source.length_limit})

    @cached_property
    def earlier_rows(self) -> TrainedRows:
        """The rows that the model was trained on before this job."""
        if self.saved and not self.config.is_probe:  # it is only loaded to be used
            return TrainedRows()
        return rows_trained_on(self.source.saved, self.config)

    def seen_rows(self, data: TaskDataModule) -> frozenset[str]:
        own = data.digests_in_training_split() if self.trains else frozenset()
        return super().seen_rows(data) | self.earlier_rows.digests | own

    def doubts(self) -> list[str]:
        doubts = super().doubts() + (self.saved.notes() if self.saved else [])
        return doubts + ([] if self.earlier_rows.is_complete else [UNKNOWN])

    def trained_rows(self) -> TrainedRows:
        """The record that is stored with the model's weights."""
        if self.saved:
            return rows_trained_on(self.saved, self.config)
        if not self.trains:
            return self.earlier_rows
        own = self.data.trained_digests()
        return self.earlier_rows | TrainedRows(own, is_complete=bool(own))  # a plugin's data module may list none

    @abstractmethod
    def build_module(self) -> TaskModule:
        """The module, around `self.wrap(self.source.load())`."""

    def create_module(self) -> TaskModule:
        """The job's module as it starts: seeded, and with the weights of `saved` or `init`."""
        if not self.saved:
            L.seed_everything(self.config.seed, verbose=False)
        module = self.build_module()
        if self.saved:
            weights.load_into(module, self.saved, self.omitted_weights(module))
        elif self.source.saved:
            start = self.source.saved
            weights.start_from(module, restore(start, start.exact_config)[1], self.has_classes_of(start))
        return module

    def has_classes_of(self, start: SavedModel) -> bool:
        """Whether the outputs of this job's head mean what those of `start` mean."""
        return True

    def notes(self) -> list[str]:
        return super().notes() + ([] if self.published_backbone else self._partial_tuning())

    def wrap(self, model: PreTrainedModel, tune: bool = True) -> Backbone:
        """Freezes what `tuning` leaves alone, and runs the model as `execution` says."""
        settings = self.config.backbone
        tuned = apply_tuning(model, self.config.tuning) if tune else model
        backbone = Backbone(tuned, settings.pooling, settings.gradient_checkpointing)
        if self.execution(packed_is_slow=False) == "packed":
            backbone.use(Packed(backbone))
        return backbone

    def execution(self, packed_is_slow: bool) -> str:
        return choose_execution(self.config.execution, self.source.config, packed_is_slow)

    def table(self, inputs: Any, encode: Callable[[], Iterable[Encoded]], code: str) -> TokenTable:
        """`encode()`, cached by its `inputs` and its source file `code`. What a saved model scores is not kept."""
        if self.saved:
            return TokenTable.of(encode())
        plugin = code_digest(foreign_targets(self.config.task.to_dict()))  # it may encode through helpers
        return TokenTable.cached([inputs, plugin], self.source.tokenizer, encode, code)

    def check(self) -> None:
        super().check()
        limit = pretrained.position_limit(self.source.config)
        require_number("backbone.max_length", self.config.backbone.most_tokens, 8, limit, whole=True)
        pretrained.check_tokenizer(self.source.files)
        if not self.trains or not (self.config.repair or self.config.data_map.points):
            return
        if not isinstance(self.data, ContextDataModule):
            raise InputError(f"system={self.config.system} has no examples with a context, to repair or to map.")
        if self.data.repair and not self.needs_partial_model:
            _ = self.data.training_examples

    @property
    def needs_partial_model(self) -> bool:
        """Whether the jobs of one must finish first. Their run folders are then given as `partial.paths`."""
        repair = self.config.repair
        return bool(self.trains and repair and getattr(repair.load(), "needs_partial_model", False))

    @property
    def trains(self) -> bool:
        return not self.saved and not self.config.is_probe and self.config.trainer.takes_steps

    @property
    def learning_rates(self) -> set[str]:
        """Those in use: `lr` if any pretrained weight is trained, and `head_lr` if any new one is."""
        return {"head_lr"} if self.config.tuning.method == "head" else {"lr", "head_lr"}

    def unused_keys(self) -> dict[str, str]:
        config, unused = self.config, super().unused_keys()
        for key, method in {"tuning.layers": "top", "tuning.rank": "lora"}.items():
            if config.tuning.method != method:
                unused[key] = f"it needs tuning.method={method}"
        if config.init:
            unused |= dict.fromkeys(["backbone.name", "backbone.revision"], "the model is that of init")
        if self.needs_partial_model or config.partial.fold is not None:
            del unused["partial"]
        if not config.data_map.points:
            unused["data_map.examples"] = "it needs data_map.points=3 or more"
        if config.batch.size:
            unused["batch.tokens"] = f"a step has batch.size={config.batch.size} examples. Add batch.size=null"
        if "lr" not in self.learning_rates and config.optimizer.head_lr is not None:
            unused["optimizer.lr"] = "only new weights are trained, and those at optimizer.head_lr"
        if "head_lr" not in self.learning_rates:
            unused["optimizer.head_lr"] = "no new weights are trained"
        if not self.trains:
            keys = ["optimizer", "loss", "callbacks", "batch.size", "batch.tokens", "tuning.dropout"]
            keys += ["checkpoint.select", "trainer.num_sanity_val_steps", "repair", "data_map"]
            if self.source.saved or not self.earlier_stage():  # which would inherit these
                keys += ["backbone.dropout", "trainer.accumulate_grad_batches", "trainer.gradient_clip_val"]
            keys += ["trainer.max_epochs", "tuning"] if config.is_probe and not self.saved else []
            keys += ["trainer.max_epochs"] if self.saved else []
            unused |= dict.fromkeys(keys, "this job trains nothing")
        return unused

    def check_tokens(self) -> None:
        """The checks that must tokenise the data. They are slow, so only a job that is about to run gets them."""

    def stand_ins(self) -> list[str]:
        used, published, sentences = self.source.name, self.published_backbone, super().stand_ins()
        if published and used.split("/")[-1] != published.split("/")[-1]:
            sentences.insert(0, f"{used} stands in for {published}.")
        return sentences + (self._partial_tuning() if published else [])

    @property
    def published_backbone(self) -> str | None:
        """No paper has a model for a user's own data. But a system such as `mistral` is named after one."""
        published = self.config.backbone.published
        is_namesake = self.config.system.partition("_")[0] in (published or "").lower()
        return published if is_namesake or not self.config.data.is_users else None

    def _partial_tuning(self) -> list[str]:
        sentence = f"Only the backbone's top layers are tuned, {self.config.tuning.layers} at most."
        return [sentence] if self.config.tuning.method == "top" else []

    def models(self) -> list[str]:
        """The pretrained models that the job loads, each at the revision that its config gives it."""
        return [] if self.source.saved else [self.source.files]

    def earlier_stage(self) -> Mapping[str, Any] | None:
        """The config of a job that must finish first. Its run folder is then given as `stage_path`."""
        return None

    def export_extras(self, folder: Path) -> None:
        """Writes what an export needs besides its weights."""

    def to_transformers(self, module: TaskModule) -> PreTrainedModel:
        """The trained module as one of transformers' own models, if there is one with such a head."""
        raise InputError(
            f"Transformers has no model with the head of this system={self.config.system} run. Export it with "
            "format=imsl, or train system=multiple_choice or system=classifier, which have transformers' own heads."
        )

    def usage(self) -> dict[str, Any]:
        """For the card of that model: whether it `ranks`, by which `positive` class, and what its `inputs` are."""
        return {"ranks": False, "positive": None, "inputs": "Give `score` an example's texts, in their order."}

    @property
    def stores_frozen_weights(self) -> bool:
        """`top` is the default on a CPU, and its runs should outlive a model folder. A hub commit stays as it is."""
        if self.saved:
            return self.saved.base_revision is None
        return bool(self.config.init) or (self.config.tuning.method == "top" and Path(self.source.name).is_dir())

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        """Those of the backbone's weights that `backbone.name` can give again, if they are frozen."""
        return set() if self.config.tuning.method == "full" else set(model.parameters())

    def omitted_weights(self, module: TaskModule) -> set[Tensor]:
        """Those that a run need not store: a head on a 7B model takes kilobytes."""
        reloadable = set() if self.stores_frozen_weights else self.reloadable_weights(module.backbone.model)
        return {weight for weight in reloadable if not weight.requires_grad}

    def save(self, module: TaskModule, folder: Path, whole: bool = False) -> None:
        omitted = set() if whole else self.omitted_weights(module)
        weights.save(module, self.source, folder, omitted, self.trained_rows())


def open_task(config: JobConfig) -> Any:
    """The task of a job. `model_path` names a saved model that it evaluates, in place of training one."""
    saved = SavedModel.open(Path(config.model_path), config.trust_code) if config.model_path else None
    return config.task.create(config, saved)


def restore(saved: SavedModel, config: JobConfig | None = None) -> tuple[Any, TaskModule]:
    """On the CPU, in evaluation mode. `config` is the saved one with changes that leave the weights' shapes alone."""
    task = saved.config.task.create(config or saved.config, saved)
    return task, task.create_module().eval()


@cache_reads
def _read_once(settings: str) -> object:
    """All the jobs of a sweep are checked in one process, and most of them read the same files."""
    with gc_paused():
        return DataConfig.of(json.loads(settings)).create()
