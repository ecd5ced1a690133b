"""Building a ranking job from its config."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import chain
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForSequenceClassification

from imsl.abductive import encoding
from imsl.abductive.blanks import has_blanks, with_blank_filled
from imsl.abductive.config import RankingConfig, StoryConfig
from imsl.abductive.contrast import with_contrast
from imsl.abductive.datamodule import StoryDataModule
from imsl.abductive.encoding import NliEncoder, PairEncoder, Triple, TripleEncoder
from imsl.abductive.losses.joint_softmax_focal import JointSoftmaxFocalLoss, alpha_matters
from imsl.abductive.module import HypothesisScorer
from imsl.abductive.stories import OBSERVATIONS, Story, StoryCorpus, one_hot
from imsl.config.types import Component
from imsl.data.memory import gc_paused
from imsl.data.runs import Prediction
from imsl.data.tokens import TokenTable, in_chunks
from imsl.errors import InputError
from imsl.models import nli
from imsl.models.batch import TEXT
from imsl.models.pretrained import is_decoder
from imsl.training.datamodule import TaskDataModule
from imsl.training.task import ModelTask, Task, WeightlessTask

ART_TRAINING_ROWS = 169_654


class StoryTask(Task):
    """The data of every system on stories."""

    config: StoryConfig
    takes_limit = True

    @cached_property
    @gc_paused()
    def data(self) -> StoryDataModule:
        read = partial(self.read_corpus, StoryCorpus, "stories or choices, such as data=art")
        corpus = with_contrast(read(), self.config.data, read)
        return self.prepared(StoryDataModule(self.config, corpus, self.tables))

    def unused_keys(self) -> dict[str, str]:
        keys = ("stories.unit", "stories.max_hypotheses", "stories.max_stories", "stories.max_rows")
        return super().unused_keys() | (dict.fromkeys(keys, "this job trains nothing") if self.config.is_probe else {})

    def other_inputs(self) -> Mapping[str, Any]:
        copies = {"copies": "merged"} if self.data.corpus.has_merged_copies else {}
        return {**super().other_inputs(), **copies}

    def stand_ins(self) -> list[str]:
        sentences, corpus = super().stand_ins(), self.data.corpus
        if self.config.is_probe and not self.saved:  # the training rows play no part
            return sentences
        rows = len(corpus.train) + len(corpus.evaluation.get("validation", ()))
        if self.config.data.name == "art" and corpus.source == "real" and rows < ART_TRAINING_ROWS:
            sentences.append(f"{corpus.label} has {rows:,} of ART's {ART_TRAINING_ROWS:,} training rows.")
        if (kept := sum(map(len, self.data.limited))) < len(self.data.usable_rows):
            sentences.append(
                f"Training is limited to {kept:,} of {len(self.data.usable_rows):,} rows. "
                "stories.max_stories=null stories.max_rows=null takes them all."
            )
        return sentences


class EncodingTask(StoryTask, ModelTask):
    """A system whose backbone reads each hypothesis together with its observations."""

    @property
    @abstractmethod
    def encoder(self) -> TripleEncoder: ...

    def tables(self, inputs: Sequence[Triple]) -> Mapping[str, TokenTable]:
        if self.config.fills_blanks:
            inputs = list(map(with_blank_filled, inputs))
        encode = partial(in_chunks, partial(self.encoder, self.source.tokenizer), inputs)
        return {TEXT: self.table([asdict(self.encoder), inputs], encode, encoding.__file__)}

    def unused_keys(self) -> dict[str, str]:
        keys = () if self.trains else ("stories.unit", "stories.max_hypotheses")
        return super().unused_keys() | dict.fromkeys(keys, "this job trains nothing")

    def other_inputs(self) -> Mapping[str, Any]:
        """A job that cuts inputs in its own way must not pass for a stored one that left it to the tokenizer."""
        encoder = self.encoder
        if not isinstance(encoder, PairEncoder):
            return super().other_inputs()
        rows = chain(self.data.corpus.train, *self.data.corpus.evaluation.values())
        triples = ((row.obs1, candidate, row.obs2) for row in rows for candidate in row.hypotheses)
        cutting = {"cutting": "around the candidate"} if encoder.cuts_any(self.source.tokenizer, triples) else {}
        return {**super().other_inputs(), **cutting}

    def idle_keys(self) -> dict[str, str]:
        loss = getattr(self.config, "loss", None)
        if not (self.trains and isinstance(loss, Component) and loss.load() is JointSoftmaxFocalLoss):
            return {}
        most = self.config.stories.max_hypotheses
        if any(alpha_matters(story.grades or ()) for story in self.data.unrepaired) and most > 2:
            return {}
        reason = (
            "with one right and one wrong candidate, α cancels out of the loss, and no training example has more. "
            "Leave it out, or train on whole stories with stories.unit=story and stories.max_rows=2 or more"
        )
        return {"loss.alpha": reason}

    def settled_keys(self) -> dict[str, Any]:
        fields = self.data.corpus.fields
        if self.saved or fields == OBSERVATIONS:
            return {}
        blanks = {"fills_blanks": True} if has_blanks(self.data.corpus) else {}
        return {"trained_fields": list(fields), **blanks}

    def doubts(self) -> list[str]:
        is_selecting = self.trains and self.config.checkpoint.select == "best"
        is_on_dev = self.data.validation_split.startswith("dev") and "dev" in self.data.stories
        note = "The checkpoint is chosen on dev, so the dev figures are biased upward. Set data.validation_share=0.1."
        return super().doubts() + ([note] if is_selecting and is_on_dev else [])


class RankingTask(EncodingTask):
    """A backbone, a head across the hypotheses and a loss: IMSL and most of its rivals.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> type(task_of(*quick, "head=linear").create_module().head).__name__
    'LinearHead'
    """

    config: RankingConfig
    module_class = HypothesisScorer

    @property
    def starts_from_nli(self) -> bool:
        wanted, possible = self.config.nli.enabled, nli.nli_classes(self.source.config) is not None
        if wanted is True and not possible:
            raise InputError(
                f"nli.enabled=true needs a classifier with classes named entailment and contradiction, of a kind "
                f"among {', '.join(nli.HEADS)}. {self.source.name} is none. Use nli.enabled=auto."
            )
        return bool(wanted) and possible

    def resolved_keys(self) -> dict[str, Any]:
        return super().resolved_keys() | {"nli.enabled": self.starts_from_nli}

    @property
    def encoder(self) -> TripleEncoder:
        length, truncate = self.config.backbone.most_tokens, self.config.stories.truncate
        if self.config.stories.encoding == "question":
            return PairEncoder(length, "longest", is_decoder(self.source.config), "question")
        if self.starts_from_nli:
            return NliEncoder(length, truncate, False, self.config.nli.hypothesis)
        return TripleEncoder(length, truncate, is_decoder(self.source.config))

    @property
    def learning_rates(self) -> set[str]:
        return {"lr", "head_lr"} if self.starts_from_nli else super().learning_rates

    def unused_keys(self) -> dict[str, str]:
        unused = super().unused_keys() | {"tuning.dropout": "the head has its own, head.dropout"}
        if not self.starts_from_nli:
            unused |= dict.fromkeys(["nli.hypothesis", "nli.weight"], "the job does not start from an NLI head")
        if self.config.stories.encoding == "question":
            unused |= dict.fromkeys(["nli.hypothesis", "stories.truncate"], "the input is the tokenizer's own pair")
        return unused

    def stand_ins(self) -> list[str]:
        nli_start = ["The scores start from the backbone's NLI head."] if self.starts_from_nli else []
        return super().stand_ins() + (nli_start if self.published_backbone else [])

    def build_head(self) -> nn.Module:
        return self.config.head.create(hidden_size=self.source.config.hidden_size)

    def build_module(self) -> HypothesisScorer:
        entailment = None
        if self.starts_from_nli:
            classifier = self.source.load(auto_class=AutoModelForSequenceClassification)
            entailment = nli.EntailmentScore(classifier, self.config.nli.weight)
            backbone = self.wrap(classifier.base_model)
            entailment.requires_grad_(True)  # tuning has frozen BERT's pooler, which is part of this head
        else:
            backbone = self.wrap(self.source.load())
        return self.module_class(backbone, self.config, self.build_head(), self.config.loss.create(), entailment)

    def check(self) -> None:
        self.config.loss.create()
        super().check()
        _ = self.starts_from_nli, self.encoder
        with torch.device("meta"):
            self.build_head()


class MajorityTask(StoryTask, WeightlessTask):
    """Always answers with the commonest training label.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> len({p.prediction for p in task_of(*quick, "system=majority").predict()["dev"]})
    1
    """

    def unused_keys(self) -> dict[str, str]:
        keys = ("nli", "stories.unit", "stories.max_hypotheses", "stories.truncate", "stories.encoding")
        return super().unused_keys() | dict.fromkeys(keys, "it has no model")

    def seen_rows(self, data: TaskDataModule) -> frozenset[str]:
        return data.digests_in_training_split()

    def predict(self) -> dict[str, list[Prediction]]:
        counts = Counter(row.label or 0 for row in self.data.rows)

        def answer(split: str, row: Story) -> Prediction:
            size = len(row.hypotheses)
            return row.prediction(
                one_hot(max(range(size), key=counts.__getitem__), size), **self.data.details(split, row)
            )

        return {name: [answer(name, row) for row in rows] for name, rows in self.data.stories.items()}
