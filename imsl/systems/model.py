"""A system with a pretrained backbone: how its examples become tokens, and how its module is built and stored."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import lightning as L
from torch import Tensor
from transformers import PreTrainedModel

from imsl.config.code import code_digest
from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets
from imsl.data.examples import Example
from imsl.data.tokens import Encoded, TokenTable
from imsl.data.trained_rows import UNKNOWN, TrainedRows
from imsl.errors import InputError, require_number
from imsl.fast.packing import Packed, choose_execution
from imsl.inputs.job_data import JobData, digest_of
from imsl.models import pretrained
from imsl.models.backbone import Backbone, Execution
from imsl.models.batch import Item
from imsl.models.saved import SavedModel
from imsl.models.source import BackboneSource
from imsl.models.tuning import apply_tuning
from imsl.systems.base import System
from imsl.systems.earlier_training import rows_trained_on
from imsl.systems.encoding.items import Inputs, distinct_inputs, encode_job, item_of
from imsl.training import weights
from imsl.training.datamodule import DataModule, EncodedData
from imsl.training.module import SystemModule
from imsl.training.repairs import TrainingExample


class Usage(NamedTuple):
    """What the card of a model that is exported to transformers says about using it."""

    ranks: bool  # whether it scores candidates, in place of classes
    positive: int | None  # the class whose log-odds are a candidate's score
    inputs: str


class ModelSystem(System, ABC):
    """A system whose answers come from a LightningModule. `Ranker` and `Classifier` are the ones to build on."""

    has_model = True
    pools = True  # whether its head reads a pooled state, and so `backbone.pooling`
    has_head_dropout = False  # whether its head takes `tuning.dropout`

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

    # From examples to batches

    def inputs_of(self, example: Example) -> Sequence[Any]:
        """A key for each sequence that the backbone reads for the example. Equal keys are tokenised and run once."""
        raise NotImplementedError(f"{type(self).__name__} must define inputs_of and tables, or else encode.")

    def tables(self, inputs: Inputs) -> Mapping[str, TokenTable]:
        """The tokens of those inputs, a row for each. They are given by key, each with an example that has it."""
        raise NotImplementedError(f"{type(self).__name__} must define inputs_of and tables, or else encode.")

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        """The job's examples as tokens."""
        return encode_job(training, self.data.evaluation, self.inputs_of, self.tables)

    def encode_new(self, examples: Sequence[Example]) -> tuple[Mapping[str, TokenTable], Sequence[Item]]:
        """The tables of examples that are not the job's, and an item for each."""
        inputs = distinct_inputs(examples, self.inputs_of)
        row_of = {key: row for row, key in enumerate(inputs)}
        return self.tables(inputs), [item_of(example, self.inputs_of, row_of) for example in examples]

    def draw(self, item: Item, generator: random.Random) -> Item:
        """The form that a training item takes in one epoch."""
        return item

    def cached_table(self, inputs: Any, encode: Callable[[], Iterable[Encoded]], code: str) -> TokenTable:
        """`encode()`, cached by its `inputs` and its source file `code`. What a saved model scores is not kept."""
        if self.saved:
            return TokenTable.of(encode())
        plugin = code_digest(foreign_targets(self.config.task.to_dict()))  # it may encode through helpers of its own
        return TokenTable.cached([inputs, plugin], self.source.tokenizer, encode, code)

    @cached_property
    def datamodule(self) -> DataModule:
        return DataModule(self.config, self.data, self.encode, self.draw)

    # The module

    @abstractmethod
    def build_module(self) -> SystemModule:
        """The module with fresh weights in its head, around `self.wrap(self.source.load())`."""

    def create_module(self) -> SystemModule:
        """The job's module as it starts: seeded, and with the weights of `saved` or of `init`."""
        if not self.saved:
            L.seed_everything(self.config.seed, verbose=False)
        module = self.build_module()
        start = self.source.saved
        if self.saved:
            weights.load_into(module, self.saved, self.omitted_weights(module))
        elif start:
            _, trained = restore(start, start.exact_config)
            weights.start_from(module, trained, self.has_classes_of(start))
        return module

    def has_classes_of(self, start: SavedModel) -> bool:
        """Whether the outputs of this job's head mean what those of the model of `init` mean."""
        return True

    def wrap(self, model: PreTrainedModel, tune: bool = True) -> Backbone:
        """The model as a `Backbone` that runs as `execution` says. With `tune`, `tuning` says what stays frozen."""
        if tune:
            model = apply_tuning(model, self.config.tuning)
        backbone = Backbone(model, self.config.backbone.pooling, self.config.backbone.gradient_checkpointing)
        if self.execution(packed_is_slow=False) == "packed":
            backbone.use(self.packed_execution(backbone))
        return backbone

    def packed_execution(self, backbone: Backbone) -> Execution:
        """The way in which the backbone runs under `execution=packed`."""
        return Packed(backbone)

    def execution(self, packed_is_slow: bool) -> str:
        """`packed` or `padded`: what the key `execution` comes to for this model."""
        return choose_execution(self.config.execution, self.source.config, packed_is_slow)

    def models(self) -> list[str]:
        """The pretrained models that the job loads, each at the revision that its config gives it."""
        return [] if self.source.saved else [self.source.files]

    def earlier_stage(self) -> Mapping[str, Any] | None:
        """The config of a job that must finish first. Its run folder is then given as `stage_path`."""
        return None

    # What the marks of the schema ask

    @property
    def can_train(self) -> bool:
        return not self.saved and not self.config.only_evaluates

    @property
    def trains(self) -> bool:
        return self.can_train and self.config.trainer.takes_steps

    @property
    def trains_a_stage(self) -> bool:
        return not self.source.saved and self.earlier_stage() is not None

    @property
    def trains_pretrained_weights(self) -> bool:
        """Those learn at `optimizer.lr`."""
        return self.config.tuning.method != "head"

    @property
    def trains_new_weights(self) -> bool:
        """Those learn at `optimizer.head_lr`."""
        return True

    @property
    def needs_partial_model(self) -> bool:
        repair = self.config.repair
        return bool(self.trains and repair and getattr(repair.load(), "needs_partial_model", False))

    # Before a job starts

    def check(self) -> None:
        super().check()
        limit = pretrained.position_limit(self.source.config)
        require_number("backbone.max_length", self.config.backbone.most_tokens, 8, limit, whole=True)
        pretrained.check_tokenizer(self.source.files)
        if self.trains and self.datamodule.repair and not self.needs_partial_model:
            _ = self.datamodule.training_examples

    def check_tokens(self) -> None:
        """The checks that must tokenise the data. They are slow, so only a job that is about to run gets them."""

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        return {} if self.saved else {"trained_fields": list(self.data.summary.fields)}

    def resolved_keys(self) -> dict[str, Any]:
        """Keys that are `auto`, each with the value that this comes to for the job's model."""
        return {}

    # What a user is told

    def notes(self) -> list[str]:
        return super().notes() + ([] if self.published_backbone else self._on_partial_tuning())

    def stand_ins(self) -> list[str]:
        published = self.published_backbone
        if not published:
            return super().stand_ins()
        is_another_model = Path(self.source.name).name != Path(published).name
        sentences = [f"{self.source.name} stands in for {published}."] if is_another_model else []
        return sentences + self._on_partial_tuning() + super().stand_ins()

    @property
    def published_backbone(self) -> str | None:
        """The paper's model. No paper has one for a user's own data, but a system such as `mistral` is named so."""
        published = self.config.backbone.published
        is_namesake = self.config.system.partition("_")[0] in (published or "").lower()
        return published if is_namesake or not self.config.data.is_users else None

    def _on_partial_tuning(self) -> list[str]:
        if self.config.tuning.method != "top":
            return []
        return [f"Only the backbone's top layers are tuned, {self.config.tuning.layers} at most."]

    def doubts(self) -> list[str]:
        doubts = self.saved.notes() if self.saved else []
        if not self._earlier_rows.is_complete:
            doubts.append(UNKNOWN)
        split = self.data.validation_split
        watches_dev = split != "validation" and split in self.data.evaluation
        if self.trains and self.config.checkpoint.select == "best" and watches_dev:
            doubts.append(
                "The checkpoint is chosen on dev, so the dev figures are biased upward. Set data.validation_share=0.1."
            )
        return doubts

    # The rows that it was trained on

    @cached_property
    def _earlier_rows(self) -> TrainedRows:
        """Those that the model had been trained on before this job."""
        if self.saved and not self.config.only_evaluates:  # it is loaded to be used, and gets no figures
            return TrainedRows()
        return rows_trained_on(self.source.saved, self.config)

    def seen_rows(self, data: JobData) -> frozenset[str]:
        # The whole training split, and not only what was drawn of it, so that every seed scores the same examples.
        own = data.digests_among(self.corpus.train) if self.trains else frozenset()
        return own | self._earlier_rows.digests

    def trained_rows(self) -> TrainedRows:
        """The record that is stored with the model's weights."""
        if self.saved:
            return rows_trained_on(self.saved, self.config)
        own = self.data.training_rows if self.trains else ()
        return self._earlier_rows | TrainedRows(frozenset(map(digest_of, own)))

    # Saving and exporting

    def save(self, module: SystemModule, folder: Path, whole: bool = False) -> None:
        """Writes the model. Unless it must be `whole`, it lacks the frozen weights that can be loaded again."""
        omitted = set() if whole else self.omitted_weights(module)
        weights.save(module, self.source, folder, omitted, self.trained_rows(), self._first_label)

    @property
    def _first_label(self) -> int | None:
        """The number that its training data gave the first candidate, if that has candidates."""
        if self.saved:
            return self.saved.first_label
        return self.corpus.first_label if self.config.shape == "choice" else None

    def omitted_weights(self, module: SystemModule) -> set[Tensor]:
        """Those that a run need not store. So a head on a 7B model takes kilobytes."""
        if self.stores_frozen_weights:
            return set()
        return {weight for weight in self.reloadable_weights(module.backbone.model) if not weight.requires_grad}

    @property
    def stores_frozen_weights(self) -> bool:
        if self.saved:
            return self.saved.base_revision is None
        # `top` is the default on a CPU, and its runs should outlive a model's folder. A hub commit stays as it is.
        tunes_a_folder = self.config.tuning.method == "top" and Path(self.source.name).is_dir()
        return tunes_a_folder or bool(self.config.init)

    def reloadable_weights(self, model: PreTrainedModel) -> set[Tensor]:
        """Those of the backbone's weights that `backbone.name` can give again, if they are frozen."""
        return set() if self.config.tuning.method == "full" else set(model.parameters())

    def export_extras(self, folder: Path) -> None:
        """Writes what an export needs besides its weights."""

    def use_knowledge(self, path: str) -> None:
        """Gives a loaded model a file of inferences about the sentences that it will score."""
        raise InputError("Only a model of system=mhka reads a knowledge file.")

    def to_transformers(self, module: SystemModule) -> PreTrainedModel:
        """The trained module as one of transformers' own models, if there is one with such a head."""
        raise InputError(
            f"Transformers has no model with the head of this system={self.config.system} run. Export it with "
            "format=imsl, or train system=multiple_choice or system=classifier, which have transformers' own heads."
        )

    def usage(self) -> Usage:
        return Usage(ranks=False, positive=None, inputs="Give `score` an example's texts, in their order.")


def restore(saved: SavedModel, config: JobConfig | None = None) -> tuple[ModelSystem, SystemModule]:
    """A saved model's system, and its module on the CPU in evaluation mode.

    `config` may be the saved one with changes that leave the shapes of the weights alone.
    """
    system = saved.config.task.create(config or saved.config, saved)
    return system, system.create_module().eval()
