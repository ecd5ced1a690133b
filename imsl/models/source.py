"""Where a job's backbone comes from, and what is known of it before its weights are loaded."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import PretrainedConfig, PreTrainedTokenizerBase

from imsl.config.schema import JobConfig, TuningConfig
from imsl.data.files import cache_reads
from imsl.errors import InputError
from imsl.models import pretrained
from imsl.models.pretrained import load_model
from imsl.models.saved import SavedModel
from imsl.models.tuning import apply_tuning

HALF_PRECISIONS = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}
COMMIT_LENGTH = 40  # a folder's digest is shorter
TRAINED_BYTES = 16  # a float32 weight, its gradient, and AdamW's two moments


class WeightCount(NamedTuple):
    trained: int
    frozen: int


class BackboneSource:
    """The pretrained model `backbone.name`, or the backbone of a saved model, whose weights the caller then loads."""

    def __init__(self, config: JobConfig, saved: SavedModel | None = None) -> None:
        self.job, self.saved, self.name = config, saved, str(config.backbone.name)
        self.files = str(saved.backbone) if saved else config.pinned(self.name)
        if config.backbone.revision and not saved and Path(self.name).is_dir():
            raise InputError(f"backbone.revision has no effect: {self.name} is a folder, not a model on the hub.")

    @cached_property
    def config(self) -> PretrainedConfig:
        return pretrained.load_config(self.files)

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        return pretrained.load_tokenizer(self.files)

    @property
    def length_limit(self) -> int:
        """The most tokens that the model can read. Some, such as T5, leave it to their tokenizer to say."""
        limit = pretrained.position_limit(self.config)
        return min(limit, int(self.tokenizer.model_max_length)) if limit == pretrained.NO_LIMIT else limit

    @property
    def revision(self) -> str:
        return self.saved.digest() if self.saved else pretrained.revision(self.files)

    @cached_property
    def base(self) -> str:
        """Where the pretrained weights are: for a saved model, those that it leaves out."""
        if self.saved is None or not (wanted := self.saved.base_revision):
            return self.files
        if len(wanted) == COMMIT_LENGTH:
            return f"{self.name}@{wanted}"
        # A relative path was typed in the folder of the job's command, which most likely lies above the run.
        places = (Path(self.name), *(parent / self.name for parent in self.saved.folder.resolve().parents))
        folders = [str(place) for place in (*places, self.saved.base_folder) if place and place.is_dir()]
        if found := next((folder for folder in folders if pretrained.revision(folder) == wanted), None):
            return found
        raise InputError(
            f"{self.saved.folder} holds only what was trained on top of {self.name} at revision {wanted}, and that "
            f"model {'has changed since' if folders else 'is not there'}. Restore it, or train again."
        )

    @property
    def dtype(self) -> torch.dtype:
        """On a GPU, weights that are never updated need no more precision than the arithmetic has."""
        trainer, method = self.job.trainer, self.job.tuning.method
        half = HALF_PRECISIONS.get(trainer.precision)
        # The layers that `top` tunes are loaded with the rest, and must lose nothing on the way.
        exact = method == "full" or (method == "top" and self.config.dtype != half)
        return half if half and trainer.accelerator == "cuda" and not exact else torch.float32

    @property
    def weight_count(self) -> WeightCount:
        return _count_weights(self.files, self.job.tuning)

    def memory_bytes(self, trains: bool) -> int:
        """A lower bound: the head and the activations come on top."""
        trained, frozen = self.weight_count
        return trained * (TRAINED_BYTES if trains else 4) + frozen * self.dtype.itemsize

    def load(self, **options: Any) -> Any:
        options = {"dtype": self.dtype, "dropout": self.job.backbone.dropout, **options}
        return load_model(self.base, weights=self.saved is None or bool(self.saved.base_revision), **options)


@cache_reads
def _count_weights(name: str, tuning: TuningConfig) -> WeightCount:
    with torch.device("meta"):
        model = apply_tuning(load_model(name, weights=False), tuning)
    trained = model.num_parameters(only_trainable=True)
    return WeightCount(trained, model.num_parameters() - trained)
