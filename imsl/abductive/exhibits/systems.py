"""Which runs are which system, and what they are called."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from imsl.data.files import read_published
from imsl.data.metrics import accuracy
from imsl.report.variants import Variant, distinguish

FOCAL = "joint_softmax_focal"
CROSS_ENTROPY = "pair_cross_entropy"
GAMMAS, ALPHAS = (1.0, 2.0, 3.0), (0.45, 0.5, 0.55)
LOW_FRACTIONS = (0.01, 0.02, 0.05, 0.1)


def display(name: str | None) -> str:
    return read_published("names.yaml")["abductive"].get(str(name), str(name))


@dataclass(frozen=True)
class PaperSystem:
    """The choices that make a row. Variants that share them differ in backbone, recipe or the like."""

    name: str
    head: str | None = None
    loss: str | None = None
    gamma: float | None = None
    alpha: float | None = None

    @classmethod
    def of(cls, variant: Variant) -> "PaperSystem":
        config = variant.config
        system = cls(config["system"], config.get("head.name"), config.get("loss.name"))
        if system.loss != FOCAL:
            return system
        return replace(system, gamma=config.get("loss.gamma"), alpha=config.get("loss.alpha"))

    def with_loss(self, loss: str | None) -> "PaperSystem":
        gamma, alpha = (IMSL.gamma, IMSL.alpha) if loss == FOCAL else (None, None)
        return replace(self, loss=loss, gamma=gamma, alpha=alpha)

    @property
    def label(self) -> str:
        usual = USUAL.get(self.name, PaperSystem(self.name))
        parts = [display(self.name)]
        if self.head != usual.head:
            parts.append(f"{display(self.head)} head" if self.head == "linear" else display(self.head))
        if self.loss != usual.loss or self.name == L2R2.name:
            parts.append(display(self.loss))
        if self != self.with_loss(self.loss):
            parts.append(f"γ={self.gamma:g}, α={self.alpha:g}")
        return ", ".join(parts)


MAJORITY = PaperSystem("majority")
GPT, BERT, ROBERTA = (PaperSystem(name, "linear", CROSS_ENTROPY) for name in ("gpt", "bert", "roberta"))
L2R2 = PaperSystem("l2r2", "linear", "list_net")
MHKA = PaperSystem("mhka", "knowledge_attention", CROSS_ENTROPY)
IMSL = PaperSystem("imsl", "bilstm", FOCAL, 2.0, 0.55)
WITHOUT_BILSTM = replace(IMSL, head="linear")
USUAL = {system.name: system for system in (MAJORITY, GPT, BERT, ROBERTA, L2R2, MHKA, IMSL)}
GRID = tuple(replace(IMSL, gamma=gamma, alpha=alpha) for gamma in GAMMAS for alpha in ALPHAS)


@dataclass(frozen=True)
class SystemRow:
    """`variant` is None where a system has no runs. `detail` tells variants of one system apart."""

    system: PaperSystem
    variant: Variant | None
    detail: str = ""

    def named(self, label: str) -> str:
        return f"{label} ({self.detail})" if self.detail else label

    @property
    def label(self) -> str:
        return self.named(self.system.label)

    @property
    def backbone(self) -> str | None:
        return self.variant.backbone if self.variant else None

    @property
    def seeds(self) -> str:
        return self.variant.seeds_text if self.variant else "missing"


def rows(systems: Iterable[PaperSystem], variants: Sequence[Variant]) -> list[SystemRow]:
    """A row for each variant of each system, and one for each system that has none."""
    result = []
    for system in dict.fromkeys(systems):
        found = matching(system, variants)
        # Backbones are named even where they have a column, as a row's label is also used alone.
        named = [SystemRow(system, variant, detail) for variant, detail in zip(found, distinguish(found), strict=True)]
        result += sorted(named, key=lambda row: row.detail) or [SystemRow(system, None)]
    return result


def matching(system: PaperSystem, variants: Iterable[Variant]) -> list[Variant]:
    return [variant for variant in variants if PaperSystem.of(variant) == system]


def present(variants: Iterable[Variant]) -> list[PaperSystem]:
    return sorted(set(map(PaperSystem.of, variants)), key=lambda system: system.label)


def at_main_fraction(variants: Sequence[Variant]) -> list[Variant]:
    """The variants at the share of the training data that most systems were run on; the larger share on a tie."""
    by_fraction = defaultdict(list)
    for variant in variants:
        by_fraction[variant.fraction].append(variant)
    return by_fraction[max(by_fraction, key=lambda share: (len(present(by_fraction[share])), share))]


def dev_accuracy(variant: Variant) -> float:
    """The only figure that anything is chosen by."""
    sample = variant.sample("dev", accuracy)
    return sample.mean if sample else -1.0


def comparable(first: Variant, second: Variant) -> bool:
    """Within a system, only the head and loss may differ. Between systems, each keeps its own recipe."""
    if first.config["system"] != second.config["system"]:
        return first.backbone == second.backbone and first.fraction == second.fraction
    ours, theirs = PaperSystem.of(first), PaperSystem.of(second)
    head_keys = ("head.",) if ours.head != theirs.head else ()
    loss_keys = ("loss.",) if ours.loss != theirs.loss else ("loss.gamma", "loss.alpha")
    return first.matches(second, apart_from=(*head_keys, *loss_keys))


def counterpart(variant: Variant, system: PaperSystem, variants: Iterable[Variant]) -> Variant | None:
    """The finished variant of `system` to compare `variant` with: of the comparable ones, the best on dev."""
    found = [other for other in matching(system, variants) if dev_accuracy(other) >= 0 and comparable(variant, other)]
    return max(found, key=dev_accuracy, default=None)


def preference(variant: Variant) -> tuple[bool, float]:
    """Orders the variants of one system: a true reproduction first, then the best on dev."""
    return not variant.is_stand_in, dev_accuracy(variant)
