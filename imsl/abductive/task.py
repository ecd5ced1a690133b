"""Building a ranking job from its config."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, partial

import torch
from torch import nn
from transformers import AutoModelForSequenceClassification

from imsl.abductive import encoding
from imsl.abductive.config import RankingConfig, StoryConfig
from imsl.abductive.datamodule import StoryDataModule
from imsl.abductive.encoding import NliEncoder, Triple, TripleEncoder
from imsl.abductive.module import HypothesisScorer
from imsl.abductive.perturbations import chosen_perturbations
from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.data.runs import Prediction
from imsl.data.splits import choose_splits
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.models import nli
from imsl.models.batch import TEXT
from imsl.models.pretrained import is_decoder
from imsl.training.task import ModelTask, Task, WeightlessTask

ART_TRAINING_ROWS = 169_654


class StoryTask(Task):
    """The data of every system on stories."""

    config: StoryConfig

    @cached_property
    def data(self) -> StoryDataModule:
        config, corpus = self.config, self.read_corpus(StoryCorpus, "stories, as data=art does")
        splits = choose_splits(corpus.evaluation, config.evaluate)
        if config.is_probe:
            splits |= {
                f"{name}.{perturbation.name}": tuple(perturbation(row, config.seed) for row in rows)
                for perturbation in chosen_perturbations(config)
                for name, rows in splits.items()
            }
        elif config.perturbation or config.conditions:
            raise InputError("Training on stories takes no perturbation or conditions. `imsl probe model=RUN` does.")
        elif "validation" in corpus.evaluation:  # it chooses the checkpoint, whatever else is scored
            splits = {"validation": corpus.evaluation["validation"], **splits}
        return StoryDataModule(config, corpus, splits, self.tables)

    def stand_ins(self) -> list[str]:
        sentences, corpus = super().stand_ins(), self.data.corpus
        rows = len(corpus.train) + len(corpus.evaluation.get("validation", ()))
        if self.config.data.name == "art" and corpus.source == "real" and rows < ART_TRAINING_ROWS:
            sentences.append(f"{corpus.label} has {rows:,} of ART's {ART_TRAINING_ROWS:,} training rows.")
        if (kept := sum(map(len, self.data.limited))) < len(self.data.usable_rows):
            sentences.append(
                f"Training is limited to {kept:,} of {len(self.data.usable_rows):,} rows. "
                "stories.max_stories=null stories.max_rows=null takes them all."
            )
        return sentences


class RankingTask(StoryTask, ModelTask):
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

    @property
    def encoder(self) -> TripleEncoder:
        length, truncate = self.config.backbone.max_length, self.config.stories.truncate
        if self.starts_from_nli:
            return NliEncoder(length, truncate, False, self.config.nli.hypothesis)
        return TripleEncoder(length, truncate, is_decoder(self.source.config))

    def tables(self, inputs: Sequence[Triple]) -> Mapping[str, TokenTable]:
        encode = partial(self.encoder, self.source.tokenizer, inputs)
        return {TEXT: self.table([asdict(self.encoder), inputs], encode, encoding.__file__)}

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
        _ = self.encoder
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

    def predict(self) -> dict[str, list[Prediction]]:
        counts = Counter(row.label or 0 for row in self.data.rows)

        def answer(row: Story) -> Prediction:
            size = len(row.hypotheses)
            return row.prediction(one_hot(max(range(size), key=counts.__getitem__), size))

        return {name: list(map(answer, rows)) for name, rows in self.data.stories.items()}
