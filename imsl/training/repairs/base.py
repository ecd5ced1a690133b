"""What a repair is given, and what it gives back."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class TrainingExample:
    """An example, and how it is to be trained on. A repair changes one with `dataclasses.replace`.

    Args:
        example: Its texts and its label.
        answers: The indices of its right class or candidates.
        group: Equal for examples with the same partial input.
        partial: The calibrated probability of each class or candidate, from a partial model that never saw it.
        weight: Of its loss.
        bias: Is added to the model's logits in training, and never when it predicts.

    >>> from imsl.training.repairs import TrainingExample
    >>> TrainingExample(None, answers=(1,), partial=(0.25, 0.75)).partial_probability
    0.75
    """

    example: Any
    answers: tuple[int, ...]
    group: str = ""
    partial: tuple[float, ...] = ()
    weight: float = 1.0
    bias: tuple[float, ...] = ()

    @property
    def partial_probability(self) -> float:
        """Of its label."""
        return sum(self.partial[index] for index in self.answers)


@dataclass(frozen=True)
class TrainingSet:
    """A job's training data.

    Args:
        examples: As they would be trained on without a repair.
        seed: The job's.
        classes: Their names. A choice has none.
        default_class: The label of an example whose context has nothing to do with it, if the data has such a label.
        swapped: Gives those examples the contexts of others. It leaves out any that cannot take one.

    >>> from imsl.training.repairs import TrainingExample, TrainingSet
    >>> len(TrainingSet([TrainingExample(None, answers=(1,))]).examples)
    1
    """

    examples: Sequence[TrainingExample]
    seed: int = 0
    classes: Sequence[str] = ()
    default_class: int | None = None
    swapped: Callable[[Sequence[TrainingExample]], list[TrainingExample]] = list


class Repair(ABC):
    """Changes what a model is trained on. Its weights are then scaled to a mean of 1.

    >>> from imsl.training.repairs import Repair, TrainingExample, TrainingSet
    >>> class KeepHard(Repair):
    ...     def __call__(self, data):
    ...         return [example for example in data.examples if example.partial_probability < 0.5]
    >>> KeepHard()(TrainingSet([TrainingExample(None, answers=(1,), partial=(0.25, 0.75))]))
    []
    """

    needs_partial_model = True  # if not, none is trained, and the examples' `partial` is empty
    writes_examples = False  # into the run folder, as kept.jsonl

    @abstractmethod
    def __call__(self, data: TrainingSet) -> Sequence[TrainingExample]:
        """The examples to train on."""

    def epoch(self, examples: Sequence[TrainingExample], generator: random.Random) -> Sequence[int]:
        """The indices of one epoch's examples, in their order. Every epoch must have equally many."""
        return generator.sample(range(len(examples)), len(examples))
