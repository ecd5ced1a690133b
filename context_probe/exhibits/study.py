"""The runs on one corpus under one protocol and scale, and what their systems are called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from imsl.core.errors import InputError
from imsl.core.runs import Run, read_versioned
from imsl.report.conditions import INTACT, Outcomes
from imsl.report.exhibit import Exhibit, Figure, Table
from imsl.report.probes import Probed, flag_notes, probed_name
from imsl.report.variants import Setting, Variant, caveats, distinguish, settings

CORPUS_NAMES = {"impli": "IMPLI", "fnb": "FNB", "flute": "FLUTE"}
SYSTEM_NAMES = {
    "bart": "BART",
    "bart_iekg": "BART-IEKG",
    "bart_mnli": "BART-MNLI",
    "bart_mnli_iekg": "BART-MNLI-IEKG",
    "mistral": "Mistral",
    "mistral_ft": "Mistral-FT",
    "pier": "PIER+",
    "mistral_likelihood": "Mistral-likelihood",
    "mistral_lora": "Mistral-LoRA",
}
GENERAL = ("bart", "bart_mnli", "mistral", "mistral_ft")
IDIOM_AWARE = ("bart_iekg", "bart_mnli_iekg", "pier")
READY_MADE = "probe"
TRAINING_CONDITION_KEYS = ("perturbation.", "idiom")


@dataclass(frozen=True)
class Model(Probed):
    """`variant` is None for a system of the paper that has no runs."""

    system: str
    variant: Variant | None


@dataclass(frozen=True, eq=False)
class Study:
    corpus: str
    protocol: str
    setting: Setting

    @property
    def corpus_name(self) -> str:
        return CORPUS_NAMES.get(self.corpus) or self.facts.get("name", self.corpus)

    @property
    def paper_systems(self) -> list[str]:
        """The systems that the paper ran on this corpus."""
        systems = [name for name in SYSTEM_NAMES if name in (*GENERAL, *IDIOM_AWARE) and self.corpus in CORPUS_NAMES]
        return [name for name in systems if self.corpus != "fnb" or "mnli" not in name]

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        """`corpus.json`, or nothing if no run finished. A run with the user's own frequencies comes first."""
        found = [(variant, _facts_of(variant.finished[0])) for variant in self.setting.variants if variant.finished]
        ranked = sorted(
            found, key=lambda pair: (not pair[0].config.get("frequency_path"), "missing" in pair[1]["frequency"])
        )
        return ranked[0][1] if ranked else {}

    @cached_property
    def all_models(self) -> list[Model]:
        """Every variant, in the paper's order, whatever it was trained under."""
        groups: dict[tuple[str, str], list[Variant]] = defaultdict(list)
        for variant in self.setting.variants:
            groups[str(variant.config.get("system")), trained_under(variant)].append(variant)
        models = []
        for (system, condition), variants in groups.items():
            by_name: dict[str, list[Variant]] = defaultdict(list)
            for variant in variants:
                by_name[_name(system, condition, variant)].append(variant)
            for name, alike in by_name.items():
                for variant, detail in zip(alike, distinguish(alike), strict=True):
                    outcomes = Outcomes.of(variant, self.facts.get("headline", ""))
                    label = f"{name} ({detail})" if detail else name
                    models.append(Model(label, variant.seeds_text, outcomes, system, variant))
        return sorted(models, key=_order)

    @cached_property
    def models(self) -> list[Model]:
        """Those trained on intact data, and an empty row for each of the paper's systems that has no runs."""
        found = [model for model in self.all_models if model.variant and trained_under(model.variant) == INTACT]
        absent = [name for name in self.paper_systems if all(model.system != name for model in found)]
        missing = [Model(SYSTEM_NAMES[name], "missing", Outcomes({}), name, None) for name in absent]
        return sorted([*found, *missing], key=_order)

    def describe(self, models: Iterable[Model]) -> str:
        """The scale, the protocol, the backbones and the amount of data."""
        variants = variants_of(models)
        backbones = sorted({variant.backbone for variant in variants if variant.backbone})
        is_sample = any(v.record.get("data", {}).get("source") == "demo" for v in self.setting.variants)
        amounts = [self.corpus_name + " (embedded sample)" * is_sample]
        split = self.facts.get("headline", "")
        trained = [variant for variant in variants if variant.config.get("system") != READY_MADE]
        for key, noun, among in (("train", "training", trained), (split, split, self.setting.variants)):
            if counts := sorted({number for variant in among if (number := count(variant, key))}):
                amounts.append(f"{counts[0]:,}{f' to {counts[-1]:,}' if len(counts) > 1 else ''} {noun} examples")
        used = f"Backbone{'s' * (len(backbones) > 1)}: {', '.join(backbones)}. " if backbones else ""
        return f"Scale: {self.setting.scale}. Protocol: {self.protocol}. {used}Data: {', '.join(amounts)}."

    def exhibit(
        self,
        models: Sequence[Model],
        tables: Sequence[Table],
        figures: Sequence[Figure] = (),
        notes: Iterable[str] = (),
    ) -> Exhibit:
        """An exhibit about `models`, which `build` then names."""
        every_note = dict.fromkeys([*notes, *flag_notes(tables), *caveats(variants_of(models))])
        return Exhibit("", "", self.describe(models), tuple(tables), tuple(figures), notes=tuple(every_note))


def studies(runs: Iterable[Run]) -> list[Study]:
    # The protocol is a key of its own: two protocols can read the same examples and still perturb them differently.
    grouped = defaultdict(list)
    for run in runs:
        if run.config.get("study") == "context":
            grouped[str(run.config["data"]["name"]), str(run.config["data"].get("protocol"))].append(run)
    return [Study(*key, setting) for key, members in sorted(grouped.items()) for setting in settings(members)]


def variants_of(models: Iterable[Model]) -> list[Variant]:
    return [model.variant for model in models if model.variant]


def trained_under(variant: Variant) -> str:
    """The name of the condition of the training data."""
    config = variant.config
    name = str(config.get("perturbation.name") or INTACT)
    if name == "keep":
        name = f"keep_{config.get('perturbation.percent')}"
    if config.get("idiom") != "random":
        return name
    return "random" if name == INTACT else f"{name}_random"


def fraction(variant: Variant) -> float:
    return float(variant.config.get("data.fraction") or 1.0)


def count(variant: Variant, split: str) -> int:
    return variant.record.get("data", {}).get("counts", {}).get(split, 0)


def _name(system: str, condition: str, variant: Variant) -> str:
    if system == READY_MADE:
        return probed_name(variant) or f"{variant.backbone}, ready-made"
    share = f" on {100 * fraction(variant):g}%" if fraction(variant) < 1 else ""
    return SYSTEM_NAMES.get(system, system) + share + ("" if condition == INTACT else f", trained under {condition}")


def _order(model: Model) -> tuple[int, str]:
    return [*SYSTEM_NAMES, model.system].index(model.system), model.label


def _facts_of(run: Run) -> dict[str, Any]:
    if not (facts := read_versioned(run.path / "corpus.json")):
        raise InputError(f"{run.path} has no corpus.json. Delete the damaged run folder.")
    return facts
