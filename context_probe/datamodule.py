"""The LightningDataModule for IMPLI, FNB, FLUTE and users' files, under every condition."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from context_probe.conditions import Condition, chosen_conditions, study_conditions, text_conditions
from context_probe.config import ContextConfig
from context_probe.context import context_field, default_class, partial_input
from context_probe.corpus import Corpus, Seen, seen_in_training
from context_probe.encoding import TooLongError
from context_probe.readers.user_examples import row_of
from context_probe.records import IdiomPair
from imsl.data.context import NO_PARTIAL_INPUT, PARTIAL, ContextChange
from imsl.data.contrast import is_contrast
from imsl.data.files import fingerprint, read_published
from imsl.data.lots import key_under
from imsl.data.runs import HELD_OUT_FOLD
from imsl.data.splits import choose_splits, nested_share
from imsl.data.text_keys import text_key
from imsl.data.tokens import TokenTable
from imsl.data.trained_rows import row_digest
from imsl.errors import InputError
from imsl.models.batch import Item
from imsl.training.context_data import ContextDataModule, clusters_in_fold
from imsl.training.contrast_files import contrast_notes
from imsl.training.datamodule import DataSummary, EncodedData, Tokenize


class IdiomDataModule(ContextDataModule):
    def __init__(self, config: ContextConfig, corpus: Corpus, tokenize: Tokenize, classes: Sequence[str]) -> None:
        """A probe trains nothing, so it uses only the evaluation splits. `classes` name a prediction's scores."""
        self.tokenize, self.seed, self.notes = tokenize, config.seed, list(corpus.notes)
        self.corpus, self.context_field = corpus, context_field(corpus, config.context.field)
        self._text_key = key_under(getattr(config.data, "division", "by_size"))
        self.partial_input = partial_input(corpus, self.context_field)
        own, conditions = _conditions(config, corpus)
        label = read_published("names.yaml")["corpora"].get(config.data.name, corpus.name)
        if corpus.kind != "text":  # which has no protocols
            label += f" ({'embedded sample, ' if corpus.source == 'demo' else ''}{corpus.protocol} protocol)"
        available = {name: corpus.splits[name] for name in corpus.evaluation_splits}
        train = corpus.splits.get("train", ())
        held = clusters_in_fold((example.cluster_key for example in train), config)
        available |= {name: self._grouped(name) for name in available if is_contrast(name)}
        splits = {} if held else choose_splits(available, config.evaluate, config.limit)
        self._intact = dict(splits)  # the examples to score, before any condition
        self._drawn: list[IdiomPair] = []  # and those to train on
        self.training: list[IdiomPair] = []
        self.examples: dict[str, list[IdiomPair]] = {}
        self.seen: dict[str, dict[str, Seen]] = {}
        if not config.is_probe:
            others = [example for example in train if example.cluster_key not in held]
            self._drawn = drawn = _draw(others, config.data.fraction, config.seed)
            self.training = self._perturb("train", drawn, own)
            if not self.training:
                raise InputError(f"{label} has no training example under the condition {own.name}.")
            if validation := self._perturb("validation", corpus.splits.get("validation", ()), own):
                self.examples["validation"] = validation
                self._intact["validation"] = corpus.splits["validation"]
            self.seen = {split: seen_in_training(examples, drawn) for split, examples in splits.items()}
        if held:
            fold = [replace(e, id=self.key_of(e)) for e in train if e.cluster_key in held]
            self.examples[HELD_OUT_FOLD] = self._perturb("training", fold, own)
        for split, examples in splits.items():
            # A split whose labels are withheld gets predictions to submit, but no conditions to compare.
            withheld = split != corpus.headline and all(example.label is None for example in examples)
            for condition in conditions[:1] if withheld else conditions:
                name = split if condition.name == "none" else f"{split}.{condition.name}"
                self.examples[name] = self._perturb(split, examples, condition)
        counts = {
            "train": len(self.training),
            "available_train": len(train),
            "validation": len(self.examples.get("validation", ())),
            **{split: len(examples) for split, examples in splits.items()},
        }
        about = self.notes, corpus.field_names, classes, None if config.is_probe or own.name == "none" else own.name
        context = self.partial_input, default_class(corpus, config.context.default_class)
        summary = DataSummary(label, corpus.source, corpus.fingerprint, counts, *about, *context)
        super().__init__(config, summary, self.encode, self.examples)

    @property
    def validation_split(self) -> str:
        return "validation"  # never dev, which may be the split that tables report

    def details(self, split: str, example: IdiomPair) -> Mapping[str, Any]:
        sentence, idiom = self.seen.get(split.partition(".")[0], {}).get(example.id, (None, None))
        return {"seen_sentence": sentence, "seen_idiom": idiom}

    def trained_digests(self) -> frozenset[str]:
        return frozenset(row_digest(example.texts) for example in self._drawn)

    def digests_in_training_split(self) -> frozenset[str]:
        # Only the rows that start like a scored row can be one, and this test is the quicker.
        starts = {text_key(example.texts[0]) for examples in self._intact.values() for example in examples}
        training = self.corpus.splits.get("train", ())
        return frozenset(row_digest(example.texts) for example in training if text_key(example.texts[0]) in starts)

    def scored_digests(self) -> Mapping[str, Mapping[str, str]]:
        return {
            split: {example.id: row_digest(example.texts) for example in examples if example.answers}
            for split, examples in self._intact.items()
        }

    @property
    def keeps_leaks(self) -> bool:
        return self.corpus.protocol == "paper"

    @cached_property
    def unrepaired(self) -> list[IdiomPair]:
        """In an order that is not the file's."""
        return sorted(self.training, key=lambda example: (example.texts, example.spans, example.label, example.id))

    def changed(self, change: ContextChange, examples: Sequence[IdiomPair]) -> list[IdiomPair | None]:
        return self._apply(Condition(change), examples)

    def groups_of(self, examples: Sequence[IdiomPair]) -> list[str]:
        partial = zip(examples, self.changed(ContextChange(PARTIAL), examples), strict=True)
        return [fingerprint(list(map(self._text_key, bare.texts)) if bare else example.id) for example, bare in partial]

    def texts_of(self, example: IdiomPair) -> Sequence[str]:
        return example.texts

    def rows_of(self, examples: Sequence[IdiomPair]) -> list[dict[str, Any]]:
        return [row_of(example, self.corpus.label_names) for example in examples]

    def _grouped(self, split: str) -> tuple[IdiomPair, ...]:
        """A contrast split, in which each group is a cluster."""
        examples = self.corpus.splits[split]
        groups, labels = self.groups_of(examples), [example.label for example in examples]
        self.notes += contrast_notes(split, groups, labels)
        return tuple(replace(example, cluster=group) for example, group in zip(examples, groups, strict=True))

    def _apply(self, condition: Condition, examples: Sequence[IdiomPair]) -> list[IdiomPair | None]:
        if isinstance(condition.perturbation, ContextChange) and not self.partial_input:
            raise InputError(f"{self.corpus.name} {NO_PARTIAL_INPUT}")
        return condition.with_context(self.context_field).apply_all(examples, self.seed)

    def _perturb(self, split: str, examples: Sequence[IdiomPair], condition: Condition) -> list[IdiomPair]:
        results = self._apply(condition, examples)
        if lost := [example for example, result in zip(examples, results, strict=True) if result is None]:
            lack = (
                "no text to swap with"
                if condition.name.startswith("swap_") and condition.idiom == "kept"
                else "no span"
            )
            self.notes.append(
                f"{len(lost):,} of {len(examples):,} {split} examples have {lack} and are left out under "
                f"{condition.name}, such as {lost[0].origin or lost[0].id}. `imsl preview` shows them."
            )
        return [result for result in results if result is not None]

    def encode(self) -> EncodedData:
        training = [example.example for example in self.training_examples]
        # Two parts, cached apart: each seed shuffles the evaluation examples anew, but trains on the same ones.
        learning = _distinct([*training, *self.examples.get("validation", ())])
        scored = _distinct(example for split in self.examples.values() for example in split)
        parts = [learning, {key: example for key, example in scored.items() if key not in learning}]
        row_of = {key: row for row, key in enumerate(key for part in parts for key in part)}
        encoded, refusals = [], []
        for part in filter(None, parts):
            try:
                encoded.append(self.tokenize(list(part.values())))
            except TooLongError as error:  # a later part may need more
                refusals.append(error)
        if refusals:
            raise max(refusals, key=lambda error: error.needed)
        tables = {name: TokenTable.joined([part[name] for part in encoded]) for name in encoded[0]}

        def items(split: Sequence[IdiomPair]) -> list[Item]:
            return [Item((row_of[example.texts, example.spans],), (float(example.label or 0),)) for example in split]

        evaluation = {name: items(split) for name, split in self.examples.items()}
        repaired = zip(items(training), self.training_examples, strict=True)
        return EncodedData(tables, [item._replace(weight=e.weight, bias=e.bias) for item, e in repaired], evaluation)


def _conditions(config: ContextConfig, corpus: Corpus) -> tuple[Condition, list[Condition]]:
    """That of `perturbation` and `idiom`, and all to evaluate under. A probe that names one is spared the rest."""
    own, names = Condition(config.perturbation.create(), config.idiom), config.listed_conditions
    plugins = {name: Condition(plugin.create()) for name, plugin in config.perturbations.items()}
    if names is None:
        if corpus.kind == "text":
            names = text_conditions(corpus.splits[corpus.headline]) if config.is_probe else []
        else:
            names = [condition.name for condition in study_conditions(corpus.kind)]
        names = [] if config.is_probe and own.name != "none" else names
    return own, chosen_conditions([*(plugins.get(name, name) for name in names), own], corpus.kind, corpus.protocol)


def _distinct(examples: Iterable[IdiomPair]) -> dict[Hashable, IdiomPair]:
    return dict(sorted({(example.texts, example.spans): example for example in examples}.items()))


def _draw(examples: Sequence[IdiomPair], fraction: float, seed: int) -> list[IdiomPair]:
    """Whole clusters, so that a sentence's two labels stay together."""
    clusters = set(nested_share({example.cluster_key for example in examples}, fraction, seed))
    return [example for example in examples if example.cluster_key in clusters]
