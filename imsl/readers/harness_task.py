"""A multiple-choice task of lm-evaluation-harness, loaded by the harness itself. None of its tasks is copied here."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from imsl.errors import InputError

Document = Mapping[str, Any]  # a row of the task's data set
MOST_TASKS_NAMED = 8


class Rendering(NamedTuple):
    """A document in the task's own words.

    Args:
        question: The text before the options. It is empty if the options are beginnings.
        choices: The options.
        ending: If the options are different beginnings of one text, as in WinoGrande, the words that follow each.
    """

    question: str
    choices: Sequence[str]
    ending: str | None = None


@dataclass(frozen=True, eq=False)
class HarnessTask:
    """What we ask of one of the harness's `ConfigurableTask` objects."""

    name: str
    task: Any

    @classmethod
    def load(cls, name: str, include_path: str | None) -> "HarnessTask":
        """Finds the task in the folder `include_path`, or else among the harness's own, and reads its data."""
        manager = _manager_with(name, include_path)
        if name not in manager.all_subtasks:
            raise _no_such_task(name, manager)
        try:
            (task,) = manager.load([name])["tasks"].values()
        except Exception as error:  # a task is code, which may fail in any way, and mostly does in its download
            reason = " ".join(f"{type(error).__name__}: {error}".split())[:400]
            raise InputError(f"data.task={name} could not be loaded by the harness: {reason}") from error

        if task.OUTPUT_TYPE != "multiple_choice":
            raise InputError(f"data.task={name} is of the type {task.OUTPUT_TYPE}. Only multiple_choice can be scored.")
        if task.config.doc_to_image or task.config.doc_to_audio:
            raise InputError(f"data.task={name} has images or sound, and only texts can be scored.")
        return cls(name, task)

    def documents(self) -> dict[str, Sequence[Document]]:
        """By split. `train` has those that the task's solved examples are drawn from."""
        task = self.task
        config = task.config
        scored_split = config.test_split or config.validation_split
        examples_split = task.fewshot_cfg.split or config.training_split

        splits = {}
        if task.fewshot_cfg.samples:
            splits["train"] = task.fewshot_docs()
        elif examples_split and examples_split != scored_split:  # or a solved example would be one of the questions
            splits["train"] = task.fewshot_docs() if task.fewshot_cfg.split else task.training_docs()
        # Some tasks take their solved examples from the validation split, which then cannot be scored too.
        is_dev_for_examples = "train" in splits and examples_split == config.validation_split
        if config.validation_split and not (is_dev_for_examples and config.test_split):
            splits["dev"] = task.validation_docs()
        if config.test_split:
            splits["test"] = task.test_docs()
        return {name: list(documents) for name, documents in splits.items()}

    def render(self, document: Document, is_solved: bool = False) -> Rendering:
        """A task may word its solved examples in another way than its questions."""
        task = self.task
        own = task.fewshot_cfg if is_solved else task.config
        choices = [str(choice) for choice in task.doc_to_choice(document, own.doc_to_choice)]
        if task.multiple_input:
            return Rendering("", choices, str(task.doc_to_target(document, own.doc_to_target)))
        return Rendering(str(task.doc_to_text(document, own.doc_to_text)), choices)

    def right_options(self, document: Document, choices: Sequence[str]) -> list[int]:
        """Their indices. There are none if the document's label is withheld."""
        task = self.task
        if callable(task.config.process_results):
            return [index for index in range(len(choices)) if self._scores_as_right(document, index, len(choices))]
        target = task.doc_to_text(document) if task.multiple_input else task.doc_to_target(document)
        if isinstance(target, str):
            return [choices.index(target)] if target in choices else []
        targets = target if isinstance(target, list) else [target]
        return [index for index in targets if isinstance(index, int) and 0 <= index < len(choices)]

    def _scores_as_right(self, document: Document, chosen: int, count: int) -> bool:
        """A task that judges answers with code of its own is shown a model that is sure of one option."""
        results = [(0.0, True) if index == chosen else (-100.0, False) for index in range(count)]
        judged = self.task.process_results(document, results)
        if not isinstance(judged.get("acc"), int | float):
            raise InputError(
                f"data.task={self.name} has no right options: its own code gives {', '.join(judged)}, and no acc."
            )
        return bool(judged["acc"] > 0.5)

    def instruction(self, document: Document) -> str:
        return self.task.resolve_field(document, self.task.config.description) or ""

    def answer_start(self, document: Document, is_solved: bool) -> str:
        own = self.task.fewshot_cfg if is_solved else self.task.config
        return self.task.resolve_field(document, own.gen_prefix) or ""

    @property
    def separator(self) -> str:
        return str(self.task.config.target_delimiter)

    @property
    def between_examples(self) -> str:
        return str(self.task.fewshot_cfg.fewshot_delimiter)

    @property
    def takes_first_examples(self) -> bool:
        """Whether its solved examples are the first of their split, and are not drawn at random."""
        return bool(self.task.fewshot_cfg.sampler == "first_n")

    @property
    def metrics(self) -> list[str]:
        return list(self.task.aggregation())

    def notes(self) -> list[str]:
        """On where our figures may mean something else than the harness's."""
        notes = []
        if callable(self.task.config.process_results):
            notes.append(
                f"{self.name} computes its metrics with code of its own. The accuracy here is the share of the "
                "questions whose likeliest option that code takes for right, which may be another figure."
            )
        examples = self.task.config.num_fewshot
        if examples:
            notes.append(
                f"The harness gives {self.name} {examples} solved examples, as prompt.examples={examples} does."
            )
        return notes


def _manager_with(name: str, include_path: str | None) -> Any:
    try:
        from lm_eval import utils
        from lm_eval.tasks import TaskManager
    except ImportError as error:
        raise InputError("data=harness needs lm-evaluation-harness: pip install lm-eval") from error
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    # The harness compiles a template anew for each document, which would take minutes for a large training split.
    if not hasattr(utils.env.from_string, "cache_info"):
        utils.env.from_string = lru_cache(maxsize=256)(utils.env.from_string)

    if include_path is None:
        return TaskManager()
    folder = Path(include_path).expanduser()
    if not folder.is_dir():
        raise InputError(f"data.include_path: {folder} is no folder. Name the one that holds your task's YAML file.")
    # The harness takes several seconds to list its own thousands of tasks.
    own = TaskManager(include_path=folder, include_defaults=False)
    return own if name in own.all_subtasks else TaskManager(include_path=folder)


def _no_such_task(name: str, manager: Any) -> InputError:
    if name in manager.all_tasks:
        members = [task for task in manager.all_subtasks if task.startswith(name)][:MOST_TASKS_NAMED]
        examples = f", such as {','.join(members)}" if members else ""
        return InputError(f"data.task={name} is a group of tasks. Name one, or sweep over several with -m{examples}.")
    similar = get_close_matches(name, manager.all_subtasks, MOST_TASKS_NAMED)
    advice = f"Did you mean {', '.join(similar)}?" if similar else "`lm-eval ls tasks` lists them."
    return InputError(
        f"data.task={name} is no task of the harness. {advice} Give your own as data.include_path=FOLDER."
    )
