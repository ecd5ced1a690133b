"""Building a ranking job from its config."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property

import torch
from torch import nn
from transformers import AutoModelForSequenceClassification

from imsl.abductive.conditions import chosen_conditions, under_conditions
from imsl.abductive.datamodule import Sampling, StoryDataModule
from imsl.abductive.encoding import NliEncoder, Triple, TripleEncoder
from imsl.abductive.metrics import accuracy, ranking_metrics
from imsl.abductive.module import HypothesisScorer
from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.core.batch import TEXT
from imsl.core.build import build
from imsl.core.datamodule import choose_splits
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.module import Optimization, Outputs
from imsl.core.pretrained import is_decoder
from imsl.core.runs import Prediction
from imsl.core.task import Task
from imsl.core.tokens import TokenTable
from imsl.models import nli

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
        if "validation" in corpus.evaluation:  # it chooses the checkpoint, whatever else is scored
            splits = {"validation": corpus.evaluation["validation"], **splits}
        limits = {key: value for key, value in stories.items() if key != "truncate"}
        sampling = Sampling(config["data"]["fraction"], **limits)
        return StoryDataModule(corpus, splits, self.tables, sampling, self.batching, config["seed"])

    @property
    def starts_from_nli(self) -> bool:
        wanted = self.config.get("nli", {}).get("enabled", False)
        require_choice("nli.enabled", wanted, ("auto", True, False))
        possible = nli.nli_classes(self.backbone_config) is not None
        if wanted is True and not possible:
            raise InputError(
                f"nli.enabled=true needs a classifier with classes named entailment and contradiction, of a kind "
                f"among {', '.join(nli.HEADS)}. {self.config['backbone']['name']} is none. Use nli.enabled=auto."
            )
        return bool(wanted) and possible

    @property
    def encoder(self) -> TripleEncoder:
        length, truncate = self.config["backbone"]["max_length"], self.config["stories"]["truncate"]
        if self.starts_from_nli:
            return NliEncoder(length, truncate, False, self.config["nli"]["hypothesis"])
        return TripleEncoder(length, truncate, is_decoder(self.backbone_config))

    def tables(self, triples: Sequence[Triple]) -> Mapping[str, TokenTable]:
        return {TEXT: self.table([asdict(self.encoder), triples], lambda: self.encoder(self.tokenizer, triples))}

    def build_head(self) -> nn.Module:
        return build(self.config["head"], hidden_size=self.backbone_config.hidden_size)

    def build_module(self) -> HypothesisScorer | None:
        entailment = None
        if self.starts_from_nli:
            classifier = self.load_model(auto_class=AutoModelForSequenceClassification)
            model, entailment = classifier.base_model, nli.EntailmentScore(classifier, self.config["nli"]["weight"])
        else:
            model = self.load_model()
        untouched, optimization = self.tune(model), Optimization(**self.config["optimizer"])
        backbone, loss = self.wrap(model), build(self.config["loss"])
        module = self.module_class(backbone, self.build_head(), loss, optimization, self.config["seed"], entailment)
        if entailment:
            entailment.requires_grad_(True)  # tuning has frozen BERT's pooler, which is part of this head
            untouched -= set(entailment.parameters())
        module.untouched = untouched
        return module

    def check(self) -> None:
        build(self.config["loss"])
        super().check()
        if self.starts_from_nli:
            require_number("nli.weight", self.config["nli"]["weight"], 0)
            require_choice("nli.hypothesis", self.config["nli"]["hypothesis"], ("hypothesis", "obs2"))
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
        rows, sampling = len(corpus.train) + len(corpus.evaluation.get("validation", ())), self.data.sampling
        if self.config["data"]["name"] == "art" and corpus.source == "real" and rows < ART_TRAINING_ROWS:
            sentences.append(f"{corpus.label} has {rows:,} of ART's {ART_TRAINING_ROWS:,} training rows.")
        kept = sum(map(len, replace(sampling, fraction=1.0).draw(self.data.available, 0)))
        if kept < len(self.data.usable_rows):
            sentences.append(
                f"Training is limited to {kept:,} of {len(self.data.usable_rows):,} rows. "
                "stories.max_stories=null stories.max_rows=null takes them all."
            )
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
