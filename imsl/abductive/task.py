"""Building a ranking job from its config."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property

import torch
from torch import nn

from imsl.abductive.conditions import chosen_conditions, under_conditions
from imsl.abductive.datamodule import Sampling, StoryDataModule
from imsl.abductive.encoding import Triple, TripleEncoder
from imsl.abductive.metrics import accuracy, ranking_metrics
from imsl.abductive.module import HypothesisScorer
from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.core.batch import TEXT
from imsl.core.build import build
from imsl.core.datamodule import choose_splits
from imsl.core.errors import InputError
from imsl.core.module import Optimization, Outputs
from imsl.core.pretrained import is_decoder
from imsl.core.runs import Prediction
from imsl.core.task import Task
from imsl.core.tokens import TokenTable

ART_TRAINING_ROWS = 169_654


class RankingTask(Task):
    module_class = HypothesisScorer

    @cached_property
    def data(self) -> StoryDataModule:
        config, stories = self.config, self.config["stories"]
        corpus = self.read_corpus(StoryCorpus, "stories, as data=art does")
        splits = choose_splits(corpus.evaluation, config["evaluate"])
        if self.is_probe:
            splits = under_conditions(splits, chosen_conditions(config), config["seed"])
            return StoryDataModule(corpus, splits, self.tables, None, self.batching)
        if config.get("perturbation"):
            raise InputError("perturbation does not apply to training on stories. Use it with `imsl probe model=RUN`.")
        sampling = Sampling(config["data"]["fraction"], stories["unit"], stories["max_hypotheses"])
        return StoryDataModule(corpus, splits, self.tables, sampling, self.batching, config["seed"])

    @property
    def encoder(self) -> TripleEncoder:
        decoder = is_decoder(self.backbone_config)
        return TripleEncoder(self.config["backbone"]["max_length"], self.config["stories"]["truncate"], decoder)

    def tables(self, triples: Sequence[Triple]) -> Mapping[str, TokenTable]:
        return {TEXT: self.table([asdict(self.encoder), triples], lambda: self.encoder(self.tokenizer, triples))}

    def build_head(self) -> nn.Module:
        return build(self.config["head"], hidden_size=self.backbone_config.hidden_size)

    def build_module(self) -> HypothesisScorer | None:
        backbone, loss = self.wrap(self.load_model()), build(self.config["loss"])
        optimization = Optimization(**self.config["optimizer"])
        return self.module_class(backbone, self.build_head(), loss, optimization, self.config["seed"])

    def check(self) -> None:
        build(self.config["loss"])
        super().check()
        _ = self.encoder
        with torch.device("meta"):
            self.build_head()

    def predictions(self, name: str, outputs: Outputs) -> list[Prediction]:
        results = (outputs[item.rows] for item in self.data.encoded.evaluation[name])
        return [
            row.prediction(result["scores"], swapped_scores=result["swapped_scores"], **self._texts(row))
            for row, result in zip(self.data.evaluation[name], results, strict=True)
        ]

    def _texts(self, row: Story) -> dict[str, tuple[str, ...]]:
        """A probe keeps what the model saw, for the explorer."""
        return {"texts": (row.obs1, row.obs2, *row.hypotheses)} if self.is_probe else {}

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return ranking_metrics(predictions)

    def stand_ins(self) -> list[str]:
        sentences, corpus = super().stand_ins(), self.data.corpus
        if self.config["data"]["name"] == "art" and corpus.source == "real" and len(corpus.train) < ART_TRAINING_ROWS:
            sentences.append(f"{corpus.label} has {len(corpus.train):,} of ART's {ART_TRAINING_ROWS:,} training rows.")
        return sentences


class MajorityTask(RankingTask):
    """Always answers with the commonest training label."""

    def build_module(self) -> None:
        return None

    def check(self) -> None:
        """It has no model to check."""

    def prepare(self) -> None:
        """It reads no text."""

    def prediction_names(self) -> list[str]:
        return list(self.data.evaluation)

    def predictions(self, name: str, outputs: Outputs) -> list[Prediction]:
        counts = Counter(row.label or 0 for row in self.data.rows)
        predictions = []
        for row in self.data.evaluation[name]:
            answer = max(range(len(row.hypotheses)), key=counts.__getitem__)
            predictions.append(row.prediction(one_hot(answer, len(row.hypotheses))))
        return predictions

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return {"accuracy": accuracy(predictions)}
