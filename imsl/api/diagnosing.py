"""`imsl diagnose`: the ordinary jobs that a diagnosis needs, and the page that is drawn from their runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from imsl.api.probing import probe_job
from imsl.conditions.context import NO_PARTIAL_INPUT, PARTIAL, SWAP, ContextChange
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred
from imsl.config.types import Count, Section, is_under
from imsl.data.files import atomic
from imsl.data.outputs import remember, require_replaceable
from imsl.data.runs import Run
from imsl.data.splits import CONTRAST_SPLITS
from imsl.data.tables.writing import write_table
from imsl.diagnosis.evidence import FEWEST_POINTS, Evidence
from imsl.diagnosis.next_step import Typed
from imsl.diagnosis.overview import exhibits
from imsl.diagnosis.page import Diagnosis
from imsl.errors import InputError, require_choice
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.jobs.overrides import merged, quoted
from imsl.jobs.partial import partial_jobs
from imsl.report.publish import is_report, publish
from imsl.report.variants import Variant

FEWEST_EXAMPLES = 30  # independent ones, to train on and to score
OWN_WORK = {
    "repair": "To diagnose a repaired model, train it first and name its run as model=RUN.",
    "perturbation": "context.field says which field is the context.",
    "conditions": "swaps=N says how often the context is swapped.",
}
# Of the command's keys, these also say how `model` is scored.
PROBE_KEYS = (
    "data", "context", "scale", "limit", "output", "logger", "rerun", "dry_run", "trust_code", "trainer.accelerator",
    "trainer.devices", "trainer.precision", "trainer.enable_progress_bar", "backbone.max_length",
)  # fmt: skip
MODEL_KEYS = ("classes", "positive_label")  # and these say only that


class DiagnoseConfig(Section):
    """conf/diagnose.yaml says what each key means."""

    model: str | None
    swaps: Annotated[Count, Field(le=20)]
    experiment: str | None
    report: str | None


@dataclass(frozen=True)
class Plan:
    """The jobs of one diagnosis, by their part in it: `whole`, `partial`, `folds` and perhaps `model`."""

    jobs: Mapping[str, Sequence[Job]]
    typed: Typed
    split: str
    contrast: str | None
    swaps: int

    def evidence(self, runs: Mapping[str, Sequence[Run]]) -> Evidence:
        variants = {part: Variant(own[0].record["variant"], tuple(own)) for part, own in runs.items()}
        whole, model = variants["whole"], variants.get("model", variants["whole"])
        return Evidence(whole, variants["partial"], model, runs["folds"], self.split, self.contrast, self.swaps)


def plans(composer: Composer, combinations: Sequence[Sequence[str]], request: DiagnoseConfig) -> list[Plan]:
    """Combinations of overrides that differ in their seed alone make one diagnosis."""
    seeds = defaultdict[tuple[str, ...], list[str]](list)
    for lines in combinations:
        for key in OWN_WORK.keys() & map(key_of, lines):
            raise InputError(f"{key} has no effect: a diagnosis sets it itself. {OWN_WORK[key]}")
        seeds[tuple(line for line in lines if key_of(line) != "seed")] += [s for s in lines if key_of(s) == "seed"]
    return [_plan(composer, lines, list(dict.fromkeys(own)), request) for lines, own in seeds.items()]


def _plan(composer: Composer, lines: Sequence[str], seeds: Sequence[str], request: DiagnoseConfig) -> Plan:
    for_model = [line for line in lines if key_of(line) in MODEL_KEYS] if request.model else []
    lines = [line for line in lines if line not in for_model]
    config = composer.config(lines)
    if config["data"].get("source") == "demo" and not {"scale", "data.source"} & set(map(key_of, lines)):
        config = composer.config(lines := [*lines, "scale=small"])  # an embedded sample says nothing of its corpus
    if config["data"].get("folds") and config["data"].get("fold") is None:
        raise InputError("A diagnosis takes one division of the data. Add data.fold=0, or leave out data.folds.")
    # Decided once, since the folds of the partial model are stored in another folder than the other jobs.
    if launch.call(deferred("imsl.jobs.checks.keeps_stored_splits"), composer.job(lines)):
        config = composer.config(lines := [*lines, "data.division=by_size"])
    split, contrast = launch.call(_splits_to_score, config)
    evaluate = f"evaluate=[{','.join(filter(None, [split, contrast]))}]"
    swaps = f"conditions=[{','.join(ContextChange(SWAP, n).name for n in range(1, request.swaps + 1))}]"
    points = f"data_map.points={max(FEWEST_POINTS, config['data_map']['points'])}"
    unmapped = [line for line in lines if not key_of(line).startswith("data_map.")]
    parts = {
        "whole": merged(lines, [points, evaluate, "conditions=[]" if request.model else swaps]),
        "partial": merged([f"perturbation={PARTIAL}"], unmapped, [evaluate, "conditions=[]"]),
    }
    jobs = {part: [composer.job([*own, *seed]) for seed in [[s] for s in seeds] or [[]]] for part, own in parts.items()}
    jobs["folds"] = partial_jobs(jobs["whole"][0])
    if request.model:
        shared = [line for line in lines if is_under(key_of(line), set(PROBE_KEYS)) and key_of(line) != "data.fraction"]
        divided = ["data.split=true"] if "split" in config["data"] else []
        probing = Composer(composer.invocation, "probe", composer.has_gpu)
        for_model.insert(0, f"model={quoted(request.model)}")
        own = [f"data={config['data']['name']}", f"scale={config['scale']}"]
        jobs["model"] = [probe_job(probing, merged(own, shared, for_model, divided, [evaluate, swaps]))]
    options = [f"--config-dir={folder}" for folder in composer.invocation.config_dirs]
    typed = Typed(options, unmapped, [seed.partition("=")[2] for seed in seeds], for_model)
    return Plan(jobs, typed, split, contrast, request.swaps)


def _splits_to_score(values: Mapping[str, object]) -> tuple[str, str | None]:
    """The held-out split and any contrast set. Data that can give no finding is refused before anything trains."""
    from imsl.systems.base import build_system

    config = JobConfig.of(values)
    system = build_system(config.replace({"evaluate": None, "conditions": []}))
    if not system.trains:
        raise InputError(
            f"A diagnosis trains its system, and system={config.system} does not train. Name a model as model=…."
        )
    data = system.data
    if not data.summary.partial_input:
        raise InputError(f"{data.summary.label} {NO_PARTIAL_INPUT}")
    splits: Mapping[str, Sequence[Any]] = data.evaluation
    scored = {}
    for name, examples in splits.items():
        left_out = set(data.left_out.get(name, ()))
        scored[name] = [example for example in examples if example.answers and example.id not in left_out]
        if left_out and not scored[name] and name in (config.evaluate or ("test", "dev")):
            raise InputError(f"Every labelled row of {name} is also in the training data, so none can be scored.")
    for name in config.evaluate or ():
        require_choice("evaluate", name, scored)
    labelled = [name for name in config.evaluate or ("test", "dev", *reversed(CONTRAST_SPLITS)) if scored.get(name)]
    if not (split := next((name for name in labelled if name in ("test", "dev")), None)):
        raise InputError("A diagnosis needs test or dev to be scored, and to have labels. Check `evaluate`.")
    held_out = scored[split]
    usable = compress(held_out, data.changed(ContextChange(PARTIAL), held_out))
    training, scoring = (len({example.cluster_key for example in rows}) for rows in (data.training, usable))
    if min(training, scoring) < FEWEST_EXAMPLES:
        remedy = "scale=small takes the real corpus" if data.summary.source == "demo" else "Give more rows"
        remedy += ", or raise data.test_share" if "test_share" in config.data.to_dict() else ""
        raise InputError(
            f"There are too few examples for a finding. {data.summary.label} has {training:,} independent ones "
            f"to train on and {scoring:,} in {split}, and needs {FEWEST_EXAMPLES} of each. {remedy}."
        )
    return split, next((name for name in labelled if name in CONTRAST_SPLITS), None)


def write_page(diagnoses: Sequence[Diagnosis], output: Path) -> Path:
    """Writes and prints the diagnoses, with a CSV file for each, and returns their page."""
    files = [output / f"{diagnosis.name}.csv" for diagnosis in diagnoses]
    require_replaceable(files, is_report(output))
    page = publish(exhibits(diagnoses), output, "Diagnosis")
    for diagnosis, file in zip(diagnoses, files, strict=True):
        with atomic(file) as draft:
            write_table(draft, *diagnosis.examples())
    remember(files)
    return page
