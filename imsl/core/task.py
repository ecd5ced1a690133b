"""What a job needs from a study. `task._target_` in the config names a subclass."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from imsl.core import hardware, pretrained
from imsl.core.backbone import POOLINGS, Backbone, choose_execution, load_model
from imsl.core.build import Config, build
from imsl.core.datamodule import TaskDataModule
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.module import Optimization, Outputs, TaskModule
from imsl.core.plan import Batching
from imsl.core.runs import Prediction
from imsl.core.saved import SavedModel
from imsl.core.tokens import Encoded, TokenTable
from imsl.models.memory import WeightCount, count_weights
from imsl.models.tuning import Tuning

Corpus = TypeVar("Corpus")


@cache
def _read_once(settings: str) -> object:
    """All the jobs of a sweep are checked in one process, and most of them read the same files."""
    return build(json.loads(settings))


class Task(ABC):
    def __init__(self, config: Config, saved: SavedModel | None = None) -> None:
        """With `saved`, the module takes that model's shape and tokenizer, and the caller loads its weights."""
        self.config, self.saved = config, saved

    @property
    @abstractmethod
    def data(self) -> TaskDataModule:
        """Read and checked, but not yet tokenised."""

    @abstractmethod
    def build_module(self) -> TaskModule | None:
        """None for a system that has no weights."""

    @abstractmethod
    def predictions(self, name: str, outputs: Outputs) -> list[Prediction]: ...

    @abstractmethod
    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]: ...

    def prediction_names(self) -> list[str]:
        return list(self.data.encoded.evaluation)

    def extra_files(self) -> Mapping[str, Any]:
        """JSON files that the study's exhibits need in the run folder, by name."""
        return {}

    def other_inputs(self) -> Mapping[str, Any]:
        """Digests of what else decides the result, besides the config, the data and the backbone."""
        return {}

    def models(self) -> list[str]:
        """The pretrained models that the job loads."""
        return [name] if (name := self.config["backbone"]["name"]) else []

    def prepare(self) -> None:
        """Fill the caches before the ranks start to wait for each other."""
        _ = self.data.encoded

    def earlier_stage(self) -> Config | None:
        """The config of a job that must finish first. Its run folder is then given as `stage_path`."""
        return None

    def execution(self, packed_is_slow: bool) -> str:
        return choose_execution(self.config["execution"], self.backbone_config, packed_is_slow)

    def check(self) -> None:
        """Raise InputError for whatever can be seen to be wrong without loading weights."""
        settings = self.config["backbone"]
        require_choice("backbone.pooling", settings["pooling"], POOLINGS)
        limit = pretrained.position_limit(self.backbone_config)
        require_number("backbone.max_length", settings["max_length"], 8, limit, whole=True)
        require_number("backbone.dropout", settings.get("dropout") or 0, 0, 1)
        require_number("backbone.cache_gb", settings.get("cache_gb", 0), 0)
        Optimization(**self.config["optimizer"])
        Tuning.of(self.config)
        pretrained.check_tokenizer(self.backbone_source)

    def check_tokens(self) -> None:
        """The checks that must tokenise the data. They are slow, so only a job that is about to run gets them."""
        return

    def stored_bytes(self) -> int:
        """The size of the saved model, not counting its head."""
        count = self.weight_count
        return 4 * (count.trained + (count.frozen if self.stores_frozen_weights else 0))

    def pretrained_digest(self) -> str:
        """Names the weights that the job starts from."""
        if stage := self.config.get("stage_path"):
            return SavedModel.open(Path(stage), trust_code=True).digest()
        return pretrained.revision(self.config["backbone"]["name"])

    def notes(self) -> list[str]:
        """What a user should know about the data, printed before training and kept in the run."""
        return list(self.data.summary.notes)

    def stand_ins(self) -> list[str]:
        """How this run falls short of the paper's setting, a sentence each."""
        used, published = self.config["backbone"]["name"], self.config["backbone"]["published"]
        sentences = []
        if used and published and used.split("/")[-1] != published.split("/")[-1]:
            sentences.append(f"{used} stands in for {published}.")
        if self.data.summary.source == "demo":
            sentences.append("The data is the embedded, model-labelled sample.")
        if used and self.tuning.method == "top":
            sentences.append(f"Only the backbone's top layers are tuned, {self.tuning.layers} at most.")
        return sentences

    def metrics_of(self, name: str, predictions: Sequence[Prediction]) -> dict[str, float]:
        labelled = [prediction for prediction in predictions if prediction.label is not None]
        return {f"{name}/{key}": value for key, value in self.metrics(labelled).items()} if labelled else {}

    def validation_metrics(self, outputs: Outputs) -> dict[str, float]:
        name = self.data.validation_split
        items = self.data.encoded.evaluation.get(name)
        if not items or any(item.rows not in outputs for item in items):
            return {}  # trainer.limit_val_batches: a figure for part of the split would pass for the whole
        return self.metrics_of(name, self.predictions(name, outputs))

    @property
    def is_probe(self) -> bool:
        return self.config["system"] == "probe"

    @property
    def backbone_source(self) -> str:
        return str(self.saved.backbone) if self.saved else self.config["backbone"]["name"]

    @cached_property
    def backbone_config(self) -> PretrainedConfig:
        return pretrained.load_config(self.backbone_source)

    @property
    def tuning(self) -> Tuning:
        return Tuning.of(self.config)

    @property
    def weight_count(self) -> WeightCount:
        return count_weights(self.backbone_source, self.tuning)

    @property
    def stores_frozen_weights(self) -> bool:
        """`top` is the default on a CPU, and its runs should outlive a model folder. A hub commit stays as it is."""
        if self.saved:
            return self.saved.base_revision is None
        return self.tuning.method == "top" and Path(self.config["backbone"]["name"]).is_dir()

    @property
    def weights_dtype(self) -> torch.dtype:
        """On a GPU, weights that are never updated need no more precision than the arithmetic has."""
        trainer, method = self.config["trainer"], self.tuning.method
        half = hardware.HALF_PRECISIONS.get(trainer["precision"])
        # The layers that `top` tunes are loaded with the rest, and must lose nothing on the way.
        exact = method == "full" or (method == "top" and self.backbone_config.dtype != half)
        return half if half and trainer["accelerator"] == "cuda" and not exact else torch.float32

    @property
    def batching(self) -> Batching:
        return Batching(**{key: value for key, value in self.config["batch"].items() if value is not None})

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        return pretrained.load_tokenizer(self.backbone_source)

    def table(self, content: Any, encode: Callable[[], Iterable[Encoded]]) -> TokenTable:
        """Training data is tokenised once for all jobs. What a saved model is asked to score is not kept."""
        return TokenTable.of(encode()) if self.saved else TokenTable.cached(content, self.tokenizer, encode)

    def read_corpus(self, kind: type[Corpus], wanted: str) -> Corpus:
        settings = self.config["data"]
        corpus = _read_once(json.dumps({key: value for key, value in settings.items() if key != "fraction"}))
        if not isinstance(corpus, kind):
            raise InputError(f"system={self.config['system']} cannot use data={settings['name']}: it needs {wanted}.")
        return corpus

    def load_model(self, **options: Any) -> Any:
        options = {"dtype": self.weights_dtype, "dropout": self.config["backbone"].get("dropout"), **options}
        if self.saved is None:
            return load_model(self.backbone_source, **options)
        if self.saved.base_revision is None:
            return load_model(self.backbone_source, weights=False, **options)
        name = self.config["backbone"]["name"]
        if pretrained.revision(name) == self.saved.base_revision:
            return load_model(name, **options)
        if not Path(name).is_dir():
            return load_model(name, revision=self.saved.base_revision, **options)
        raise InputError(
            f"{self.saved.folder} holds only what was trained on top of {name} at revision "
            f"{self.saved.base_revision}, and that model has changed since. Restore it, or train again."
        )

    def pretrained_weights(self, model: PreTrainedModel) -> set[torch.Tensor]:
        """Those of the model's weights that `backbone.name` can give again."""
        return set(model.parameters())

    def tune(self, model: PreTrainedModel) -> set[torch.Tensor]:
        """Freezes what `tuning` leaves alone, and returns the weights that a run need not store."""
        pretrained_weights = self.pretrained_weights(model)
        self.tuning.apply(model)
        return set() if self.stores_frozen_weights else {w for w in pretrained_weights if not w.requires_grad}

    def wrap(self, model: Any) -> Backbone:
        settings = self.config["backbone"]
        return Backbone(model, self.config["execution"], settings["pooling"], settings["gradient_checkpointing"])
