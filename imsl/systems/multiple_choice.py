"""A ranker that is one of transformers' own models: one for multiple choice, or a classifier of each candidate."""

from typing import Annotated

from torch import Tensor, nn
from transformers import AutoModelForMultipleChoice, AutoModelForSequenceClassification, PreTrainedModel
from transformers.models.auto.modeling_auto import MODEL_FOR_MULTIPLE_CHOICE_MAPPING_NAMES

from imsl.config.schema import JobConfig
from imsl.config.types import ReadIf
from imsl.data.examples import Output
from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch
from imsl.models.classes import class_names, head_kind, positive_class, require_one_label
from imsl.models.logits import log_odds
from imsl.models.tuning import head_weights, merge_lora
from imsl.systems import whole_model
from imsl.systems.encoding.candidates import CandidateEncoder, TripleEncoder
from imsl.systems.model import Usage
from imsl.systems.ranker import Ranker, RankerConfig, RankingModule
from imsl.training.module import SystemModule

# For the card of an exported model, by `stories.encoding`.
INPUTS = {
    "story": "Give `score` the first observation, and then a hypothesis and the second observation joined by a space.",
    "question": "Give `score` the context, and then a candidate. Any question goes before the candidate.",
}
BLANKS = (
    " Put the candidate into any blank. A question with a blank is then the whole second text, and a sentence that "
    "stands alone is divided before the candidate."
)


class MultipleChoiceConfig(RankerConfig):
    """conf/system/multiple_choice.yaml says what each key means."""

    positive_label: Annotated[str | None, ReadIf(lambda system: system.has_classes, "the model has no classes")] = None


class OwnHeadScorer(RankingModule):
    """A candidate's score is the model's one logit, or else the log-odds of its class `positive`."""

    reads = "logits"

    def __init__(self, backbone: Backbone, config: JobConfig, loss: nn.Module, positive: int | None) -> None:
        super().__init__(backbone, config)
        self.loss = loss
        self.positive = positive
        self.train()  # transformers loads a model in evaluation mode

    def forward(self, batch: Batch) -> Tensor:
        logits = self.backbone.logits(batch.text)
        scores = logits[:, 0] if self.positive is None else log_odds(logits, self.positive)
        return scores[batch.sequence_index]

    def score(self, batch: Batch) -> list[Output]:
        outputs = []
        for item, padded in zip(batch.items, self(batch).tolist(), strict=True):
            scores = tuple(padded[: len(item.rows)])
            # Each candidate is scored by itself, so their order changes nothing.
            outputs.append({"scores": scores, "swapped_scores": scores})
        return outputs


class MultipleChoice(Ranker):
    """Keeps the model's head if it can score a candidate, and else gives it transformers' head for multiple choice."""

    config: MultipleChoiceConfig
    pools = False

    @property
    def has_new_head(self) -> bool:
        return head_kind(self.source.config) not in ("multiple_choice", "classifier")

    @property
    def is_classifier(self) -> bool:
        """Whether the head is a sequence classifier. A family without a head for multiple choice gets one logit."""
        if self.has_new_head:
            return self.source.config.model_type not in MODEL_FOR_MULTIPLE_CHOICE_MAPPING_NAMES
        return head_kind(self.source.config) == "classifier"

    @property
    def has_classes(self) -> bool:
        return head_kind(self.source.config) == "classifier" and self.source.config.num_labels > 1

    @property
    def positive(self) -> int | None:
        """The index of the model's class that means yes, if it has classes."""
        if not self.has_classes:
            return None
        return positive_class(self.source.name, class_names(self.source.config), self.config.positive_label)

    @property
    def encoder(self) -> TripleEncoder:
        return CandidateEncoder(self.config.backbone.most_tokens, "longest", False, self.config.stories.encoding)

    def build_module(self) -> OwnHeadScorer:
        if self.is_classifier:
            outputs = ["score"] if self.has_new_head else None
            model = whole_model.load(self.source, AutoModelForSequenceClassification, self.has_new_head, outputs)
        else:
            model = whole_model.load(self.source, AutoModelForMultipleChoice, self.has_new_head)
        backbone = whole_model.wrap(self, model, self.has_new_head, head_weights(model))
        return OwnHeadScorer(backbone, self.config, self.build_loss(), self.positive)

    def execution(self, packed_is_slow: bool) -> str:
        return whole_model.execution(self, self.is_classifier, packed_is_slow)

    @property
    def trains_pretrained_weights(self) -> bool:
        return not self.has_new_head or super().trains_pretrained_weights

    @property
    def trains_new_weights(self) -> bool:
        return self.has_new_head

    def check(self) -> None:
        if self.has_new_head and self.config.only_evaluates:
            raise InputError(
                f"{self.source.name} has no trained head that scores a candidate. "
                "Train one with `imsl train system=multiple_choice backbone.name=…`, and use that run."
            )
        require_one_label(self.source.name, self.source.config)
        _ = self.positive
        super().check()

    def to_transformers(self, module: SystemModule) -> PreTrainedModel:
        return merge_lora(module.backbone.model)

    def usage(self) -> Usage:
        inputs = INPUTS[self.config.stories.encoding] + (BLANKS if self.config.fills_blanks else "")
        return Usage(ranks=True, positive=self.positive, inputs=inputs)
