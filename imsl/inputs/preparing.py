"""The one way from a corpus to a job's examples: choose the rows and the splits, and apply the conditions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from imsl.conditions.condition import INTACT, Condition
from imsl.conditions.context import PARTIAL, ContextChange
from imsl.config.schema import JobConfig
from imsl.data import fingerprints
from imsl.data.contrast import is_contrast
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.files import fingerprint, read_published
from imsl.data.lots import key_under
from imsl.data.runs import HELD_OUT_FOLD, ON_SAMPLE
from imsl.data.splits import held_out_groups, shuffled
from imsl.errors import InputError, require_choice
from imsl.inputs.ablations import with_ablations
from imsl.inputs.conditions import own_condition, scored_conditions
from imsl.inputs.context import Context
from imsl.inputs.contrast_groups import check_groups, group_key, named_group_key
from imsl.inputs.job_data import DataSummary, JobData
from imsl.inputs.training_rows import Group, Selection, content_key, examples_of, select_rows

Splits = dict[str, Sequence[Example]]


def prepare(config: JobConfig, corpus: Corpus, classes: Sequence[str]) -> JobData:
    """The examples of the job `config`. `classes` name the scores of its predictions, if it classifies."""
    data = _Preparation(config, corpus).run(classes)
    return with_ablations(data, config) if config.attribution.run else data


class _Preparation:
    """Collects the notes that the steps of `run` have for the user."""

    def __init__(self, config: JobConfig, corpus: Corpus) -> None:
        self.config = config
        self.corpus = corpus
        self.context = Context.of(corpus, config.context)
        self.text_key = key_under(getattr(config.data, "division", "by_size"))
        self.notes = list(corpus.notes)

    def run(self, classes: Sequence[str]) -> JobData:
        config = self.config
        corpus = self.corpus
        # A fold of the partial model predicts its own training examples, and nothing else.
        intact = self._splits_to_score() if config.partial.fold is None else {}

        # A job that trains does so under its own condition, and is validated on input like that.
        selection = Selection()
        training: list[Example] = []
        evaluation: Splits = {}
        own = own_condition(config, corpus)
        if not config.only_evaluates:
            selection = select_rows(config, corpus)
            training = self._training_examples(selection.drawn, own)
            if corpus.splits.get("validation"):
                evaluation["validation"] = self._under(own, "validation", corpus.splits["validation"])

        if selection.held_out:
            fold = [replace(example, id=content_key(example)) for example in examples_of(selection.held_out, config)]
            evaluation[HELD_OUT_FOLD] = self._under(own, "training", fold)
        for name, examples in self._under_each_condition(intact).items():
            evaluation.setdefault(name, examples)
        if "validation" in evaluation and not config.only_evaluates:
            intact["validation"] = corpus.splits["validation"]

        trained_under = None if config.only_evaluates or own.name == INTACT else own.name
        summary = DataSummary(
            label=self._label(),
            source=corpus.source,
            # Runs on part of a split must not meet those on all of it in one table.
            fingerprint=fingerprint([corpus.fingerprint, config.limit]) if config.limit else corpus.fingerprint,
            counts=selection.counts | {name: len(examples) for name, examples in evaluation.items()},
            notes=[*self.notes, *selection.notes],
            fields=corpus.field_names,
            classes=classes,
            condition=trained_under,
            partial_input=self.context.partial_input,
            default_class=self.context.default_class,
        )
        return JobData(
            summary=summary,
            training=training,
            training_rows=list(chain(*selection.drawn)),
            evaluation=evaluation,
            intact={split: _by_id(examples) for split, examples in intact.items()},
            validation_split=self._validation_split(evaluation, trained_under),
            context=self.context,
            seed=config.seed,
            text_key=self.text_key,
            stand_ins=[*self._stand_ins(), *selection.stand_ins],
            other_inputs=self._other_inputs(classes),
            keeps_leaks=corpus.protocol == "paper",
        )

    def _splits_to_score(self) -> Splits:
        """Those that `evaluate` names, or else all but `validation`, with at most `limit` examples each."""
        available = {name: examples for name, examples in self.corpus.evaluation.items() if examples}
        for name in filter(is_contrast, available):
            available[name] = self._grouped(name, available[name])

        names = self.config.evaluate or [name for name in available if name != "validation"]
        splits: Splits = {}
        for name in names:
            require_choice("evaluate", name, available)
            splits[name] = _limited(name, available[name], self.config.limit)
        return splits

    def _grouped(self, split: str, examples: Sequence[Example]) -> list[Example]:
        """The examples of a contrast split, with each one's group as its cluster."""
        if any(example.group for example in examples):
            keys = [named_group_key(example) for example in examples]
        else:
            keys = self._keys_of_partial_inputs(split, examples)
        grouped = [replace(example, cluster=key) for example, key in zip(examples, keys, strict=True)]
        self.notes += check_groups(split, grouped, self.text_key)
        return grouped

    def _keys_of_partial_inputs(self, split: str, examples: Sequence[Example]) -> list[str]:
        if not self.context.partial_input:
            raise InputError(
                f"Nothing shows which {split} examples belong together, since they have no context to take away. "
                "Name the column that links them as data.columns.group."
            )
        partial = self.context.apply(Condition(ContextChange(PARTIAL)), examples, self.config.seed)
        return [group_key(example, bare, self.text_key) for example, bare in zip(examples, partial, strict=True)]

    def _under_each_condition(self, splits: Splits) -> Splits:
        """Each split intact, and as `SPLIT.CONDITION` under each of the job's conditions."""
        conditions = scored_conditions(self.config, self.corpus)
        result: Splits = {}
        for split, examples in splits.items():
            result[split] = examples
            # A split whose labels are withheld gets predictions to submit, and no conditions unless it was asked for.
            is_withheld = split != self.corpus.headline and all(example.label is None for example in examples)
            if is_withheld and not self.config.evaluate:
                continue
            for condition in conditions:
                result[f"{split}.{condition.name}"] = self._under(condition, split, examples)
        return result

    def _training_examples(self, groups: Sequence[Group], condition: Condition) -> list[Example]:
        if condition.name != INTACT:
            # All rows are changed at once, since a swap draws on all of them. Then they go back into their groups.
            changed = iter(self._each_under(condition, "train", list(chain(*groups))))
            regrouped = []
            for group in groups:
                results = [next(changed) for _ in group]
                regrouped.append([row for row in results if row is not None])
            groups = [group for group in regrouped if group]
        if not groups:
            raise InputError(f"{self._label()} has no training example under the condition {condition.name}.")
        return examples_of(groups, self.config)

    def _under(self, condition: Condition, split: str, examples: Sequence[Example]) -> list[Example]:
        """The examples of a split under a condition, without those that it does not apply to."""
        return [example for example in self._each_under(condition, split, examples) if example is not None]

    def _each_under(self, condition: Condition, split: str, examples: Sequence[Example]) -> list[Example | None]:
        results = self.context.apply(condition, examples, self.config.seed)
        lost = [example for example, result in zip(examples, results, strict=True) if result is None]
        if lost:
            self.notes.append(
                f"{len(lost):,} of {len(examples):,} {split} examples have no {condition.requirement} and are left "
                f"out under {condition.name}, such as {lost[0].origin or lost[0].id}. `imsl preview` shows them."
            )
        return results

    def _validation_split(self, evaluation: Splits, trained_under: str | None) -> str:
        # A classifier keeps its best checkpoint by default, so it must not watch dev, which tables may report.
        if "validation" in evaluation or self.corpus.shape == "classification":
            return "validation"
        return f"dev.{trained_under}" if trained_under else "dev"

    def _label(self) -> str:
        """The data's name in reports."""
        corpus = self.corpus
        label = read_published("names.yaml")["corpora"].get(self.config.data.name, corpus.name)
        if not corpus.form.is_yes_or_no:
            return label
        return f"{label} ({'embedded sample, ' if corpus.source == 'demo' else ''}{corpus.protocol} protocol)"

    def _stand_ins(self) -> list[str]:
        sentences = [ON_SAMPLE] if self.corpus.source == "demo" else []
        if self.config.limit:
            sentences.append(f"Only {self.config.limit:,} examples of each split are scored.")
        # A ready-made model has never met the training rows.
        if not self.config.only_evaluates or self.config.model_path:
            sentences += self.corpus.stand_ins
        return sentences

    def _other_inputs(self, classes: Sequence[str]) -> dict[str, Any]:
        corpus = self.corpus
        inputs: dict[str, Any] = {}
        if corpus.has_merged_copies:
            inputs["copies"] = "merged"
        if classes and not corpus.form.is_yes_or_no:
            inputs["classes"] = classes
        # Folds differ in these details, and must share their variant.
        if corpus.form.is_yes_or_no and not self.config.data.folds:
            inputs["examples"] = fingerprints.of_details(corpus.splits)
        if corpus.describe and self.config.frequency_path:
            inputs["frequencies"] = corpus.describe(corpus, self.config)
        return inputs


def _by_id(examples: Sequence[Example]) -> Mapping[str, Example]:
    return {example.id: example for example in examples}


def _limited(split: str, examples: Sequence[Example], limit: int | None) -> Sequence[Example]:
    """At most `limit` examples from all over the split, whose start may be of one class."""
    if not limit:
        return examples
    if is_contrast(split):  # whose groups stay whole
        groups = held_out_groups(Counter(example.cluster for example in examples), limit, 0)
        return [example for example in examples if example.cluster in groups]
    ids = set(shuffled((example.id for example in examples), "limit ")[:limit])
    return [example for example in examples if example.id in ids]
