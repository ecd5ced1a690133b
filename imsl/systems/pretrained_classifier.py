"""A classifier of transformers with its own head, such as an NLI model: to probe as it is, or to fine-tune."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from imsl.config.types import Flag, ReadIf
from imsl.errors import InputError
from imsl.models.batch import Batch
from imsl.models.classes import ONE_LOGIT, class_names, class_order, head_kind, positive_class, require_one_label
from imsl.models.saved import SavedModel
from imsl.models.tuning import head_weights, merge_lora
from imsl.systems import whole_model
from imsl.systems.classifier import Classifier, ClassifierConfig, ClassifierModule
from imsl.training.module import SystemModule


class PretrainedClassifierConfig(ClassifierConfig):
    """conf/system/classifier.yaml says what each key means."""

    classes: Annotated[
        Annotated[list[str], Field(min_length=2)] | None,
        ReadIf(lambda system: system.has_named_outputs, "the model has no classes of its own"),
        ReadIf(lambda system: not system.merges_classes, "on this data, only positive_label needs a name"),
    ] = None
    own_tokenizer: Annotated[
        Flag,
        ReadIf(lambda system: not system.has_head_apart, "a BART's input is the same in either way"),
    ] = False
    # Whether the model's own head is trained while the backbone is frozen, in whole or in part.
    trains_own_head: Annotated[
        Flag,
        ReadIf(lambda system: system.could_freeze_head, "the head is trained with the rest"),
    ] = True


class WholeModelModule(ClassifierModule):
    """The head lies inside the backbone's model, so the features are the logits already."""

    reads = "logits"

    def features(self, batch: Batch) -> Tensor:
        return self.backbone.logits(batch.text)[batch.sequence_index[:, 0]]


class PretrainedClassifier(Classifier):
    """A sequence classifier that keeps its head. On pairs and narratives, one of its classes means yes."""

    config: PretrainedClassifierConfig
    has_head_dropout = False

    @property
    def has_new_head(self) -> bool:
        """Whether the pretrained model lacks the head that this job needs."""
        return False

    @property
    def has_head_apart(self) -> bool:
        """A BART's head is taken off its model, so that it can have the context paper's pooling and rates."""
        return self.source.config.model_type == "bart"

    def build_module(self) -> ClassifierModule:
        is_named = self.has_new_head or self.source.config.num_labels > 1
        names = self.output_names if is_named else None
        model = whole_model.load(self.source, AutoModelForSequenceClassification, self.has_new_head, names)
        if self.has_head_apart:
            return self.module_around(self.wrap(model.model), model.classification_head.float())
        backbone = whole_model.wrap(self, model, self.has_new_head, self.trained_head(model))
        return self.module_around(backbone, nn.Identity())

    @property
    def module_class(self) -> type[ClassifierModule]:  # type: ignore[override]
        return ClassifierModule if self.has_head_apart else WholeModelModule

    @property
    def could_freeze_head(self) -> bool:
        """Under LoRA the head is adapted like any other layer, and under `full` everything is trained."""
        return self.config.tuning.method in ("head", "top") and not self.has_head_apart

    def trained_head(self, model: PreTrainedModel) -> set[Tensor]:
        """The weights that are trained whatever `tuning` says."""
        if self.could_freeze_head and self.config.trains_own_head:
            return set(model.parameters()) - set(model.base_model.parameters())
        return set()

    def execution(self, packed_is_slow: bool) -> str:
        return whole_model.execution(self, is_classifier=True, packed_is_slow=packed_is_slow)

    @property
    def uses_own_tokenizer(self) -> bool:
        if super().uses_own_tokenizer:
            return True
        is_ready_made = self.config.only_evaluates and not self.saved
        return not self.has_head_apart and (self.config.own_tokenizer or is_ready_made)

    @property
    def output_names(self) -> Sequence[str]:
        own = class_names(self.source.config)
        given = self.config.classes
        if given and len(given) != len(own):
            raise InputError(f"classes has {len(given)} names, and the model has {len(own)}: {', '.join(own[:20])}.")
        return given or own

    @property
    def has_named_outputs(self) -> bool:
        return head_kind(self.source.config) == "classifier" or self.source.saved is not None

    def positive_class(self) -> int:
        return positive_class(self.source.name, self.output_names, self.config.positive_label)

    @property
    def pools(self) -> bool:  # type: ignore[override]
        return self.has_head_apart

    @property
    def trains_new_weights(self) -> bool:
        return self.has_new_head or self.has_head_apart

    @property
    def trains_pretrained_weights(self) -> bool:
        # A head that is kept inside its model is among them.
        return not self.trains_new_weights or super().trains_pretrained_weights

    def check(self) -> None:
        if not (self.has_named_outputs or self.has_new_head):
            raise InputError(
                f"{self.source.name} has no trained classification head. "
                "Train one with `imsl train system=classifier backbone.name=…`, and use that run."
            )
        if not self.has_new_head:
            require_one_label(self.source.name, self.source.config)
        super().check()

    def to_transformers(self, module: SystemModule) -> PreTrainedModel:
        if self.has_head_apart:
            return super().to_transformers(module)
        if not self.uses_own_tokenizer:
            raise InputError("This model was trained on input that its tokenizer alone does not give. Train it again.")
        return merge_lora(module.backbone.model)


class SequenceClassifier(PretrainedClassifier):
    """Any model as transformers' sequence classifier. Its head is kept if it has the data's classes, and else new."""

    has_head_apart = False
    could_freeze_head = False

    @cached_property
    def has_new_head(self) -> bool:
        if self.saved:
            return False
        if head_kind(self.source.config) != "classifier":
            return True
        own_names = super().output_names
        if self.scores_each_class:
            wanted = self.corpus.label_names
            return len(own_names) != len(wanted) or class_order(own_names, wanted) is None
        return self.config.positive_label is None and not _has_a_yes(own_names)

    @property
    def output_names(self) -> Sequence[str]:
        if not self.has_new_head:
            return super().output_names
        names = self.corpus.label_names
        return names if self.scores_each_class or _has_a_yes(names) else ONE_LOGIT

    @property
    def has_named_outputs(self) -> bool:
        return head_kind(self.source.config) == "classifier"

    def trained_head(self, model: PreTrainedModel) -> set[Tensor]:
        return head_weights(model)

    def has_classes_of(self, start: SavedModel) -> bool:
        return not self.has_new_head

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.has_new_head and self.has_named_outputs:
            own = ", ".join(class_names(self.source.config)[:20])
            notes.append(f"The model's own classes ({own}) are not the data's, so its head is trained anew.")
        return notes


def _has_a_yes(names: Sequence[str]) -> bool:
    """Whether the name of one of these classes says that it means yes."""
    try:
        positive_class("the model", names, given=None)
    except InputError:
        return False
    return True
