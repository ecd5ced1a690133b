"""What Cheng and Bhat (2024) print."""

from collections.abc import Mapping
from dataclasses import dataclass

from context_probe.exhibits.corpus_runs import SYSTEM_NAMES
from imsl.conditions.condition import condition_name
from imsl.data.files import read_published

FACTS = read_published("context_facts.yaml")
CLASS_SIZES: dict[str, dict[str, int]] = FACTS["class_sizes"]
TOLERANCE = 0.25  # points; many totals are off by a few examples, which changes no conclusion

CAPTION = "The paper's figures (Cheng and Bhat 2024) are for full-size models, all of the data and the paper protocol."
_COLUMNS = ("positive_accuracy", "negative_accuracy", "antonym_accuracy")


@dataclass(frozen=True)
class Result:
    """In percent. `implied` is the total that the class accuracies add up to."""

    accuracy: float
    by_class: Mapping[str, float]
    implied: float

    @property
    def flags(self) -> list[str]:
        differs = abs(self.accuracy - self.implied) > TOLERANCE
        return [f"the paper's classes give {self.implied:.2f}, not its {self.accuracy:.2f}"] if differs else []


def remarks(corpus: str) -> list[str]:
    """On how the paper's examples differ from ours."""
    return [note] if (note := FACTS["other_examples"].get(corpus)) else []


def result(corpus: str, system: str, condition: str) -> Result | None:
    for row in read_published("context_probe.csv"):
        printed = row["dataset"], row["system"], condition_name(row["context"], row["idiom"])
        if printed == (corpus, SYSTEM_NAMES.get(system), condition):
            sizes = CLASS_SIZES[corpus]
            by_class = {name: float(row[column]) for name, column in zip(sizes, _COLUMNS, strict=False)}
            implied = sum(by_class[name] * size for name, size in sizes.items()) / sum(sizes.values())
            return Result(float(row["accuracy"]), by_class, implied)
    return None
