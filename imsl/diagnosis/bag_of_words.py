"""The audit's bag of words, trained on the partial input, as a row of a diagnosis."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imsl.conditions.context import PARTIAL, ContextChange
from imsl.data.corpus import Corpus
from imsl.data.examples import Example, Output, one_hot
from imsl.data.linking import joined_names
from imsl.data.metrics import accuracy
from imsl.data.open_questions import OpenQuestion
from imsl.data.phrases.words import words
from imsl.data.runs import Prediction
from imsl.data.splits import in_parts, shuffled
from imsl.diagnosis.word_models import FEWEST_ROWS, MOST_TRAINING_ROWS, fit_linear_model, most_similar, with_pairs
from imsl.inputs.job_data import JobData, digest_of
from imsl.report.chance import ChanceTest
from imsl.report.context_use.shortcut import PartialResult, input_key, plain_chance_test
from imsl.report.statistics import Sample

NAME = "a bag of words"
FOLDS = 5


@dataclass(frozen=True)
class BagOfWords:
    """Its answers to the partial input of the labelled examples. None of them was among those that it learnt from.

    Args:
        predictions: In no particular order.
        has_classes: Whether it names a class, and does not choose a candidate or answer in words.
        training_rows: How many rows of the training split it learnt from, or 0 if it was cross-validated.
    """

    predictions: Sequence[Prediction]
    has_classes: bool
    training_rows: int

    @classmethod
    def of(cls, corpus: Corpus, data: JobData, split: str) -> "BagOfWords | None":
        """None if there are too few examples to learn from."""
        intact = [example for example in data.evaluation[split] if example.answers]
        scored = _partial_inputs(data, intact)
        if not corpus.label_names:
            scored = _with_copies_joined(scored)

        scored_digests = set(map(digest_of, intact))
        labelled = [row for row in corpus.train if row.answers]
        drawn = shuffled(labelled, "bag of words ", lambda row: repr(row.all_texts))[:MOST_TRAINING_ROWS]
        training = _partial_inputs(data, [row for row in drawn if digest_of(row) not in scored_digests])

        # Whichever gives it more to learn from.
        uses_training = len(training) >= len(scored) * (1 - 1 / FOLDS)
        trials = [(training, scored)] if uses_training else _folds(scored)
        predictions = []
        for learnt_from, asked in trials:
            if not _can_be_learnt_from(learnt_from):
                return None
            outputs = _answers(learnt_from, asked, len(corpus.label_names)) if asked else []
            predictions += [example.prediction(**output) for example, output in zip(asked, outputs, strict=True)]
        return cls(predictions, bool(corpus.label_names), len(training) if uses_training else 0) if scored else None

    @property
    def sample(self) -> Sample:
        sample = Sample.of({0: self.predictions}, accuracy)
        assert sample, "it is given only labelled examples"
        return sample

    @property
    def result(self) -> PartialResult:
        test = plain_chance_test({0: self.predictions}, self.has_classes)
        assert test, "it is given only labelled examples"
        return PartialResult(NAME, test if self.training_rows else _for_cross_validation(test))

    @property
    def note(self) -> str:
        if self.training_rows:
            return f"The bag of words learnt from the partial input of {self.training_rows:,} training rows."
        return (
            f"The bag of words was cross-validated on the partial input, in {FOLDS} folds. "
            "Rows that belong together are in the same fold."
        )


def _for_cross_validation(test: ChanceTest) -> ChanceTest:
    """Two examples that are alike by luck each help with the other, which can double the variance of the accuracy."""
    of_examples = test.accuracy.sources[0]
    widened = replace(test.accuracy, sources=(*test.accuracy.sources, of_examples))
    return replace(test, accuracy=widened, p_value=max(test.p_value, widened.p_value(test.chance)))


def _partial_inputs(data: JobData, examples: Sequence[Example]) -> list[Example]:
    """Those that have one. Each keeps its cluster, which might have been told by the texts that are gone."""
    partial = []
    for example, bare in zip(examples, data.changed(ContextChange(PARTIAL), examples), strict=True):
        if bare:
            partial.append(replace(bare, cluster=example.cluster_key))
    return partial


def _with_copies_joined(examples: Sequence[Example]) -> list[Example]:
    """A question may come with several passages. Without them its copies are one, and must share their fold."""
    keys = [input_key(example.all_texts) for example in examples]
    clusters = joined_names([example.cluster for example in examples], keys)
    return [replace(example, cluster=cluster) for example, cluster in zip(examples, clusters, strict=True)]


def _folds(examples: Sequence[Example]) -> list[tuple[list[Example], list[Example]]]:
    """For each fold, the examples of the other folds, and then its own."""
    clusters = shuffled({example.cluster for example in examples}, "bag of words ")
    fold_of = {cluster: place % FOLDS for place, cluster in enumerate(clusters)}
    trials = []
    for fold in range(FOLDS):
        others = [example for example in examples if fold_of[example.cluster] != fold]
        own = [example for example in examples if fold_of[example.cluster] == fold]
        trials.append((others, own))
    return trials


def _can_be_learnt_from(examples: Sequence[Example]) -> bool:
    if len(examples) < FEWEST_ROWS:
        return False
    return examples[0].form.shape != "classification" or len({example.label for example in examples}) > 1


def _answers(training: Sequence[Example], examples: Sequence[Example], class_count: int) -> list[Output]:
    shape = examples[0].form.shape
    if shape == "choice":
        return choose_by_words(training, examples)
    if shape == "open":
        return _of_similar_questions(training, examples)
    model = fit_linear_model(list(map(_bag_of, training)), [example.label for example in training], has_classes=True)
    return [{"scores": one_hot(label, class_count)} for label in model.predict(list(map(_bag_of, examples)))]


def _bag_of(example: Example) -> list[str]:
    """A word means something else in each field."""
    bag = []
    for name, text in example.fields.items():
        bag += [f"{name}: {feature}" for feature in with_pairs(words(text).keys)]
    return bag


def choose_by_words(training: Sequence[Example], examples: Sequence[Example]) -> list[Output]:
    """Each candidate is scored by its own words."""
    is_right = []
    for example in training:
        is_right += [index in example.answers for index in range(len(example.candidates))]
    model = fit_linear_model(_bags_of_candidates(training), is_right, has_classes=False)
    all_scores = model.decision_function(_bags_of_candidates(examples)).tolist()

    outputs = []
    for id, scores in in_parts(all_scores, {example.id: example.candidates for example in examples}).items():
        # Candidates whose words are all new would tie, and a tie counts as wrong. So the lot decides among them.
        generator = random.Random(id)
        outputs.append({"scores": tuple(score + 1e-9 * generator.random() for score in scores)})
    return outputs


def _bags_of_candidates(examples: Sequence[Example]) -> list[list[str]]:
    bags = []
    for example in examples:
        bags += [with_pairs(words(candidate).keys) for candidate in example.candidates]
    return bags


def _of_similar_questions(training: Sequence[Example], examples: Sequence[Example]) -> list[Output]:
    """Each question gets the answer of the known one that is most like it (Lewis et al. 2021)."""
    known = [example for example in training if isinstance(example, OpenQuestion)]
    nearest = most_similar([own.question for own in known], [example.fields["question"] for example in examples])
    return [{"answer": known[index].accepted[0]} for index in nearest]
