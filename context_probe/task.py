"""Building a job of the context study from its config."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any

from torch import nn
from transformers import PreTrainedModel

from context_probe import analysis, encoding
from context_probe.config import ContextConfig
from context_probe.corpus import Corpus
from context_probe.datamodule import IdiomDataModule
from context_probe.module import PairClassifier
from context_probe.readers.magpie import for_evaluation
from context_probe.records import IdiomPair
from imsl.data.memory import gc_paused
from imsl.data.runs import Prediction
from imsl.data.tokens import TokenTable, in_chunks
from imsl.models.batch import TEXT
from imsl.models.pretrained import is_decoder
from imsl.training.task import ModelTask, Task


class IdiomTask(Task):
    """The data of every system on pairs and narratives, and what a run keeps about it."""

    config: ContextConfig

    @cached_property
    def corpus(self) -> Corpus:
        read = partial(self.read_corpus, Corpus, "pairs or narratives, such as data=impli")
        return for_evaluation(read, self.config.data) if self.config.is_probe else read(self.config.data)

    @cached_property
    @gc_paused()
    def data(self) -> IdiomDataModule:
        return IdiomDataModule(self.config, self.corpus, self.tables)

    def extra_files(self) -> Mapping[str, Any]:
        data = self.config.data
        paths = data.path, getattr(data, "magpie_path", None), self.config.frequency_path
        return {"corpus.json": analysis.describe(self.corpus, *paths)}

    def other_inputs(self) -> Mapping[str, Any]:
        inputs = {"frequencies": self.extra_files()["corpus.json"]} if self.config.frequency_path else {}
        # The corpus's fingerprint leaves out what only the predictions and the splits show, such as ids and clusters.
        return inputs if self.config.is_from_first_release else {**inputs, "examples": self.corpus.details_fingerprint}

    def unused_keys(self) -> dict[str, str]:
        return super().unused_keys() | {
            "positive_label": "it has no pretrained head. The data's is data.positive_label"
        }

    def stand_ins(self) -> list[str]:
        counts, sentences = self.data.summary.counts, super().stand_ins()
        if not self.config.is_probe and self.config.data.fraction < 1:
            sentences.append(f"Trained on {counts['train']:,} of {counts['available_train']:,} training examples.")
        return sentences

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        split = self.corpus.headline
        answers = [prediction.prediction for prediction in predictions.get(split, ())]
        if len(answers) > 1 and set(answers) in ({0}, {1}):
            return [f"the model answers {self.corpus.label_names[answers[0] or 0]} for every {split} example."]
        return []


class ContextTask(IdiomTask, ModelTask):
    """A backbone with a new two-way head. `tuning.method` says how much of the backbone is trained.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=bart", f"backbone.name={tiny('bart')}", "conditions=[remove]")
    >>> list(task.data.evaluation)
    ['validation', 'test', 'test.remove']
    """

    module_class = PairClassifier

    def tables(self, inputs: Sequence[IdiomPair]) -> Mapping[str, TokenTable]:
        encoder = encoding.PairEncoder(self.config.backbone.max_length, is_decoder(self.source.config))
        content = [asdict(encoder), [(example.kind, example.texts, example.spans) for example in inputs]]
        encode = partial(in_chunks, partial(encoder, self.source.tokenizer), inputs)
        return {TEXT: self.table(content, encode, encoding.__file__)}

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys()
        if is_decoder(self.source.config):
            unused["tuning.dropout"] = "a decoder's head has no dropout"
        return unused

    def check_tokens(self) -> None:
        _ = self.data.encoded  # an idiom that does not fit is bad input, to be named before any training

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        """The backbone's model, the head, and which of the head's classes means yes."""
        return self.source.load(), self.new_head(), 1

    def new_head(self) -> nn.Module:
        width, dropout = self.source.config.hidden_size, self.config.tuning.dropout
        if is_decoder(self.source.config):
            return nn.Linear(width, 2, bias=False)
        return nn.Sequential(
            nn.Dropout(dropout), nn.Linear(width, width), nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, 2)
        )

    def build_module(self) -> PairClassifier:
        model, head, positive = self.load_parts()
        return self.module_class(self.wrap(model), self.config, head, positive)
