"""Sorts runs into what may be averaged (a variant's seeds) and what may be compared (a setting's variants)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from imsl.config.schema import PUBLIC_CORPORA, JobConfig
from imsl.config.types import Mark, is_under
from imsl.data.files import fingerprint
from imsl.data.folds import pool_folds
from imsl.data.metrics import Metric
from imsl.data.runs import Prediction, Run, flatten, is_renamed
from imsl.errors import InputError
from imsl.report.baselines import Baselines
from imsl.report.statistics import Sample
from imsl.report.wording import as_typed

__all__ = ["Variant", "settings"]

NO_EFFECT = JobConfig.marked(Mark.NO_EFFECT)
MECHANICS = JobConfig.marked(Mark.MECHANICS)
# A run from before a key was added had its default.
DEFAULTS = {key.name: key.default for key in JobConfig.declared_keys() if isinstance(key.default, str | int | float)}
# The starts of the notes that a report opens with.
STAND_IN = "Stand-in: "
LEFT_OUT = "Left out: "
TELLING_KEYS = ("backbone.name", "system", "recipe", "head.name", "loss.name", "repair.name")
SCORING = ("conditions", "evaluate", "data_map")  # keys that do not change the model


def describing_config(run: Run) -> dict[str, Any]:
    """The run's keys that can tell it from another variant, flat and dotted."""
    config = {}
    for key, value in (DEFAULTS | flatten(run.config)).items():
        if key in ("seed", "partial.paths") or is_under(key, NO_EFFECT):
            continue
        is_whole_float = isinstance(value, float) and value.is_integer()
        config[key] = int(value) if is_whole_float else value  # gamma=2.0 is gamma=2
    return config


@dataclass(frozen=True, eq=False)
class Variant:
    """Runs that differ in seed alone, one for each seed, whatever became of them."""

    id: str
    runs: tuple[Run, ...]
    _predictions: dict[str, dict[int, list[Prediction]]] = field(default_factory=dict, repr=False)
    _samples: dict[tuple[str, Metric, str | None], Sample | None] = field(default_factory=dict, repr=False)

    @cached_property
    def config(self) -> Mapping[str, Any]:
        """The config that its runs share, with dotted keys."""
        return describing_config(self.runs[0])

    @cached_property
    def finished(self) -> tuple[Run, ...]:
        return tuple(run for run in self.runs if run.status == "finished")

    @property
    def record(self) -> Mapping[str, Any]:
        return (self.finished or self.runs)[0].record

    @property
    def backbone(self) -> str | None:
        """None for a system without a model, although a sweep hands its `backbone.name` to every job."""
        has_model = self.record.get("execution", "not recorded") is not None
        return self.config.get("backbone.name") if has_model else None

    @property
    def fraction(self) -> float:
        """The share of the training data that it was trained on."""
        return float(self.config["data.fraction"])

    @property
    def condition(self) -> str | None:
        """The condition that it was trained under, if its input was not intact."""
        return self.record.get("data", {}).get("condition")

    @property
    def classes(self) -> Sequence[str]:
        """The names of its classes. There are none where the answers are an example's own candidates."""
        return self.record["data"].get("classes", ())

    @property
    def fields(self) -> Sequence[str]:
        """The names of an example's texts, but for its candidates."""
        return self.record["data"].get("fields", ())

    @property
    def is_stand_in(self) -> bool:
        """Does it fall short of its paper's model or data?"""
        is_whole = self.config["scale"] == "paper" and self.record["data"]["source"] == "real"
        return not is_whole or bool(self.record.get("stand_ins"))

    def count(self, key: str) -> int:
        """One of the counts of its data, such as `dev`."""
        return self.record.get("data", {}).get("counts", {}).get(key, 0)

    def matches(self, other: "Variant", apart_from: tuple[str, ...]) -> bool:
        """Whether the two were trained alike, but for the keys that start with one of `apart_from`."""
        keys = (key for key in {*self.config, *other.config} if not key.startswith(apart_from) and key not in MECHANICS)
        return all(self.config.get(key) == other.config.get(key) for key in keys)

    @property
    def seeds_text(self) -> str:
        """How many seeds it has, such as `5`, `3 (2 failed)` or `1 unfinished`."""
        lost = Counter(run.status for run in self.runs if run.status != "finished")
        losses = ", ".join(f"{count} {status}" for status, count in sorted(lost.items()))
        if not self.finished:
            return losses
        return f"{len(self.finished)} ({losses})" if losses else str(len(self.finished))

    def predictions(self, name: str) -> Mapping[int, Sequence[Prediction]]:
        """The predictions file `name` by seed. It is empty if a finished run lacks it: a row's figures share seeds."""
        if name not in self._predictions:
            complete = all(name in run.prediction_names() for run in self.finished)
            self._predictions[name] = {run.config["seed"]: run.predictions(name) for run in self.finished if complete}
        return self._predictions[name]

    def baselines(self, name: str) -> Baselines | None:
        return Baselines.of(next(iter(self.predictions(name).values()), ()))

    def sample(self, name: str, metric: Metric, cluster: str | None = None) -> Sample | None:
        """A metric for each seed and labelled example, or None if there are none.

        Args:
            name: Of a predictions file, such as `dev`.
            metric: Such as `imsl.data.metrics.accuracy`.
            cluster: A field of the predictions that dependent examples share, if it is not the field `cluster`.

        >>> import imsl
        >>> from imsl.report.variants import settings
        >>> from imsl.data.metrics import accuracy
        >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
        >>> settings([run])[0].variants[0].sample("dev", accuracy).values.shape
        (1, 60)
        """
        key = name, metric, cluster
        if key not in self._samples:
            by_seed = self.predictions(name)
            try:
                self._samples[key] = Sample.of(by_seed, metric, cluster)
            except InputError as error:
                raise InputError(f"{self.runs[0].path}, {name}: {error} Delete the damaged run folder.") from error
        return self._samples[key]


@dataclass(frozen=True)
class Setting:
    """Variants of one scale on the same data. Those of different settings never meet in a table."""

    scale: str
    fingerprint: str
    variants: tuple[Variant, ...]

    @property
    def data_label(self) -> str:
        labels = (variant.record.get("data", {}).get("label") for variant in self.variants)
        return next(filter(None, labels), None) or str(self.variants[0].config.get("data.name"))

    @property
    def is_sample(self) -> bool:
        return any(variant.record.get("data", {}).get("source") == "demo" for variant in self.variants)

    @property
    def is_users_data(self) -> bool:
        return self.variants[0].config.get("data.name") not in PUBLIC_CORPORA

    def describe(self, variants: Sequence[Variant], data: Iterable[str | None], protocol: str | None = None) -> str:
        """The scale, the backbones of `variants`, and what `data` says."""
        backbones = sorted({variant.backbone for variant in variants if variant.backbone})
        facts = {
            "Scale": None if self.is_users_data else self.scale,  # for which it only chooses defaults
            "Protocol": protocol,
            "Backbones" if len(backbones) > 1 else "Backbone": ", ".join(backbones),
            "Data": ", ".join(filter(None, data)),
        }
        return " ".join(f"{name}: {value}." for name, value in facts.items() if value)


def amount(variants: Iterable[Variant], key: str, noun: str) -> str | None:
    """The range of one of the variants' counts in words, such as `100 to 2,000 training stories`."""
    counts = {variant.count(key) for variant in variants} - {0}
    if not counts:
        return None
    return f"{min(counts):,} {noun}" if len(counts) == 1 else f"{min(counts):,} to {max(counts):,} {noun}"


def settings(runs: Iterable[Run]) -> list[Setting]:
    """The runs, grouped by scale and data and then by variant. Their order has no say.

    Args:
        runs: Any runs, finished or not.

    >>> import imsl
    >>> from imsl.report.variants import settings
    >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
    >>> [(setting.scale, len(setting.variants)) for setting in settings([run])]
    [('demo', 1)]
    """
    # A run that stopped early has recorded neither its variant nor its data's fingerprint. It gets those of a run
    # with the same config that came further, so the runs are taken in that order.
    recorded: dict[str, str] = {}
    runs_of: dict[tuple[str, str], dict[str, dict[int, Run]]] = defaultdict(lambda: defaultdict(dict))
    for run in sorted(pool_folds(runs), key=_furthest_first):
        config = describing_config(run)
        scale = str(run.config.get("scale"))
        data_keys = {key: value for key, value in config.items() if key.startswith("data.") and key != "data.fraction"}
        config_digest = fingerprint(config)
        data_digest = fingerprint([scale, data_keys])

        variant = run.record.get("variant") or recorded.get(config_digest, config_digest)
        data = run.record.get("data", {}).get("fingerprint") or recorded.get(data_digest, data_digest)
        recorded.setdefault(config_digest, variant)
        recorded.setdefault(data_digest, data)
        # A copied run folder is not another seed.
        runs_of[scale, data][variant].setdefault(run.config["seed"], run)

    found = []
    for (scale, data), by_variant in sorted(runs_of.items()):
        variants = []
        for id, by_seed in sorted(by_variant.items()):
            variants.append(Variant(id, tuple(by_seed[seed] for seed in sorted(by_seed))))
        found.append(Setting(scale, data, tuple(variants)))
    return found


def _furthest_first(run: Run) -> tuple[Any, ...]:
    """A sort key: finished runs, failed ones and then the others, and of each kind the originals before copies."""
    return run.status != "finished", run.status != "failed", is_renamed(run.path), run.path


def distinguish(variants: Sequence[Variant], ignored: Sequence[str] = ()) -> list[str]:
    """For each variant, the few `key=value` pairs that tell it from the others."""
    all_keys: set[str] = set()
    for variant in variants:
        all_keys.update(variant.config)
    # A `_target_` is a last resort, and so is a key that cannot explain a difference between two models.
    other_keys = sorted(all_keys, key=lambda key: (key.startswith(SCORING), "._" in key, key))

    # A key is taken if it tells apart more variants than those before it do.
    keys: list[str] = []
    for key in (*TELLING_KEYS, *other_keys):
        if key not in ignored and _told_apart(variants, [*keys, key]) > _told_apart(variants, keys):
            keys.append(key)

    # Two variants with equal configs may differ in something else, such as the revision of their model.
    needs_id = _told_apart(variants, keys) < len(variants)
    names = []
    for variant in variants:
        parts = [f"{key}={as_typed(variant.config[key])}" for key in keys if _is_worth_naming(variant, key)]
        if needs_id:
            parts.append(f"variant={variant.id}")
        names.append(", ".join(parts))
    return names


def _is_worth_naming(variant: Variant, key: str) -> bool:
    """Not if the variant lacks the key, or was simply scored in the usual way."""
    if key.startswith(SCORING):
        return variant.config.get(key) is not None
    return key in variant.config


def _told_apart(variants: Sequence[Variant], keys: Sequence[str]) -> int:
    """How many different combinations of values the variants have for those keys."""
    combinations = set()
    for variant in variants:
        combinations.add(tuple(str(variant.config.get(key)) for key in keys))
    return len(combinations)


def label_variants(variants: Iterable[Variant], name_of: Callable[[Variant], str]) -> dict[Variant, str]:
    """Each variant's name, followed by what tells it from the others of that name. In the order of the names."""
    by_name = defaultdict(list)
    for variant in variants:
        by_name[name_of(variant)].append(variant)

    labels = {}
    for name, alike in sorted(by_name.items()):
        for variant, detail in zip(alike, distinguish(alike), strict=True):
            labels[variant] = f"{name} ({detail})" if detail else name
    return labels
