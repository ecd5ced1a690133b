"""A ranker that is one of transformers' own models: one for multiple choice, or a classifier of each candidate."""

from functools import cached_property
from typing import Any

from torch import Tensor, nn
from transformers import AutoModelForMultipleChoice, AutoModelForSequenceClassification
from transformers.models.auto.modeling_auto import MODEL_FOR_MULTIPLE_CHOICE_MAPPING_NAMES

from imsl.abductive.config import StoryConfig
from imsl.abductive.encoding import PairEncoder, TripleEncoder
from imsl.abductive.module import RankingModule
from imsl.abductive.task import EncodingTask
from imsl.config.schema import JobConfig
from imsl.config.types import Component
from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch
from imsl.models.classes import class_names, head_kind, positive_class, require_one_label
from imsl.models.logits import log_odds
from imsl.training.module import Output
from imsl.training.own_head import OwnHeadTask

INPUTS = {
    "story": "Give `score` the first observation, and then a hypothesis and the second observation joined by a space.",
    "question": "Give `score` the context, and then a candidate. Any question goes before the candidate.",
}
BLANKS = (
    " Put the candidate into any blank. A question with a blank is then the whole second text, and a sentence that "
    "stands alone is divided before the candidate."
)


class MultipleChoiceConfig(StoryConfig):
    loss: Component
    positive_label: str | None = None


class OwnHeadScorer(RankingModule):
    """A candidate's score is the model's one logit, or else the log-odds of its class `positive`."""

    reads = "logits"

    def __init__(self, backbone: Backbone, config: JobConfig, loss: nn.Module, positive: int | None) -> None:
        super().__init__(backbone, config)
        self.loss, self.positive = loss, positive
        self.train()

    def forward(self, batch: Batch) -> Tensor:
        logits = self.backbone.logits(batch.text)
        return (logits[:, 0] if self.positive is None else log_odds(logits, self.positive))[batch.sequence_index]

    def score(self, batch: Batch) -> list[Output]:
        rows = [tuple(row[: len(item.rows)]) for item, row in zip(batch.items, self(batch).tolist(), strict=True)]
        return [{"scores": scores, "swapped_scores": scores} for scores in rows]  # each is scored by itself


class MultipleChoiceTask(EncodingTask, OwnHeadTask):
    """Keeps the model's head if it can score a candidate, and else gives it transformers' head for multiple choice.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> type(task_of(*quick, "system=multiple_choice").create_module().backbone.model).__name__
    'BertForMultipleChoice'
    """

    config: MultipleChoiceConfig

    @cached_property
    def kind(self) -> str:
        """That of the head which the job uses. A family without one for multiple choice gets a single logit."""
        config = self.source.config
        if not self.has_new_head:
            return str(head_kind(config))
        return "multiple_choice" if config.model_type in MODEL_FOR_MULTIPLE_CHOICE_MAPPING_NAMES else "classifier"

    @property
    def has_new_head(self) -> bool:
        return head_kind(self.source.config) not in ("multiple_choice", "classifier")

    @property
    def can_pack(self) -> bool:
        return self.kind == "classifier" and super().can_pack

    @property
    def has_classes(self) -> bool:
        return head_kind(self.source.config) == "classifier" and self.source.config.num_labels > 1

    @property
    def positive(self) -> int | None:
        names = class_names(self.source.config)
        return positive_class(self.source.name, names, self.config.positive_label) if self.has_classes else None

    @property
    def encoder(self) -> TripleEncoder:
        return PairEncoder(self.config.backbone.most_tokens, "longest", False, self.config.stories.encoding)

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys() | dict.fromkeys(["nli", "stories.truncate"], "the head is the model's")
        return unused | ({} if self.has_classes else {"positive_label": "the model has no classes"})

    def check(self) -> None:
        if self.has_new_head and self.config.is_probe:
            raise InputError(
                f"{self.source.name} has no trained head that scores a candidate. "
                "Train one with `imsl train system=multiple_choice backbone.name=…`, and use that run."
            )
        require_one_label(self.source.name, self.source.config)
        self.config.loss.create()
        _ = self.positive
        super().check()

    def usage(self) -> dict[str, Any]:
        inputs = INPUTS[self.config.stories.encoding] + (BLANKS if self.config.fills_blanks else "")
        return {"ranks": True, "positive": self.positive, "inputs": inputs}

    def build_module(self) -> OwnHeadScorer:
        if self.kind == "multiple_choice":
            model = self.load_whole(AutoModelForMultipleChoice)
        else:
            model = self.load_whole(AutoModelForSequenceClassification, ["score"] if self.has_new_head else None)
        return OwnHeadScorer(self.wrap_whole(model), self.config, self.config.loss.create(), self.positive)
