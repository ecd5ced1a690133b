"""A classifier of transformers with its own head, such as an NLI model: to probe as it is, or to fine-tune."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from context_probe.module import PairClassifier
from context_probe.task import ContextTask
from imsl.errors import InputError
from imsl.models.batch import Batch
from imsl.models.classes import ONE_LOGIT, class_names, class_order, head_kind, positive_class, require_one_label
from imsl.models.saved import SavedModel
from imsl.models.tuning import head_weights
from imsl.training.module import TaskModule
from imsl.training.own_head import OwnHeadTask


class WholeModelClassifier(PairClassifier):
    """The head lies inside the backbone's model."""

    reads = "logits"

    def features(self, batch: Batch) -> Tensor:
        return self.backbone.logits(batch.text)[batch.sequence_index[:, 0]]


class PretrainedHeadTask(ContextTask, OwnHeadTask):
    """A sequence classifier with its own head. On pairs and narratives, one of its classes means yes.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=bart_mnli", f"backbone.name={tiny('bart-mnli')}")
    >>> task.source.config.id2label[task.positive_class()]
    'entailment'
    """

    @property
    def has_head_apart(self) -> bool:
        """A BART's is, so that it can have the paper's other pooling, rate and injected weights."""
        return self.source.config.model_type == "bart"

    @property
    def uses_own_tokenizer(self) -> bool:
        is_ready_made = self.config.is_probe and not self.saved
        return super().uses_own_tokenizer or (not self.has_head_apart and (self.config.own_tokenizer or is_ready_made))

    @property
    def output_names(self) -> Sequence[str]:
        own, given = class_names(self.source.config), self.config.classes
        if given and len(given) != len(own):
            raise InputError(f"classes has {len(given)} names, and the model has {len(own)}: {', '.join(own[:20])}.")
        return given or own

    @property
    def learning_rates(self) -> set[str]:
        if not self.has_head_apart:
            return super().learning_rates
        return {"head_lr"} if self.config.tuning.method == "head" else {"lr", "head_lr"}

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys()
        unused.pop("classes" if self.config.study == "texts" else "positive_label", None)
        if self.config.study == "texts":
            unused["positive_label"] = "the classes of texts are not merged"
        else:
            unused["classes"] = "on this data, only positive_label needs a name"
        if self.has_head_apart:
            unused["own_tokenizer"] = "a BART's input is the same in either way"
            del unused["backbone.pooling"]
        return unused

    def positive_class(self) -> int:
        return positive_class(self.source.name, self.output_names, self.config.positive_label)

    def check(self) -> None:
        if not (self.source.saved or self.has_new_head or head_kind(self.source.config) == "classifier"):
            raise InputError(
                f"{self.source.name} has no trained classification head. "
                "Train one with `imsl train system=classifier backbone.name=…`, and use that run."
            )
        if not self.has_new_head:
            require_one_label(self.source.name, self.source.config)
        super().check()

    def trained_head(self, model: PreTrainedModel) -> set[Tensor]:
        """Configs from before `tuning.layers` left the head frozen, and LoRA adapts it."""
        is_trained = self.config.tuning.method in {"head", "top"} and "layers" in self.config.tuning.model_fields_set
        return set(model.parameters()) - set(model.base_model.parameters()) if is_trained else set()

    def build_module(self) -> PairClassifier:
        positive = 1 if self.is_multiclass else self.positive_class()
        is_named = self.has_new_head or self.source.config.num_labels > 1
        model = self.load_whole(AutoModelForSequenceClassification, self.output_names if is_named else None)
        if self.has_head_apart:
            module = PairClassifier(self.wrap(model.model), self.config, model.classification_head.float(), positive)
        else:
            module = WholeModelClassifier(self.wrap_whole(model), self.config, nn.Identity(), positive)
        return self.with_classes(module)

    def to_transformers(self, module: TaskModule) -> PreTrainedModel:
        if self.has_head_apart:
            return super().to_transformers(module)
        if not self.uses_own_tokenizer:
            raise InputError("This model was trained on input that its tokenizer alone does not give. Train it again.")
        return OwnHeadTask.to_transformers(self, module)


class ClassifierTask(PretrainedHeadTask):
    """Any model as transformers' sequence classifier. Its head is kept if it has the data's classes, and else is new.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task_of(*quick, "system=classifier").create_module().backbone.model.config.id2label
    {0: 'non_entailment', 1: 'entailment'}
    """

    has_head_apart = False

    @cached_property
    def has_new_head(self) -> bool:
        if self.saved or head_kind(self.source.config) != "classifier":
            return not self.saved
        names = super().output_names
        if self.is_multiclass:
            return class_order(names, self.corpus.label_names) is None or len(names) != len(self.corpus.label_names)
        return self.config.positive_label is None and not _has_a_yes(names)

    @property
    def output_names(self) -> Sequence[str]:
        if not self.has_new_head:
            return super().output_names
        return self.corpus.label_names if self.is_multiclass or _has_a_yes(self.corpus.label_names) else ONE_LOGIT

    def unused_keys(self) -> dict[str, str]:
        keys = () if head_kind(self.source.config) == "classifier" else ("classes", "positive_label")
        return super().unused_keys() | dict.fromkeys(keys, "the model has no classes of its own")

    def notes(self) -> list[str]:
        if not self.has_new_head or head_kind(self.source.config) != "classifier":
            return super().notes()
        own = ", ".join(class_names(self.source.config)[:20])
        return [*super().notes(), f"The model's own classes ({own}) are not the data's, so its head is trained anew."]

    def has_classes_of(self, start: SavedModel) -> bool:
        return not self.has_new_head

    def trained_head(self, model: PreTrainedModel) -> set[Tensor]:
        return head_weights(model)


def _has_a_yes(names: Sequence[str]) -> bool:
    with suppress(InputError):
        return positive_class("", names, None) >= 0
    return False
