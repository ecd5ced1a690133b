"""A way of training as a row of the exhibit of repairs, and which rows it is compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from imsl.data.contrast import all_right, contrast_groups, ordered_share
from imsl.data.metrics import accuracy
from imsl.report.baselines import Baselines
from imsl.report.changes import BySeed
from imsl.report.estimates import Estimate
from imsl.report.statistics import Sample, compare
from imsl.report.variants import Variant

PLAIN, CLASS_WEIGHTS, THRESHOLD = "plain", "class_weights", "plain, threshold moved"
CONTRAST, CONTRAST_DEV = "contrast", "contrast_dev"
CONTROLS = (PLAIN, THRESHOLD, CLASS_WEIGHTS)
ALIKE = ("system", "backbone.name", "data.fraction")  # a repair is compared only with rows that share these


@dataclass(frozen=True)
class RepairRow:
    label: str
    kind: str  # the repair's name, PLAIN or THRESHOLD
    variant: Variant
    files: Mapping[str, BySeed]  # its predictions by split, which a moved threshold changes
    natural: Sample | None
    contrast: Mapping[str, Sequence[Sample | None]]  # by split, its accuracy, pair accuracy and ordered share

    @classmethod
    def of(cls, label: str, kind: str, variant: Variant, files: Mapping[str, BySeed], natural: str) -> "RepairRow":
        contrast = {split: _contrast_samples(files[split]) for split in (CONTRAST, CONTRAST_DEV)}
        return cls(label, kind, variant, files, Sample.of(files[natural], accuracy), contrast)

    def pairs(self, split: str = CONTRAST) -> Sample | None:
        return self.contrast[split][1]

    def group_count(self, split: str) -> int:
        """The number of contrast groups behind its pair accuracy."""
        pairs = self.pairs(split)
        return len(pairs.ids) if pairs else 0

    def pair_baselines(self, split: str) -> Baselines:
        first = next(iter(self.variant.predictions(split).values()))
        return Baselines.of_groups(list(contrast_groups(first).values()))

    @property
    def choosing_figure(self) -> float:
        return pairs.mean if (pairs := self.pairs(CONTRAST_DEV)) else 0


def best_of(rows: Sequence[RepairRow], kind: str, like: RepairRow) -> RepairRow | None:
    """Of that kind, by its pairs in `contrast_dev`. Without those, the first that was run."""
    ours = [like.variant.config.get(key) for key in ALIKE]
    own = (row for row in rows if row.kind == kind and [row.variant.config.get(key) for key in ALIKE] == ours)
    return max(own, key=lambda row: row.choosing_figure, default=None)


def difference_of(ours: Sample | None, theirs: Sample | None) -> Estimate | None:
    return compare(ours, theirs) if ours and theirs and ours.ids == theirs.ids else None


def _contrast_samples(by_seed: BySeed) -> list[Sample | None]:
    return [Sample.of(by_seed, accuracy), *(Sample.of_groups(by_seed, metric) for metric in (all_right, ordered_share))]
