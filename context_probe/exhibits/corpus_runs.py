"""The runs on one corpus under one protocol and scale, and what their systems are called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from imsl.conditions.condition import condition_name
from imsl.data.files import read_published
from imsl.data.runs import Run, read_versioned
from imsl.errors import InputError
from imsl.report.caveats import caveats
from imsl.report.changes import INTACT, ConditionPredictions
from imsl.report.comparison import system_name
from imsl.report.departures import lasting_departures
from imsl.report.exhibit import DEPARTURE, Exhibit, Figure, Summary, Table
from imsl.report.gains import Probed
from imsl.report.probes import flag_notes, probed_name
from imsl.report.variants import Setting, Variant, amount, label_variants, settings
from imsl.report.wording import with_condition

# Those of the paper.
CORPUS_NAMES = {name: read_published("names.yaml")["corpora"][name] for name in ("impli", "fnb", "flute")}
SYSTEM_NAMES: dict[str, str] = read_published("names.yaml")["context"]
GENERAL = ("bart", "bart_mnli", "mistral", "mistral_ft")
IDIOM_AWARE = ("bart_iekg", "bart_mnli_iekg", "pier")
READY_MADE = "probe"
SHUFFLE = "shuffle"
TRAINING_CONDITION_KEYS = ("perturbation.", "idiom")


@dataclass(frozen=True)
class Model(Probed):
    """`variant` is None for a system of the paper that has no runs."""

    system: str
    variant: Variant | None


@dataclass(frozen=True, eq=False)
class CorpusRuns:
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
        found.sort(
            key=lambda pair: (
                not pair[0].config.get("frequency_path"),
                pair[1]["frequency"].get("source") != "COCA",
                "missing" in pair[1]["frequency"],
            )
        )
        return found[0][1] if found else {}

    @cached_property
    def all_models(self) -> list[Model]:
        """Every variant, in the paper's order, whatever it was trained under."""
        split, labels = self.facts.get("headline", ""), label_variants(self.setting.variants, _name)
        models = (
            Model(
                label,
                v.seeds_text,
                ConditionPredictions.of(v, split),
                v.config["system"],
                v,
                is_trained_intact=trained_under(v) == INTACT,
            )
            for v, label in labels.items()
        )
        return sorted(models, key=_order)

    @cached_property
    def models(self) -> list[Model]:
        """Those trained on intact data, and an empty row for each of the paper's systems that has no runs."""
        found = [model for model in self.all_models if model.variant and trained_under(model.variant) == INTACT]
        absent = [name for name in self.paper_systems if all(model.system != name for model in found)]
        missing = [Model(SYSTEM_NAMES[name], "missing", ConditionPredictions({}), name, None) for name in absent]
        return sorted([*found, *missing], key=_order)

    @property
    def data_name(self) -> str:
        """In a sentence."""
        return f"the sample that stands in for {self.corpus_name}" if self.setting.is_sample else self.corpus_name

    def describe(self, models: Iterable[Model]) -> str:
        variants, split = variants_of(models), self.facts.get("headline", "")
        name = f"{self.corpus_name} (embedded sample)" if self.setting.is_sample else self.corpus_name
        trained = filter(is_trained, variants)
        scored = amount(self.setting.variants, split, f"{split} examples")
        data = name, amount(trained, "train", "training examples"), scored
        return self.setting.describe(variants, data, self.protocol)

    def exhibit(
        self,
        models: list[Model],
        tables: Sequence[Table],
        figures: Sequence[Figure] = (),
        notes: Iterable[str] = (),
        summary: Summary | None = None,
    ) -> Exhibit:
        """An exhibit about `models`, which the catalogue then names."""
        every_note = dict.fromkeys([*notes, *flag_notes(tables), *caveats(variants_of(models))])
        shown = tuple(tables), tuple(figures)
        return Exhibit("", "", self.describe(models), *shown, notes=tuple(every_note), summary=summary)


def by_corpus(runs: Iterable[Run]) -> list[CorpusRuns]:
    # The protocol is a key of its own: two protocols can read the same examples and still perturb them differently.
    grouped = defaultdict(list)
    for run in runs:
        grouped[str(run.config["data"]["name"]), str(run.config["data"].get("protocol"))].append(run)
    return [CorpusRuns(*key, setting) for key, members in sorted(grouped.items()) for setting in settings(members)]


def variants_of(models: Iterable[Model]) -> list[Variant]:
    return [model.variant for model in models if model.variant]


def shuffle_notes(models: Iterable[Model]) -> list[str]:
    """How the contexts that those models were scored on were shuffled, if that is not as the paper says."""
    shuffled = variants_of(model for model in models if SHUFFLE in model.answers.predictions)
    sentences = (sentence for variant in shuffled for sentence in lasting_departures("shuffling", variant))
    return [DEPARTURE + sentence for sentence in dict.fromkeys(sentences)]


def is_trained(variant: Variant) -> bool:
    """Whether its job took any step on the training rows."""
    takes_steps = 0 not in (variant.config.get("trainer.max_epochs"), variant.config.get("trainer.max_steps"))
    return takes_steps and variant.config["system"] != READY_MADE and not variant.config["evaluate_only"]


def trained_under(variant: Variant) -> str:
    """The name of the condition of the training data."""
    config = variant.config
    name = str(config.get("perturbation.name") or INTACT)
    share = f"_{config.get('perturbation.percent')}" if name == "keep" else ""
    return condition_name(name + share, config.get("idiom", "kept"))


def _name(variant: Variant) -> str:
    system, condition = variant.config["system"], trained_under(variant)
    if system == READY_MADE:
        return probed_name(variant) or variant.config.get("predictor._target_") or f"{variant.backbone}, ready-made"
    if variant.config["evaluate_only"]:
        return system_name(variant)
    share = f" on {100 * variant.fraction:g}%" if variant.fraction < 1 else ""
    training = "" if condition == INTACT else f", trained {with_condition(condition)}"
    return SYSTEM_NAMES.get(system, system) + share + training


def _order(model: Model) -> tuple[int, str]:
    return [*SYSTEM_NAMES, model.system].index(model.system), model.label


def _facts_of(run: Run) -> dict[str, Any]:
    if not (facts := read_versioned(run.path / "corpus.json")):
        raise InputError(f"{run.path} has no corpus.json. Delete the damaged run folder.")
    return facts
