"""How a variant differs from its paper: its stand-ins, and every setting that is not the paper's own."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from hydra.errors import HydraException

from imsl.config.composition import AS_PUBLISHED, compose
from imsl.config.schema import JobConfig
from imsl.config.types import Mark, is_under
from imsl.data.files import read_published, shipped
from imsl.data.runs import flatten
from imsl.report.variants import DEFAULTS, Variant
from imsl.report.wording import as_typed

# What is no setting of a method, or what the stand-ins already say.
PASSED_OVER = JobConfig.marked(Mark.NO_EFFECT, Mark.MECHANICS) | {
    "seed", "scale", "recipe", "evaluate", "conditions", "perturbations", "frequency_path", "stage_path",
    "backbone.published", "data.source", "data.magpie_path", "trainer.devices", "trainer.num_nodes",
    "trainer.precision", "trainer.accumulate_grad_batches", "trainer.num_sanity_val_steps", "knowledge.batch_size",
    "knowledge.generator", "data_map",
}  # fmt: skip
READ_ONLY_UNDER = {"tuning.layers": "top", "tuning.rank": "lora"}  # these tuning methods


def departures(label: str, variant: Variant, choices: Sequence[str] = (), varied: Sequence[str] = ()) -> list[str]:
    """`choices` are the overrides, besides the system, that give the paper's job. The paper varies `varied`."""
    config, sentences = variant.config, list(variant.record.get("stand_ins", ()))
    theirs = {**DEFAULTS, **_published((f"system={config['system']}", *choices))}
    theirs |= dict.fromkeys(_unread(theirs))
    ignored = PASSED_OVER | {*varied, *_unread(config)}
    stored = flatten(variant.runs[0].config)
    differing = [
        f"{key}={as_typed(config[key])} (paper: {as_typed(paper)})"
        for key in sorted(stored.keys() & config.keys())
        if config[key] != (paper := theirs.get(key))
        and not is_under(key, ignored)
        and not key.endswith((".source", ".beside_path"))
    ]
    return sentences + ([f"{label} has {', '.join(differing)}."] if differing else [])


def lasting_departures(section: str, variant: Variant) -> list[str]:
    """The sentences of that section of `departures.yaml` which are true of the variant."""

    def has_listed_values(rule: Mapping[str, Sequence[object]]) -> list[bool]:
        return [variant.config.get(key) in values for key, values in rule.items()]

    sentences = []
    for entry in read_published("departures.yaml")[section]:
        if all(has_listed_values(entry.get("when", {}))) and not any(has_listed_values(entry.get("unless", {}))):
            sentences.append(entry["says"])
    return sentences


def _unread(config: Mapping[str, Any]) -> list[str]:
    return [key for key, method in READ_ONLY_UNDER.items() if config["tuning.method"] != method]


@cache
def _published(overrides: tuple[str, ...]) -> Mapping[str, Any]:
    papers_job = [*overrides, *AS_PUBLISHED, "scale=paper", "recipe=published"]
    try:
        return flatten(compose(shipped("conf"), "train", papers_job, complete=False).values)
    except HydraException:  # a system or a corpus of the user's own has no paper
        return {}
