"""A ranker made of a backbone, a head across the candidates and a loss: IMSL and most of its rivals."""

from typing import Annotated, Any, Literal

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from imsl.config.schema import JobConfig
from imsl.config.types import Amount, Component, Mark, ReadIf, Section
from imsl.data.examples import Output
from imsl.errors import InputError
from imsl.models import nli
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch
from imsl.models.heads.order import reverse
from imsl.models.nli import EntailmentScore
from imsl.models.pretrained import is_decoder
from imsl.systems.encoding.candidates import CandidateEncoder, NliEncoder, TripleEncoder
from imsl.systems.ranker import Ranker, RankerConfig, RankerStories, RankingModule

__all__ = ["HeadRanker", "HeadRankerConfig", "HypothesisScorer"]

NEEDS_NLI = ReadIf(lambda system: system.starts_from_nli, "the job does not start from an NLI head")
NEEDS_THREE_TEXTS = ReadIf(
    lambda system: system.config.stories.encoding == "story", "the input is the tokenizer's own pair"
)


class HeadRankerStories(RankerStories):
    truncate: Annotated[Literal["longest", "hypothesis"], NEEDS_THREE_TEXTS] = "longest"


class NliConfig(Section):
    enabled: Literal["auto", True, False] = False
    hypothesis: Annotated[Literal["hypothesis", "obs2"], NEEDS_THREE_TEXTS, NEEDS_NLI] = "obs2"
    weight: Annotated[Amount, NEEDS_NLI] = 0.25


class HeadRankerConfig(RankerConfig):
    """conf/system/imsl.yaml says what each key means."""

    stories: Annotated[HeadRankerStories, Mark.OF_MODEL] = HeadRankerStories()
    head: Component
    nli: NliConfig = NliConfig()


class HypothesisScorer(RankingModule):
    """Pools each candidate's states into a vector, and has `head` score all of an example's vectors together.

    With `entailment`, the backbone's own NLI head scores each candidate first, and `head` adds to that score.
    """

    def __init__(
        self,
        backbone: Backbone,
        config: JobConfig,
        head: nn.Module,
        loss: nn.Module,
        entailment: EntailmentScore | None = None,
    ) -> None:
        super().__init__(backbone, config)
        self.head = head
        self.loss = loss
        self.entailment = entailment

    def forward(self, batch: Batch) -> Tensor:
        vectors, nli_scores = self.encode(batch)
        return nli_scores + self.scores(vectors, batch.mask)

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        """The head's input, as [examples, candidates, hidden], and the NLI head's scores, or 0 without one."""
        states = self.backbone(batch.text)
        pooled = self.backbone.pool(self.refine(states, batch), batch.text)
        vectors = pooled[batch.sequence_index]
        if self.entailment is None:
            return vectors, 0.0
        with torch.autocast(states.device.type, enabled=False):
            nli_scores = self.entailment(self.backbone.pool(states, batch.text, self.entailment.pooling))
        return vectors, nli_scores[batch.sequence_index]

    def refine(self, states: Tensor, batch: Batch) -> Tensor:
        """The token states that are pooled for the head. A subclass may work on them first."""
        return states

    def scores(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # In half precision, close scores would round into ties.
        with torch.autocast(vectors.device.type, enabled=False):
            return self.head(vectors, mask)

    def score(self, batch: Batch) -> list[Output]:
        """Also with the candidates in reverse, which shows whether the answer depends on their order."""
        vectors, nli_scores = self.encode(batch)
        mask = batch.mask
        in_order = nli_scores + self.scores(vectors, mask)
        in_reverse = nli_scores + reverse(self.scores(reverse(vectors, mask), mask), mask)

        outputs = []
        for item, scores, swapped in zip(batch.items, in_order.tolist(), in_reverse.tolist(), strict=True):
            count = len(item.rows)  # the rest is padding
            outputs.append({"scores": tuple(scores[:count]), "swapped_scores": tuple(swapped[:count])})
        return outputs

    def pretrained_parameters(self) -> set[Tensor]:
        of_nli_head = self.entailment.parameters() if self.entailment else ()
        return {*self.backbone.parameters(), *of_nli_head}


class HeadRanker(Ranker):
    """The config groups `head` and `loss` choose its parts. With the BiLSTM and the joint focal loss, it is IMSL."""

    config: HeadRankerConfig
    module_class = HypothesisScorer

    @property
    def starts_from_nli(self) -> bool:
        has_nli_head = nli.nli_classes(self.source.config) is not None
        if self.config.nli.enabled is True and not has_nli_head:
            raise InputError(
                f"nli.enabled=true needs a classifier with classes named entailment and contradiction, of a kind "
                f"among {', '.join(nli.HEADS)}. {self.source.name} is none. Use nli.enabled=auto."
            )
        return bool(self.config.nli.enabled) and has_nli_head

    @property
    def encoder(self) -> TripleEncoder:
        """How an example and one of its candidates become tokens."""
        length = self.config.backbone.most_tokens
        settings = self.config.stories
        decoder = is_decoder(self.source.config)
        # A user's choices are read as context, question, candidate. A story's candidate stands between its two texts.
        if settings.encoding == "question":
            return CandidateEncoder(length, truncate="longest", decoder=decoder, encoding="question")
        if self.starts_from_nli:
            return NliEncoder(length, settings.truncate, decoder=False, hypothesis=self.config.nli.hypothesis)
        return TripleEncoder(length, settings.truncate, decoder)

    def build_head(self) -> nn.Module:
        return self.config.head.create(hidden_size=self.source.config.hidden_size)

    def build_module(self) -> HypothesisScorer:
        entailment = None
        if self.starts_from_nli:
            classifier = self.source.load(auto_class=AutoModelForSequenceClassification)
            entailment = EntailmentScore(classifier, self.config.nli.weight)
            backbone = self.wrap(classifier.base_model)
            entailment.requires_grad_(True)  # tuning has frozen BERT's pooler, which is part of this head
        else:
            backbone = self.wrap(self.source.load())
        return self.module_class(backbone, self.config, self.build_head(), self.build_loss(), entailment)

    @property
    def trains_pretrained_weights(self) -> bool:
        return self.starts_from_nli or super().trains_pretrained_weights

    def check(self) -> None:
        super().check()
        _ = self.starts_from_nli
        with torch.device("meta"):  # so that the head checks its arguments without taking memory
            self.build_head()

    def resolved_keys(self) -> dict[str, Any]:
        return {"nli.enabled": self.starts_from_nli}

    def stand_ins(self) -> list[str]:
        sentences = super().stand_ins()
        if self.starts_from_nli and self.published_backbone:
            sentences.append("The scores start from the backbone's NLI head.")
        return sentences
