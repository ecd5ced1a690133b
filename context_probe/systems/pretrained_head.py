"""A classifier that comes with its own head, such as an MNLI model: to probe as it is, or to tune further."""

from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from context_probe.module import PairClassifier
from context_probe.task import ContextTask
from imsl.core.batch import Batch
from imsl.core.errors import InputError
from imsl.core.execution import padded_inputs

POSITIVE_NAMES = ("entailment", "entailed", "entails", "acceptable", "correct", "yes", "true")


class WholeModelClassifier(PairClassifier):
    """For heads that are not a function of one pooled state: the model's own forward pass gives the logits."""

    reads = "logits"

    def features(self, batch: Batch) -> Tensor:
        model = self.backbone.model
        return model(**padded_inputs(model, batch.text)).logits[batch.slots[:, 0]].float()


class PretrainedHeadTask(ContextTask):
    @property
    def is_bart(self) -> bool:
        return self.backbone_config.model_type == "bart"

    @property
    def module_class(self) -> type[PairClassifier]:  # type: ignore[override]
        return PairClassifier if self.is_bart else WholeModelClassifier

    def execution(self, packed_is_slow: bool) -> str:
        if not self.is_bart and self.config["execution"] == "packed":
            raise InputError("execution=packed serves only BART among ready-made classifiers. Use execution=auto.")
        execution = super().execution(packed_is_slow)
        return execution if self.is_bart else "padded"

    def positive_class(self) -> int:
        """By name, since MNLI models differ in the order of their classes."""
        classes = {str(name).casefold(): int(index) for index, name in self.backbone_config.id2label.items()}
        given = self.config["positive_label"]
        found = [
            classes[name] for name in (POSITIVE_NAMES if given is None else [str(given).casefold()]) if name in classes
        ]
        if len(found) != 1 or len(classes) < 2:
            raise InputError(
                f"Which class of {self.config['backbone']['name']} means entailed or acceptable? "
                f"Set positive_label to one of: {', '.join(self.backbone_config.id2label.values())}."
            )
        return found[0]

    def check(self) -> None:
        architectures = self.backbone_config.architectures or []
        if not self.saved and not any(name.endswith("ForSequenceClassification") for name in architectures):
            raise InputError(
                f"{self.config['backbone']['name']} has no trained classification head. "
                "Train one with `imsl train system=bart backbone.name=…`, and use that run."
            )
        self.positive_class()
        super().check()

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        model = self.load_model(auto_class=AutoModelForSequenceClassification)
        if self.is_bart:
            return model.model, model.classification_head.float(), self.positive_class()
        return model, nn.Identity(), self.positive_class()

    def tune(self, model: PreTrainedModel) -> set[Tensor]:
        """A head that lies inside the model is trained too. Configs from before `tuning.layers` left it frozen."""
        untouched = super().tune(model)
        head = set(model.parameters()) - set(model.base_model.parameters())
        if self.tuning.method in {"head", "top"} and "layers" in self.config["tuning"]:
            for weight in head:
                weight.requires_grad_(True).data = weight.data.float()
            return untouched - head
        return untouched
