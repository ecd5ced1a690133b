"""A classifier made of a backbone and a new head of ours. The other classifiers build on it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Annotated, Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from imsl.config.schema import JobConfig
from imsl.config.types import ReadIf
from imsl.data.examples import Example, Output
from imsl.data.metrics import multiclass_metrics
from imsl.data.tables.labels import as_number
from imsl.data.tokens import Encoded, TokenTable
from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Batch
from imsl.models.classes import ONE_LOGIT, class_order, positive_class
from imsl.models.logits import class_logits
from imsl.models.pretrained import is_decoder, load_model
from imsl.models.saved import SavedModel
from imsl.models.tuning import merge_lora
from imsl.systems.asking import no_and_yes
from imsl.systems.encoding import texts
from imsl.systems.encoding.items import Inputs
from imsl.systems.model import ModelSystem
from imsl.training.module import SystemModule

__all__ = ["Classifier", "ClassifierConfig", "ClassifierModule"]


class ClassifierConfig(JobConfig):
    """The keys of a classifier."""

    positive_label: Annotated[
        str | None,
        ReadIf(
            lambda system: system.merges_classes and system.has_named_outputs,
            "no class of the model is picked for yes. The data's own is data.positive_label",
        ),
    ] = None


class ClassifierModule(SystemModule):
    """`head` turns a pooled state into a logit for each of its outputs.

    Args:
        backbone: The pretrained model.
        config: The job's.
        head: From [examples, hidden] to [examples, outputs].
        order: The head's output for each of the data's classes. Without it, the outputs are merged into no and yes.
        positive: The output that then means yes.
    """

    reads = "pooled"

    def __init__(
        self, backbone: Backbone, config: JobConfig, head: nn.Module, order: Sequence[int] | None, positive: int = 1
    ) -> None:
        super().__init__(backbone, config)
        self.head = head
        self.order = None if order is None else list(order)
        self.positive = positive
        if order is not None:
            self.measure_with(multiclass_metrics)
        self.train()  # transformers loads a model in evaluation mode

    def features(self, batch: Batch) -> Tensor:
        """The head's input, as [examples, hidden]."""
        return self.backbone.pooled(batch.text)[batch.sequence_index[:, 0]]

    def forward(self, batch: Batch) -> Tensor:
        features = self.features(batch)
        # In half precision, close logits would round into ties.
        with torch.autocast(features.device.type, enabled=False):
            logits = class_logits(self.head(features))
        return logits if self.order is None else logits[:, self.order]

    def batch_loss(self, batch: Batch) -> Tensor:
        logits = self(batch)
        if self.order is None:
            # The probability of no is that of all the other outputs together.
            others = torch.cat([logits[:, : self.positive], logits[:, self.positive + 1 :]], 1)
            logits = torch.stack([others.logsumexp(1), logits[:, self.positive]], 1)
        logits = batch.biased(logits)
        labels = batch.targets[:, 0].long()
        if batch.weights is None:
            return cross_entropy(logits, labels)
        return (cross_entropy(logits, labels, reduction="none") * batch.weights).mean()

    def score(self, batch: Batch) -> list[Output]:
        probabilities = self(batch).float().softmax(1).tolist()
        if self.order is None:
            return [{"scores": no_and_yes(row, self.positive, self.config.rule)} for row in probabilities]
        return [{"scores": tuple(row)} for row in probabilities]


class Classifier(ModelSystem):
    """A backbone with a new head on its pooled state. `tuning.method` says how much of the backbone is trained.

    On texts it scores each class. On pairs and narratives it says no or yes. A subclass may give another `new_head`.
    """

    config: ClassifierConfig
    shapes = ("classification",)
    module_class = ClassifierModule

    # The module

    def new_head(self, width: int, outputs: int) -> nn.Module:
        """The layers that turn a pooled state of that width into so many logits."""
        if is_decoder(self.source.config):
            return nn.Linear(width, outputs, bias=False)
        dropout = self.config.tuning.dropout
        return nn.Sequential(
            nn.Dropout(dropout), nn.Linear(width, width), nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, outputs)
        )

    def load_backbone(self) -> PreTrainedModel:
        return self.source.load()

    def build_module(self) -> ClassifierModule:
        model = self.load_backbone()
        head = self.new_head(self.source.config.hidden_size, len(self.output_names))
        return self.module_around(self.wrap(model), head)

    def module_around(self, backbone: Backbone, head: nn.Module) -> ClassifierModule:
        """The module of those parts, told what its outputs mean for the job's data."""
        if self.scores_each_class:
            return self.module_class(backbone, self.config, head, self.order)
        return self.module_class(backbone, self.config, head, None, self.positive_class())

    # The classes

    @property
    def _has_no_data(self) -> bool:
        """A model that is loaded to be used has only its config to say what it was trained on."""
        return self.saved is not None and not self.config.only_evaluates

    @property
    def scores_each_class(self) -> bool:
        """Whether each class gets a score of its own, as on texts. If not, the scores are those of no and yes."""
        return bool(self.config.trained_classes) if self._has_no_data else not self.corpus.form.is_yes_or_no

    @property
    def _data_classes(self) -> tuple[str, ...]:
        return tuple(self.config.trained_classes or ()) if self._has_no_data else self.corpus.label_names

    @property
    def classes(self) -> tuple[str, ...]:
        """The data's, and then any that only the model has. Each of those is a wrong answer like any other."""
        if not self.scores_each_class:
            return self._data_classes
        others = self.order[len(self._data_classes) :]
        return *self._data_classes, *(self.output_names[index] for index in others)

    @property
    def output_names(self) -> Sequence[str]:
        """The classes of the head, in the order of its outputs."""
        if self.saved:
            if self.scores_each_class and not self.config.trained_classes:
                raise InputError("This model was trained to say yes or no. Give it data=pairs or data=narratives.")
            return self.config.trained_outputs or ONE_LOGIT

        # The model of `init` keeps its order of the same classes, so that its head can be trained on.
        names = self.corpus.label_names
        start = self.source.saved
        earlier = start.config.trained_outputs if start and self.scores_each_class else None
        if earlier and len(earlier) == len(names) and class_order(earlier, names):
            return earlier
        return names

    @cached_property
    def order(self) -> list[int]:
        """The head's output for each of the data's classes, and then its other outputs."""
        wanted = self._data_classes
        names = self.output_names
        order = class_order(names, wanted)
        if order is not None:
            return order

        if all(as_number(name) is not None for name in wanted):
            remedy = "Name your numbered labels, from the lowest: data.label_names=[…]."
        elif len(wanted) == 2 < len(names):
            remedy = "To merge its classes into yes and no, use data=pairs."
        else:
            remedy = "If it only calls them otherwise, give your names in its order: classes=[…]."
        raise InputError(
            f"The model's classes are {', '.join(names[:20])}, and the data's are {', '.join(wanted[:20])}. {remedy}"
        )

    @property
    def has_named_outputs(self) -> bool:
        """Whether the head's outputs have names of their own, and are not simply no and yes."""
        return bool(self.saved and self.config.trained_classes)

    def positive_class(self) -> int:
        """Which of the head's outputs means yes."""
        if self.has_named_outputs:
            return positive_class("the model", self.output_names, self.config.positive_label)
        return 1

    def has_classes_of(self, start: SavedModel) -> bool:
        both_say_yes_or_no = not self.scores_each_class and not start.config.trained_classes
        return both_say_yes_or_no or list(self.output_names) == start.config.trained_outputs

    # The input

    @property
    def uses_own_tokenizer(self) -> bool:
        """Whether the input is framed by the tokenizer alone. If not, a decoder gets a prompt around a pair."""
        return self.scores_each_class or bool(self.saved and self.config.trained_classes)

    def inputs_of(self, example: Example) -> list[Any]:
        return [(example.texts, example.spans)]  # the spans decide where a long text is cut

    def tables(self, inputs: Inputs) -> Mapping[str, TokenTable]:
        encoder_class = texts.OwnEncoder if self.uses_own_tokenizer else texts.PairEncoder
        encoder = encoder_class(self.config.backbone.most_tokens, is_decoder(self.source.config))
        examples = list(inputs.values())

        def encode(max_length: int, chunk: Sequence[Example]) -> list[Encoded]:
            return replace(encoder, max_length=max_length)(self.source.tokenizer, chunk)

        content = [asdict(encoder), examples[0].field_names, list(inputs)]
        encode_all = partial(texts.encode_all, encode, encoder.max_length, examples)
        return {TEXT: self.cached_table(content, encode_all, texts.__file__)}

    # Checks and facts

    @property
    def merges_classes(self) -> bool:
        return self.config.study != "texts"

    @property
    def has_head_dropout(self) -> bool:  # type: ignore[override]
        return not is_decoder(self.source.config)

    def check(self) -> None:
        trained_fields = self.config.trained_fields or ()
        if self.saved and self.config.trained_classes and len(trained_fields) != len(self.corpus.field_names):
            given = " and ".join(self.corpus.field_names)
            raise InputError(f"The model was trained on {' and '.join(trained_fields)}, and this data has {given}.")
        if not self.scores_each_class:
            self.positive_class()
        super().check()

    def check_tokens(self) -> None:
        _ = self.datamodule.encoded  # a phrase that does not fit is bad input, to be named before any training

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        """Adds the names of the classes to the run's config, so that the model knows them when it is loaded."""
        keys = super().keys_to_store(typed)
        is_new_model = self.saved is None
        if is_new_model and self.scores_each_class:
            # The head's outputs may be in another order than the data's classes, so both orders are stored.
            keys["trained_classes"] = list(self.classes)
            keys["trained_outputs"] = list(self.output_names)
        return keys

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.scores_each_class and self.output_names[0].startswith("LABEL_"):
            notes.append(
                "The model's LABEL_0 is taken for the label 0, and so on. If it is not, name its classes: classes=[…]."
            )
        return notes

    def to_transformers(self, module: SystemModule) -> PreTrainedModel:
        """On a BART's last token, our head has the very layers of transformers' own."""
        bart = merge_lora(module.backbone.model)
        is_our_head = type(self).new_head is Classifier.new_head
        if bart.config.model_type != "bart" or module.backbone.pooling != "last" or not is_our_head:
            return super().to_transformers(module)

        dense, output = (layer for layer in module.get_submodule("head").modules() if isinstance(layer, nn.Linear))
        whole = load_model(
            self.source.files,
            weights=False,
            auto_class=AutoModelForSequenceClassification,
            new_head=True,
            classes=self.output_names if output.out_features > 1 else ["score"],
        )
        if whole.model.state_dict().keys() != bart.state_dict().keys():  # it has adapters of its own
            return super().to_transformers(module)
        whole.model.load_state_dict(bart.state_dict())
        whole.classification_head.dense = dense
        whole.classification_head.out_proj = output
        return whole
