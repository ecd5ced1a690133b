"""Chance for a comparison. It is known only if a source says which answers each example allows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from imsl.report.baselines import Baselines
from imsl.report.chance import ChanceTest, choices_against_chance, classes_against_chance
from imsl.report.sources.sheets import Objects, SeenExample
from imsl.report.statistics import Sample


@dataclass(frozen=True)
class Guessing:
    """What can be got right on the `examples` without reading them."""

    examples: Sequence[SeenExample]

    @classmethod
    def of(cls, examples: Sequence[SeenExample]) -> "Guessing | None":
        """None unless every example has its options and its label."""
        return cls(examples) if all(example.options and example.right for example in examples) else None

    @cached_property
    def baselines(self) -> Baselines:
        chance = fmean(len(example.right) / len(example.options) for example in self.examples)
        times_right: Counter[str] = Counter()
        for (_, option), count in self._times_right.items():
            times_right[option] += count
        return Baselines(100 * chance, 100 * max(times_right.values()) / len(self.examples))

    def test(self, accuracy: Sample, answers: Objects) -> ChanceTest:
        """A system's accuracy against chance. `answers` is `[seeds, examples]`."""
        if not self.examples[0].has_classes:
            shuffled = fmean(map(self._in_random_order, answers))
            return choices_against_chance(accuracy, self.baselines.chance / 100, shuffled)

        classes = self.examples[0].options
        codes = {name: code for code, name in enumerate(classes)}
        labels = np.array([codes[example.right[0]] for example in self.examples])
        rows = []
        for own in answers:
            rows.append([codes.get(answer, len(classes)) for answer in own])
        answered = np.where(accuracy.values == 1, labels, rows)  # a scorer may have accepted "(B)" for "B"
        return classes_against_chance(accuracy, labels, answered, len(classes))

    def _in_random_order(self, answers: Sequence[str | None]) -> float:
        """The accuracy of these answers if they were dealt out at random, among examples with equally many options."""
        examples_by_size = Counter(self._sizes)
        times_answered = Counter(zip(self._sizes, answers, strict=True))
        hits = 0.0
        for (size, option), count in self._times_right.items():
            hits += count * times_answered[size, option] / examples_by_size[size]
        return hits / len(self.examples)

    @cached_property
    def _sizes(self) -> list[int]:
        return [len(example.options) for example in self.examples]

    @cached_property
    def _times_right(self) -> Counter[tuple[int, str]]:
        """By an example's number of options and by the option."""
        counts: Counter[tuple[int, str]] = Counter()
        for example in self.examples:
            for option in example.right:
                counts[len(example.options), option] += 1
        return counts
