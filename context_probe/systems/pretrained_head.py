"""A classifier that comes with its own head, such as an MNLI model: to probe as it is, or to tune further."""

from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from context_probe.module import PairClassifier
from context_probe.task import ContextTask
from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch
from imsl.models.padded import padded_inputs
from imsl.models.tuning import apply_tuning

POSITIVE_NAMES = ("entailment", "entailed", "entails", "acceptable", "correct", "yes", "true")


class WholeModelClassifier(PairClassifier):
    """For heads that are not a function of one pooled state: the model's own forward pass gives the logits."""

    reads = "logits"

    def features(self, batch: Batch) -> Tensor:
        model = self.backbone.model
        return model(**padded_inputs(model, batch.text)).logits[batch.sequence_index[:, 0]].float()


class PretrainedHeadTask(ContextTask):
    """A sequence classifier with its own head, in which one class means yes.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=bart_mnli", f"backbone.name={tiny('bart-mnli')}")
    >>> task.source.config.id2label[task.positive_class()]
    'entailment'
    """

    @property
    def is_bart(self) -> bool:
        return self.source.config.model_type == "bart"

    @property
    def module_class(self) -> type[PairClassifier]:  # type: ignore[override]
        return PairClassifier if self.is_bart else WholeModelClassifier

    def execution(self, packed_is_slow: bool) -> str:
        if not self.is_bart and self.config.execution == "packed":
            raise InputError("execution=packed serves only BART among ready-made classifiers. Use execution=auto.")
        execution = super().execution(packed_is_slow)
        return execution if self.is_bart else "padded"

    @property
    def learning_rates(self) -> set[str]:
        return super().learning_rates if self.is_bart else {"lr"}  # other heads lie inside the pretrained model

    def unused_keys(self) -> dict[str, str]:
        own = ["tuning.dropout", *([] if self.is_bart else ["backbone.pooling"])]
        unused = super().unused_keys() | dict.fromkeys(own, "the model's own head is kept")
        return {key: reason for key, reason in unused.items() if key != "positive_label"}

    def positive_class(self) -> int:
        """By name, since MNLI models differ in the order of their classes."""
        classes = {str(name).casefold(): int(index) for index, name in self.source.config.id2label.items()}
        given = self.config.positive_label
        found = [classes[name] for name in (POSITIVE_NAMES if given is None else [given.casefold()]) if name in classes]
        if len(found) != 1 or len(classes) < 2:
            raise InputError(
                f"Which class of {self.source.name} means entailed or acceptable? "
                f"Set positive_label to one of: {', '.join(self.source.config.id2label.values())}."
            )
        return found[0]

    def check(self) -> None:
        architectures = self.source.config.architectures or []
        if not self.source.saved and not any(name.endswith("ForSequenceClassification") for name in architectures):
            raise InputError(
                f"{self.source.name} has no trained classification head. "
                "Train one with `imsl train system=bart backbone.name=…`, and use that run."
            )
        self.positive_class()
        super().check()

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        model = self.source.load(auto_class=AutoModelForSequenceClassification)
        if self.is_bart:
            return model.model, model.classification_head.float(), self.positive_class()
        return model, nn.Identity(), self.positive_class()

    def wrap(self, model: PreTrainedModel, tune: bool = True) -> Backbone:
        """A head that lies inside the model is trained too. Configs from before `tuning.layers` left it frozen."""
        tuning = self.config.tuning
        apply_tuning(model, tuning)
        if tuning.method in {"head", "top"} and "layers" in tuning.model_fields_set:
            for weight in set(model.parameters()) - set(model.base_model.parameters()):
                weight.requires_grad_(True).data = weight.data.float()
        return super().wrap(model, tune=False)
