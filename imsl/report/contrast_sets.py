"""The exhibit of a contrast set: how often each model gets a whole group right, and whether that beats guessing."""

from collections.abc import Sequence
from dataclasses import dataclass

from imsl.data.contrast import all_right, contrast_groups, ordered_share
from imsl.data.metrics import accuracy
from imsl.report.baselines import Baselines
from imsl.report.caveats import caveats
from imsl.report.changes import BySeed
from imsl.report.comparison import model_name
from imsl.report.context_use.grades import FEWEST_CLUSTERS, IN_PART, NO, NO_FINDING, RELIABLE, YES, grade
from imsl.report.dots import dot_plot
from imsl.report.exhibit import Cell, Column, Exhibit, Linked, Percent, Rank, Summary, Table
from imsl.report.explorer import list_rows, to_list
from imsl.report.mistakes import has_texts, mistakes
from imsl.report.repair_rows import CONTRAST, CONTRAST_DEV
from imsl.report.repair_summary import ABOUT_GROUPS
from imsl.report.statistics import Sample, estimate
from imsl.report.variants import Variant, label_variants
from imsl.report.wording import counted, percent_with_interval

FINDINGS = {
    YES: "reads the context rightly",
    IN_PART: "reads the context rightly only in part",
    NO: "is not shown to read the context rightly",
    NO_FINDING: f"cannot be judged on fewer than {FEWEST_CLUSTERS} groups",
}


@dataclass(frozen=True)
class OnContrast:
    """One model's figures on a contrast set.

    Args:
        examples: Its accuracy.
        groups: For each group, whether all its examples are right.
        ordered: For each group, the share of its pairs whose scores are in the right order.
        baselines: Of `groups`.
    """

    examples: Sample
    groups: Sample
    ordered: Sample
    baselines: Baselines

    @classmethod
    def of(cls, by_seed: BySeed) -> "OnContrast | None":
        """None if these predictions have no group with different labels."""
        examples = Sample.of(by_seed, accuracy)
        groups = Sample.of_groups(by_seed, all_right)
        ordered = Sample.of_groups(by_seed, ordered_share)
        if not (examples and groups and ordered):
            return None
        of_first_seed = contrast_groups(next(iter(by_seed.values())))
        return cls(examples, groups, ordered, Baselines.of_groups(list(of_first_seed.values())))

    @property
    def answer(self) -> str:
        """To "Does it read the context rightly?". A model must clearly beat guessing to get more than a no."""
        if len(self.groups.ids) < FEWEST_CLUSTERS:
            return NO_FINDING
        chance = self.baselines.chance / 100
        lowest, _ = estimate(self.groups).interval()
        return NO if lowest <= chance else grade(self.groups.mean, chance, RELIABLE)

    def sentence(self, model: str) -> str:
        """The answer for the model of that name, with its figures."""
        return (
            f"{model} {FINDINGS[self.answer]}: it gets {percent_with_interval(estimate(self.groups))} of "
            f"{counted(len(self.groups.ids), 'group')} wholly right, where guessing gets {self.baselines.chance:.1f}%."
        )


def contrast_split(variants: Sequence[Variant]) -> str:
    """`contrast`, unless none of the variants has scored that."""
    return CONTRAST if any(variant.predictions(CONTRAST) for variant in variants) else CONTRAST_DEV


def contrast_exhibit(name: str, variants: Sequence[Variant]) -> Exhibit | None:
    """Of those variants that have scored a contrast set, if any has. They must be on the same data."""
    split = contrast_split(variants)
    labels = label_variants(variants, model_name)
    results = {}
    for variant in variants:
        result = OnContrast.of(variant.predictions(split))
        if result:
            results[variant] = result
    if not results:
        return None

    data = next(iter(results)).record["data"]["label"]
    baselines = next(iter(results.values())).baselines
    caption = "The share of the groups that are wholly right, with its 95% interval."
    dots = {labels[variant]: [result.groups] for variant, result in results.items()}
    figure = dot_plot(caption, dots, baselines, measure="Pair accuracy")
    answer = " ".join(result.sentence(labels[variant]) for variant, result in results.items())
    question = f"Is the context read rightly on the contrast set of {data}?"
    summary = Summary(question, answer, (), figure, baselines, ABOUT_GROUPS, Rank.SECONDARY)

    lists = {}
    for variant in results:
        if has_texts(variant.predictions(split)):
            title = f"{labels[variant]}: groups with a mistake"
            lists[labels[variant]] = mistakes(title, variant, variant.predictions(split), all_right)
    return Exhibit(
        name,
        "The contrast set",
        f"Data: {data}. Split: {split}.",
        (_table({labels[variant]: result for variant, result in results.items()}, baselines),),
        notes=tuple(caveats(list(results), name_of=model_name)),
        explorer=list_rows("Examples", lists),
        summary=summary,
        is_open=True,
    )


def _table(results: dict[str, OnContrast], baselines: Baselines) -> Table:
    rows: list[list[Cell | Linked]] = []
    for label, result in results.items():
        examples, groups, ordered = (Percent.of(estimate(s)) for s in (result.examples, result.groups, result.ordered))
        rows.append([label, len(result.groups.ids), examples, to_list(groups, label), ordered, result.answer])
    caption = (
        "In percent, with 95% intervals. Pair accuracy is the share of the groups that are wholly right. The ordered "
        "share is that of the pairs whose scores are in the right order, which no threshold can change."
    )
    pair_accuracy = Column("Pair accuracy", baselines=baselines)
    return Table.of(caption, ["Model", "Groups", "Accuracy", pair_accuracy, "Ordered share", "Reads it rightly"], rows)
