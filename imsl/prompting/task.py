"""What the systems that prompt a language model share. A study supplies its examples as questions."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from imsl.config.schema import JobConfig
from imsl.data.runs import Prediction
from imsl.data.splits import shuffled
from imsl.errors import InputError
from imsl.prompting.metrics import language_model_metrics
from imsl.prompting.templates import PLACEHOLDER, Prompt, PromptConfig, Prompter, Question, Wording
from imsl.training.datamodule import TaskDataModule
from imsl.training.task import Task


class PromptedConfig(JobConfig):
    prompt: PromptConfig


class PromptedTask(Task):
    config: PromptedConfig
    replies = False  # whether the model answers in words, and not by the likelihood of each option

    @abstractmethod
    def question(self, example: Any) -> Question: ...

    @property
    @abstractmethod
    def wording(self) -> Wording: ...

    @property
    @abstractmethod
    def training_examples(self) -> Sequence[Any]:
        """Those that solved examples may be drawn from."""

    @cached_property
    def prompter(self) -> Prompter:
        wanted = self.config.prompt.examples
        pool = [example for example in self.training_examples if example.label is not None] if wanted else []
        if len(pool) < wanted:
            raise InputError(
                f"prompt.examples={wanted} are drawn from the training rows, and there are {len(pool):,}. "
                "Give a folder with a train file, or divide one file with data.split=true."
            )
        drawn = shuffled(pool, f"{self.config.seed} ", lambda example: repr(self.question(example)))[:wanted]
        return Prompter.of(self.config.prompt, self.wording, list(map(self.question, drawn)), self.replies)

    @cached_property
    def questions(self) -> dict[str, list[Question]]:
        """By split, with their options as the model is shown them."""
        return {
            name: [self.prompter.as_shown(self.question(example)) for example in examples]
            for name, examples in self.data.evaluation.items()
        }

    @cached_property
    def prompts(self) -> dict[str, list[list[Prompt]]]:
        """By split and example, one for each rotation of its options."""
        return {name: list(map(self.prompter.prompts, questions)) for name, questions in self.questions.items()}

    def seen_rows(self, data: TaskDataModule) -> frozenset[str]:
        """Solved examples show the model their labels."""
        shown = data.digests_in_training_split() if self.config.prompt.examples else frozenset()
        return super().seen_rows(data) | shown

    def figures(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return language_model_metrics(predictions, bool(self.data.summary.classes))

    def check(self) -> None:
        super().check()
        self.prompter.check([question for questions in self.questions.values() for question in questions])

    def notes(self) -> list[str]:
        shown = set(PLACEHOLDER.findall(self.prompter.template + self.prompter.answer))
        first = next(iter(self.questions.values()))[0].fields  # a field may go by two names
        unshown = [name for name in self.data.summary.fields if all(first[name] != first.get(own) for own in shown)]
        notes = [f"The prompt does not show the model: {', '.join(unshown)}."] if unshown else []
        return super().notes() + notes + self._option_notes()

    def _option_notes(self) -> list[str]:
        """On the questions of the first split that are asked in a way of their own."""
        split, questions = next(iter(self.questions.items()))
        notes = []
        if blanks := sum(self.prompter.blank_of(question) is not None for question in questions):
            notes.append(f"{blanks:,} of {len(questions):,} {split} questions have a blank, which each option fills.")
        if self.prompter.rotate and self.prompter.lists_options:
            fixed = sum(not self.prompter.rotates(question) for question in questions)
            if fixed:
                notes.append(
                    f"{fixed:,} of {len(questions):,} {split} questions depend on the order of their options, as with "
                    '"all of the above". They are asked in that order only, and left out of the position bias.'
                )
        return notes

    def other_inputs(self) -> Mapping[str, Any]:
        return {**super().other_inputs(), "template": self.prompter.template}
