"""Building a job of the context study from its config."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from context_probe import analysis, encoding
from context_probe.config import ContextConfig
from context_probe.contrast import with_contrast
from context_probe.corpus import Corpus
from context_probe.datamodule import IdiomDataModule
from context_probe.module import PairClassifier
from context_probe.readers.magpie import for_evaluation
from context_probe.records import IdiomPair
from imsl.data.memory import gc_paused
from imsl.data.runs import Prediction
from imsl.data.tables.labels import as_number
from imsl.data.tokens import Encoded, TokenTable
from imsl.errors import InputError
from imsl.models.batch import TEXT
from imsl.models.classes import ONE_LOGIT, class_order, positive_class
from imsl.models.pretrained import is_decoder, load_model
from imsl.models.saved import SavedModel
from imsl.models.tuning import merge_lora
from imsl.training.module import TaskModule
from imsl.training.task import ModelTask, Task


class IdiomTask(Task):
    """The data of every system on pairs and narratives, and what a run keeps about it."""

    config: ContextConfig
    takes_limit = True

    @cached_property
    def corpus(self) -> Corpus:
        read = partial(self.read_corpus, Corpus, "pairs, narratives or texts, such as data=impli")
        corpus = for_evaluation(read, self.config.data) if self.config.is_probe else read(self.config.data)
        return with_contrast(corpus, self.config.data, read)

    @cached_property
    @gc_paused()
    def data(self) -> IdiomDataModule:
        return self.prepared(IdiomDataModule(self.config, self.corpus, self.tables, self.classes))

    @property
    def is_multiclass(self) -> bool:
        """Whether the classes are kept apart, as those of texts are, and not merged into yes and no."""
        return bool(self.config.trained_classes) if self.has_no_data else self.corpus.kind == "text"

    @property
    def has_no_data(self) -> bool:
        """As a model has that is loaded to be used."""
        return self.saved is not None and not self.config.is_probe

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of a prediction's scores."""
        return tuple(self.config.trained_classes or ()) if self.has_no_data else self.corpus.label_names

    def extra_files(self) -> Mapping[str, Any]:
        if self.is_multiclass:
            return {}
        data = self.config.data
        paths = data.path, getattr(data, "magpie_path", None), self.config.frequency_path
        return {"corpus.json": analysis.describe(self.corpus, *paths)}

    def other_inputs(self) -> Mapping[str, Any]:
        if self.is_multiclass:
            return {"classes": self.classes}
        inputs = {"frequencies": self.extra_files()["corpus.json"]} if self.config.frequency_path else {}
        # The corpus's fingerprint leaves out what only the predictions and the splits show, such as ids and clusters.
        return inputs if self.config.is_from_first_release else {**inputs, "examples": self.corpus.details_fingerprint}

    def unused_keys(self) -> dict[str, str]:
        unused = {"positive_label": "it has no pretrained head. The data's is data.positive_label"}
        unused |= {"classes": "it has no pretrained head. The data's are data.label_names"}
        if self.config.study == "texts":
            unused |= dict.fromkeys(["rule", "frequency_path", "positive_class"], "the classes of texts are not merged")
        return super().unused_keys() | unused

    def stand_ins(self) -> list[str]:
        counts, sentences = self.data.summary.counts, super().stand_ins()
        if not self.config.is_probe and self.config.data.fraction < 1:
            sentences.append(f"Trained on {counts['train']:,} of {counts['available_train']:,} training examples.")
        return sentences

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        split = ".".join(filter(None, [self.corpus.headline, self.data.summary.condition]))  # input like its training's
        answers = [prediction.prediction for prediction in predictions.get(split, ())]
        if len(answers) > 1 and len(set(answers)) == 1 and answers[0] is not None:
            return [f"the model answers {self.classes[answers[0]]} for every {split} example."]
        return []


class ContextTask(IdiomTask, ModelTask):
    """A backbone with a new head of ours. `tuning.method` says how much of the backbone is trained.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=bart", f"backbone.name={tiny('bart')}", "conditions=[remove]")
    >>> list(task.data.evaluation)
    ['validation', 'test', 'test.remove']
    """

    module_class = PairClassifier

    @property
    def uses_own_tokenizer(self) -> bool:
        """Whether the input is framed by the tokenizer alone. If not, a decoder gets a prompt around a pair."""
        return self.is_multiclass or bool(self.saved and self.config.trained_classes)

    @property
    def output_names(self) -> Sequence[str]:
        """The classes of the head, in the order of its outputs."""
        if not self.saved:
            names, start = self.corpus.label_names, self.source.saved
            earlier = start.config.to_dict().get("trained_outputs", ()) if start and self.is_multiclass else ()
            return earlier if earlier and len(earlier) == len(names) and class_order(earlier, names) else names
        if self.is_multiclass and not self.config.trained_classes:
            raise InputError("This model was trained to say yes or no. Give it data=pairs or data=narratives.")
        return self.config.trained_outputs or ONE_LOGIT

    def has_classes_of(self, start: SavedModel) -> bool:
        earlier = start.config.to_dict()
        is_of_texts = self.is_multiclass or earlier.get("trained_classes")
        return not is_of_texts or list(self.output_names) == earlier.get("trained_outputs")

    @cached_property
    def order(self) -> list[int]:
        """The head's output for each of the data's classes, and then its other outputs."""
        wanted, names = super().classes, self.output_names
        if (order := class_order(names, wanted)) is None:
            if all(as_number(name) is not None for name in wanted):
                remedy = "Name your numbered labels, from the lowest: data.label_names=[…]."
            elif len(wanted) == 2 < len(names):
                remedy = "To merge its classes into yes and no, use data=pairs."
            else:
                remedy = "If it only calls them otherwise, give your names in its order: classes=[…]."
            raise InputError(
                f"The model's classes are {', '.join(names[:20])}, and the data's are {', '.join(wanted[:20])}. "
                + remedy
            )
        return order

    @property
    def classes(self) -> tuple[str, ...]:
        """A class that only the model has is a wrong answer like any other."""
        wanted = super().classes
        others = self.order[len(wanted) :] if self.is_multiclass else ()
        return (*wanted, *(self.output_names[index] for index in others))

    def settled_keys(self) -> dict[str, Any]:
        if self.saved or not self.is_multiclass:
            return {}
        return {
            "trained_classes": list(self.classes),
            "trained_outputs": list(self.output_names),
            "trained_fields": list(self.corpus.field_names),
        }

    def notes(self) -> list[str]:
        is_unnamed = self.is_multiclass and self.output_names[0].startswith("LABEL_")
        note = "The model's LABEL_0 is taken for the label 0, and so on. If it is not, name its classes: classes=[…]."
        return super().notes() + ([note] if is_unnamed else [])

    def check(self) -> None:
        fields = self.config.trained_fields if self.saved else None
        if fields and self.config.trained_classes and len(fields) != len(self.corpus.field_names):
            given = " and ".join(self.corpus.field_names)
            raise InputError(f"The model was trained on {' and '.join(fields)}, and this data has {given}.")
        if not self.is_multiclass:
            self.positive_class()
        super().check()

    def positive_class(self) -> int:
        """Which of the head's classes means yes."""
        if self.saved and self.config.trained_classes:
            return positive_class("the model", self.output_names, self.config.positive_label)
        return 1

    def tables(self, inputs: Sequence[IdiomPair]) -> Mapping[str, TokenTable]:
        kind = encoding.OwnEncoder if self.uses_own_tokenizer else encoding.PairEncoder
        encoder = kind(self.config.backbone.most_tokens, is_decoder(self.source.config))
        content = [asdict(encoder), [(example.kind, example.texts, example.spans) for example in inputs]]

        def encode(max_length: int, examples: Sequence[IdiomPair]) -> list[Encoded]:
            return replace(encoder, max_length=max_length)(self.source.tokenizer, examples)

        encode_all = partial(encoding.encode_all, encode, encoder.max_length, inputs)
        return {TEXT: self.table(content, encode_all, encoding.__file__)}

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys()
        if is_decoder(self.source.config):
            unused["tuning.dropout"] = "a decoder's head has no dropout"
        if self.saved and self.config.trained_classes and self.config.study != "texts":
            del unused["positive_label"]
        return unused

    def check_tokens(self) -> None:
        _ = self.data.encoded  # an idiom that does not fit is bad input, to be named before any training

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        """The backbone's model, the head, and which of the head's classes means yes."""
        return self.source.load(), self.new_head(), 1

    def new_head(self) -> nn.Module:
        width, dropout = self.source.config.hidden_size, self.config.tuning.dropout
        size = len(self.output_names)
        if is_decoder(self.source.config):
            return nn.Linear(width, size, bias=False)
        return nn.Sequential(
            nn.Dropout(dropout), nn.Linear(width, width), nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, size)
        )

    def build_module(self) -> PairClassifier:
        model, head, positive = self.load_parts()
        positive = self.positive_class() if self.config.trained_classes and not self.is_multiclass else positive
        return self.with_classes(self.module_class(self.wrap(model), self.config, head, positive))

    def with_classes(self, module: PairClassifier) -> PairClassifier:
        if self.is_multiclass:
            module.keep_classes_apart(self.order)
        return module

    def to_transformers(self, module: TaskModule) -> PreTrainedModel:
        """On a BART's last token, our head has the layers of transformers' own."""
        bart = merge_lora(module.backbone.model)
        layers = [layer for layer in module.get_submodule("head").modules() if isinstance(layer, nn.Linear)]
        if bart.config.model_type != "bart" or module.backbone.pooling != "last":
            return super().to_transformers(module)
        names = self.output_names if layers[-1].out_features > 1 else ["score"]
        whole = load_model(
            self.source.files,
            weights=False,
            auto_class=AutoModelForSequenceClassification,
            new_head=True,
            classes=names,
        )
        if whole.model.state_dict().keys() != bart.state_dict().keys():  # it has adapters of its own
            return super().to_transformers(module)
        whole.model.load_state_dict(bart.state_dict())
        whole.classification_head.dense, whole.classification_head.out_proj = layers
        return whole
