"""Building a job of the context study from its config."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from torch import nn
from transformers import PreTrainedModel

from context_probe import analysis
from context_probe.conditions import Condition, study_conditions
from context_probe.corpus import Corpus, Seen, seen_in_training
from context_probe.datamodule import IdiomDataModule
from context_probe.encoding import PairEncoder
from context_probe.module import PairClassifier
from context_probe.records import IdiomPair
from imsl.core.batch import TEXT
from imsl.core.build import build
from imsl.core.errors import require_number
from imsl.core.module import Optimization, Outputs
from imsl.core.pretrained import is_decoder
from imsl.core.runs import Prediction, winner
from imsl.core.task import Task
from imsl.core.tokens import TokenTable


class ContextTask(Task):
    """A backbone with a new two-way head. `tuning.method` says how much of the backbone is trained."""

    module_class = PairClassifier

    @cached_property
    def corpus(self) -> Corpus:
        return self.read_corpus(Corpus, "pairs or narratives, such as data=impli")

    @cached_property
    def data(self) -> IdiomDataModule:
        config, corpus = self.config, self.corpus
        own = Condition(build(config["perturbation"]), config["idiom"])
        names = config["conditions"]
        if names is None:
            whole_grid = own.name == "none" or not self.is_probe
            listed = list(study_conditions(corpus.kind, corpus.protocol)) if whole_grid else []
        else:
            listed = [
                Condition.parse(str(name), corpus.protocol) for name in (names if isinstance(names, list) else [names])
            ]
        conditions = {c.name: c for c in (Condition.parse("none", corpus.protocol), *listed, own)}
        return IdiomDataModule(
            corpus,
            self.tables,
            self.batching,
            list(conditions.values()),
            None if self.is_probe else own,
            label=f"{corpus.name} ({'embedded sample, ' * (corpus.source == 'demo')}{corpus.protocol} protocol)",
            fraction=config["data"]["fraction"],
            seed=config["seed"],
            splits=config["evaluate"],
        )

    def tables(self, examples: Sequence[IdiomPair]) -> Mapping[str, TokenTable]:
        encoder = PairEncoder(self.config["backbone"]["max_length"], is_decoder(self.backbone_config))
        content = [asdict(encoder), [(example.kind, example.texts, example.spans) for example in examples]]
        return {TEXT: self.table(content, lambda: encoder(self.tokenizer, examples))}

    def check(self) -> None:
        super().check()
        require_number("tuning.dropout", self.config["tuning"]["dropout"], 0, 1)

    def check_tokens(self) -> None:
        self.prepare()  # an idiom that does not fit is bad input, to be named before any training

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        """The backbone's model, the head, and which of the head's classes means yes."""
        return self.load_model(), self.new_head(), 1

    def new_head(self) -> nn.Module:
        width, dropout = self.backbone_config.hidden_size, self.config["tuning"]["dropout"]
        if is_decoder(self.backbone_config):
            return nn.Linear(width, 2, bias=False)
        return nn.Sequential(
            nn.Dropout(dropout), nn.Linear(width, width), nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, 2)
        )

    def build_module(self) -> PairClassifier:
        model, head, positive = self.load_parts()
        untouched, optimization = self.tune(model), Optimization(**self.config["optimizer"])
        module = self.module_class(self.wrap(model), head, optimization, self.config["seed"], positive)
        module.untouched = untouched
        return module

    @cached_property
    def _seen(self) -> dict[str, dict[str, Seen]]:
        splits = {} if self.is_probe else self.data.splits
        return {split: seen_in_training(examples, self.data.drawn) for split, examples in splits.items()}

    def predictions(self, name: str, outputs: Outputs) -> list[Prediction]:
        seen = self._seen.get(name.partition(".")[0], {})
        predictions = []
        for example, item in zip(self.data.evaluation[name], self.data.encoded.evaluation[name], strict=True):
            scores = outputs[item.rows]["scores"]
            details = {
                key: getattr(example, key) for key in ("subset", "cluster", "idiom", "span_method", "texts", "spans")
            }
            details["seen_sentence"], details["seen_idiom"] = seen.get(example.id, (None, None))
            predictions.append(Prediction(example.id, scores, winner(scores), example.label, details))
        answers = {prediction.prediction for prediction in predictions}
        if name == self.corpus.headline and len(predictions) > 1 and answers in ({0}, {1}):
            answer = self.corpus.label_names[predictions[0].prediction or 0]
            print(f"\nWarning: the model answers {answer} for every {name} example.", file=sys.stderr)
        return predictions

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        groups: dict[str, list[bool]] = {"accuracy": [prediction.correct for prediction in predictions]}
        for prediction in sorted(predictions, key=lambda p: p.details["subset"]):
            groups.setdefault(f"{prediction.details['subset']}_accuracy", []).append(prediction.correct)
        return {key: sum(results) / len(results) for key, results in groups.items()}

    def extra_files(self) -> Mapping[str, Any]:
        data = self.config["data"]
        description = analysis.describe(
            self.corpus,
            source=self.corpus.source,
            corpus_path=data["path"],
            magpie_path=data.get("magpie_path"),
            frequency_path=self.config["frequency_path"],
        )
        return {"corpus.json": description}

    def other_inputs(self) -> Mapping[str, Any]:
        path = self.config["frequency_path"]
        return {"frequencies": self.extra_files()["corpus.json"]} if path else {}

    def stand_ins(self) -> list[str]:
        counts, sentences = self.data.summary.counts, super().stand_ins()
        if not self.is_probe and self.config["data"]["fraction"] < 1:
            sentences.append(f"Trained on {counts['train']:,} of {counts['available_train']:,} training examples.")
        return sentences
