"""What every system is: an object that is made from a job's config, and turns examples into scores."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, get_type_hints

from imsl.config.schema import JobConfig
from imsl.data.corpus import Corpus, TrainingNote
from imsl.data.examples import Example, Output
from imsl.data.memory import gc_paused
from imsl.data.metrics import class_metrics, multiclass_metrics
from imsl.data.open_questions import open_metrics
from imsl.data.runs import Prediction
from imsl.errors import InputError
from imsl.inputs.job_data import JobData
from imsl.inputs.loading import load_corpus
from imsl.inputs.preparing import prepare
from imsl.models.saved import SavedModel

__all__ = ["System"]

_EXAMPLES_OF_SHAPE = {
    "choice": "stories or choices, such as data=art",
    "classification": "pairs, narratives or texts, such as data=impli",
    "open": "open questions, as in data=questions",
}


class System:
    """A way to answer examples. One that needs no weights of ours gives `predict`, and any other is a `ModelSystem`.

    A system that has keys of its own annotates `config` with its subclass of `JobConfig`. A key that this schema does
    not declare is refused, and so is one whose `ReadIf` mark does not hold for the job.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.
    """

    config: JobConfig
    shapes: ClassVar[tuple[str, ...]] = ("choice", "classification")  # those that it can answer
    has_model: ClassVar[bool] = False

    def __init__(self, config: JobConfig | Mapping[str, Any], saved: SavedModel | None = None) -> None:
        schema = get_type_hints(type(self))["config"]
        self.config = schema.of(config)
        self.saved = saved

    def predict(self, examples: Sequence[Example]) -> list[Output]:
        """For each example, a dict whose `scores` has a number for each of its candidates, or for each class.

        For an open question, the dict has its `answer` as a text instead.
        """
        raise NotImplementedError(f"{type(self).__name__} must define predict, or be a ModelSystem.")

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        """The figures of one predictions file, given its labelled examples."""
        if self.corpus.shape == "open":
            return open_metrics(predictions)
        scores_each_class = self.classes and not self.corpus.form.is_yes_or_no
        return multiclass_metrics(predictions) if scores_each_class else class_metrics(predictions)

    # The job's examples

    @cached_property
    def corpus(self) -> Corpus:
        """It is read only when it is needed, so a model that is loaded to be used does without its data."""
        corpus = load_corpus(self.config.data, is_trained_on=not self.config.only_evaluates)
        # An attribution turns any example into one that has scores.
        if corpus.shape not in self.shapes and not self.config.attribution.run:
            wanted = _EXAMPLES_OF_SHAPE[self.shapes[0]]
            raise InputError(f"system={self.config.system} cannot use data={self.config.data.name}: it needs {wanted}.")
        return corpus

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of a prediction's scores. A choice has none."""
        return self.corpus.label_names

    @cached_property
    def data(self) -> JobData:
        """The examples to train on and to score, checked but not yet tokenised."""
        with gc_paused():
            data = prepare(self.config, self.corpus, self.classes)
            return data.leaving_out(self.seen_rows(data))

    def seen_rows(self, data: JobData) -> frozenset[str]:
        """The digests of the rows whose labels the system has been shown. No figure counts those rows."""
        return frozenset()

    # What the marks of the schema ask

    @property
    def trains(self) -> bool:
        return False

    @property
    def needs_partial_model(self) -> bool:
        """Whether the jobs of one must finish first. Their run folders are then given as `partial.paths`."""
        return False

    @property
    def merges_classes(self) -> bool:
        """Whether it turns any number of classes into no and yes."""
        return False

    # Before a job starts

    def check(self) -> None:
        """Raises InputError for whatever can be seen to be wrong without loading weights."""
        _ = self.data

    def idle_keys(self) -> dict[str, str]:
        """Keys that it reads but that cannot change its result on this data, each with the reason."""
        return {}

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        """Values for the run's config that follow from the data, or from the keys that the user has `typed`."""
        return {}

    def other_inputs(self) -> Mapping[str, Any]:
        """Digests of what decides its result besides the config, the data and the backbone, for the job's id."""
        return {}

    # What a user is told

    def notes(self) -> list[str]:
        """Printed before the job starts, and kept in the run."""
        notes = self.data.summary.notes
        return [str(note) for note in notes if self.meets_training_rows or not isinstance(note, TrainingNote)]

    @property
    def meets_training_rows(self) -> bool:
        """Whether the corpus's training rows can bear on its answers. A model that was trained here may know them."""
        config = self.config
        is_trained_now = not config.only_evaluates and config.trainer.takes_steps
        return is_trained_now or bool(config.model_path or config.init)

    def shown_prompt(self) -> Mapping[str, Any] | None:
        """What a language model is asked, which is printed and kept in the run. See `imsl.report.prompts`."""
        return None

    def stand_ins(self) -> list[str]:
        """How the job falls short of a paper's setting, a sentence each."""
        return list(self.data.stand_ins)

    def doubts(self) -> list[str]:
        """Sentences that must stand beside every figure of the job, apart from what its predictions show."""
        return []

    def extra_files(self) -> Mapping[str, Any]:
        """JSON files that a report needs in the run folder, by name."""
        describe = self.corpus.describe
        return {"corpus.json": describe(self.corpus, self.config)} if describe else {}

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        """Printed about the finished job's answers, which are given by the name of their file."""
        if not self.classes:
            return []
        condition = self.data.summary.condition
        name = f"{self.corpus.headline}.{condition}" if condition else self.corpus.headline
        answers = [prediction.prediction for prediction in predictions.get(name, ())]
        if len(answers) > 1 and len(set(answers)) == 1 and answers[0] is not None:
            return [f"the model answers {self.classes[answers[0]]} for every {name} example."]
        return []


def build_system(config: JobConfig) -> Any:
    """The system that `task._target_` names. With a `model_path`, it is that saved model's."""
    saved = SavedModel.open(Path(config.model_path), config.trust_code) if config.model_path else None
    return config.task.create(config, saved)
