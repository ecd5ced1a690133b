"""Whether the partial input beats chance. It is the first sentence of every diagnosis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from imsl.data.linking import joined_names
from imsl.data.trained_rows import row_digest
from imsl.report.chance import ChanceTest, against_chance
from imsl.report.changes import BySeed
from imsl.report.estimates import LEVEL
from imsl.report.statistics import holm
from imsl.report.wording import percent_with_interval


def plain_chance_test(by_seed: BySeed, has_classes: bool) -> ChanceTest | None:
    """The test of a diagnosis, for which a right candidate that mostly stands first is a shortcut like any other.

    The test of a comparison discounts that, and so can find nothing where the right candidate always stands first.
    """
    return against_chance(by_seed.values(), has_classes=has_classes, allows_for_places=False)


def partial_input_test(by_seed: BySeed, has_classes: bool) -> ChanceTest | None:
    """`plain_chance_test` for a partial input. A question that comes with several passages counts once without them."""
    if has_classes:  # there, it is the very shortcut that one phrase or hypothesis mostly has one class
        return plain_chance_test(by_seed, has_classes)
    joined = {}
    for seed, predictions in by_seed.items():
        clusters = joined_names(
            [one.cluster for one in predictions], [input_key(one.details["texts"]) for one in predictions]
        )
        joined[seed] = [
            replace(prediction, details={**prediction.details, "cluster": cluster})
            for prediction, cluster in zip(predictions, clusters, strict=True)
        ]
    return plain_chance_test(joined, has_classes)


def input_key(texts: Sequence[str]) -> str:
    """Equal for two inputs with the same texts, in whatever order."""
    return row_digest((), texts)


@dataclass(frozen=True)
class PartialResult:
    """What one system gets without the context."""

    name: str
    test: ChanceTest

    @property
    def lead(self) -> float:
        """Its accuracy less chance."""
        return self.test.accuracy.value - self.test.chance


@dataclass(frozen=True)
class ShortcutFinding:
    """The results of all the systems that were tried on one partial input.

    Args:
        partial_input: In words, such as "the candidates".
        results: At least one.
    """

    partial_input: str
    results: Sequence[PartialResult]

    @cached_property
    def above_chance(self) -> list[PartialResult]:
        """Those that beat chance, the best first. Each further system is another try, so the tests are corrected."""
        p_values = holm([result.test.p_value if result.test.beats_chance else 1.0 for result in self.results])
        clear = [result for result, p_value in zip(self.results, p_values, strict=True) if p_value < LEVEL]
        return sorted(clear, key=lambda result: -result.lead)

    @property
    def sentence(self) -> str:
        best = max(self.above_chance or self.results, key=lambda result: result.lead)
        direction = "above" if best.lead >= 0 else "below"
        chance = "that its answers would get in a random order" if best.test.is_shuffled else "of chance"
        figures = (
            f"gets {percent_with_interval(best.test.accuracy)} right, which is {100 * abs(best.lead):.1f} points "
            f"{direction} the {best.test.chance:.1%} {chance}"
        )
        count = len(self.results)
        name = best.name if count == 1 else f"{best.name}, the best of {count} systems,"
        if self.above_chance:
            return f"The partial input beats chance: from {self.partial_input} alone, {name} {figures}."

        sentence = f"The partial input is not shown to beat chance: from {self.partial_input} alone, {name} {figures}"
        if best.test.beats_chance:
            return f"{sentence}. Among so many tries, that could be luck."
        return f"{sentence}."
