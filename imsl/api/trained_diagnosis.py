"""A diagnosis that trains its own models: the ordinary jobs that it needs, and what their runs show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from imsl.api.probing import probe_job
from imsl.conditions.context import NO_PARTIAL_INPUT, OR_NAME_GROUPS, PARTIAL, SWAP, ContextChange
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred
from imsl.config.types import is_under
from imsl.data.runs import Run
from imsl.data.splits import CONTRAST_SPLITS, in_parts
from imsl.data.tables.writing import write_table
from imsl.diagnosis.evidence import FEWEST_POINTS, Evidence, Row
from imsl.diagnosis.frames import example_rows, model_rows, trained_row
from imsl.diagnosis.next_step import Typed
from imsl.diagnosis.overview import exhibits
from imsl.diagnosis.page import Diagnosis
from imsl.diagnosis.result import DiagnosisResult
from imsl.errors import InputError, require_choice
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.jobs.overrides import merged, quoted
from imsl.jobs.partial import partial_jobs
from imsl.report.context_use.exhibit import ContextUse
from imsl.report.context_use.models import diagnosed_models
from imsl.report.contrast_sets import contrast_exhibit
from imsl.report.variants import Variant

FEWEST_EXAMPLES = 30  # independent ones, to train on and to score
DEFAULT_SWAPS = 3
# Of the command's keys, these also say how `model` is scored.
PROBE_KEYS = (
    "data", "context", "scale", "limit", "output", "logger", "rerun", "dry_run", "trust_code", "trainer.accelerator",
    "trainer.devices", "trainer.precision", "trainer.enable_progress_bar", "backbone.max_length",
)  # fmt: skip
MODEL_KEYS = ("classes", "positive_label")  # and these say only that


@dataclass(frozen=True)
class Plan:
    """The jobs of one diagnosis, by their part in it: `whole`, `partial`, `folds` and perhaps `model`.

    Data that has a contrast set and no partial input gets only `whole`, or else only `model`.
    """

    jobs: Mapping[str, Sequence[Job]]
    typed: Typed
    split: str
    contrast: str | None
    swaps: int

    def evidence(self, runs: Mapping[str, Sequence[Run]]) -> Evidence:
        variants = {part: Variant(own[0].record["variant"], tuple(own)) for part, own in runs.items()}
        whole, model = variants["whole"], variants.get("model", variants["whole"])
        return Evidence(whole, variants["partial"], model, runs["folds"], self.split, self.contrast, self.swaps)


def plans(composer: Composer, combinations: Sequence[Sequence[str]], model: str | None, swaps: int) -> list[Plan]:
    """Combinations of overrides that differ in their seed alone make one diagnosis."""
    seeds_by_others: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for lines in combinations:
        others = tuple(line for line in lines if key_of(line) != "seed")
        seeds_by_others[others] |= dict.fromkeys(line for line in lines if key_of(line) == "seed")
    return [_plan(composer, others, list(seeds), model, swaps) for others, seeds in seeds_by_others.items()]


def _plan(composer: Composer, lines: Sequence[str], seeds: Sequence[str], model: str | None, draws: int) -> Plan:
    for_model = [line for line in lines if key_of(line) in MODEL_KEYS] if model else []
    lines = [line for line in lines if line not in for_model]
    config = composer.config(lines)
    if config["data"].get("source") == "demo" and not {"scale", "data.source"} & set(map(key_of, lines)):
        config = composer.config(lines := [*lines, "scale=small"])  # an embedded sample says nothing of its corpus
    if config["data"].get("folds") and config["data"].get("fold") is None:
        raise InputError("A diagnosis takes one division of the data. Add data.fold=0, or leave out data.folds.")
    # Decided once, since the folds of the partial model are stored in another folder than the other jobs.
    if launch.call(deferred("imsl.jobs.checks.keeps_stored_splits"), composer.job(lines)):
        config = composer.config(lines := [*lines, "data.division=by_size"])
    split, contrast, has_context = launch.call(_splits_to_score, config)
    evaluate = f"evaluate=[{','.join(filter(None, [split, contrast]))}]"
    swaps = f"conditions=[{','.join(ContextChange(SWAP, n).name for n in range(1, draws + 1))}]"
    points = f"data_map.points={max(FEWEST_POINTS, config['data_map']['points'])}"
    unmapped = [line for line in lines if not key_of(line).startswith("data_map.")]
    parts = {
        "whole": merged(lines, [points, evaluate, "conditions=[]" if model else swaps]),
        "partial": merged([f"perturbation={PARTIAL}"], unmapped, [evaluate, "conditions=[]"]),
    }
    if not has_context:  # only its contrast set can show anything
        swaps = "conditions=[]"
        parts = {} if model else {"whole": merged(lines, [evaluate, swaps])}
    jobs = {part: [composer.job([*own, *seed]) for seed in [[s] for s in seeds] or [[]]] for part, own in parts.items()}
    if has_context:
        jobs["folds"] = partial_jobs(jobs["whole"][0])
    if model:
        shared = [line for line in lines if is_under(key_of(line), set(PROBE_KEYS)) and key_of(line) != "data.fraction"]
        divided = ["data.split=true"] if "split" in config["data"] else []
        probing = Composer(composer.invocation, "probe", composer.has_gpu)
        for_model.insert(0, f"model={quoted(model)}")
        own = [f"data={config['data']['name']}", f"scale={config['scale']}"]
        jobs["model"] = [probe_job(probing, merged(own, shared, for_model, divided, [evaluate, swaps]))]
    options = [f"--config-dir={folder}" for folder in composer.invocation.config_dirs]
    typed = Typed(options, unmapped, [seed.partition("=")[2] for seed in seeds], for_model)
    return Plan(jobs, typed, split, contrast, draws)


def _splits_to_score(values: Mapping[str, object]) -> tuple[str, str | None, bool]:
    """The held-out split, any contrast set, and whether the examples have a context to take away.

    Data that can give no finding is refused before anything trains.
    """
    from imsl.systems.base import build_system

    config = JobConfig.of(values)
    system = build_system(config.replace({"evaluate": None, "conditions": []}))
    if not system.trains:
        raise InputError(
            f"A diagnosis trains its system, and system={config.system} does not train. Name a model as model=…."
        )
    data = system.data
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
    contrast = next((name for name in labelled if name in CONTRAST_SPLITS), None)
    if not data.summary.partial_input:
        if not contrast:
            raise InputError(f"{data.summary.label} {NO_PARTIAL_INPUT} {OR_NAME_GROUPS}")
        return split, contrast, False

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
    return split, contrast, True


def trained_result(planned: Sequence[Plan], runs: Iterable[Run], folder: Path) -> DiagnosisResult:
    """What the finished runs show. They are in the order of the plans' jobs."""
    remaining = iter(runs)
    diagnoses = []
    on_contrast_alone = []
    for number, plan in enumerate(planned, 1):
        own_runs = in_parts(remaining, plan.jobs)
        if "partial" not in own_runs:
            (seeds,) = own_runs.values()
            variant = Variant(seeds[0].record["variant"], tuple(seeds))
            on_contrast_alone += diagnosed_models([variant], plan.split)
            continue
        evidence = plan.evidence(own_runs)
        name = "diagnosis" if len(planned) == 1 else f"diagnosis-{number}-{evidence.whole.config['data.name']}"
        diagnoses.append(Diagnosis(evidence, name, plan.typed))

    shown = exhibits(diagnoses) if diagnoses else []
    models = list(map(trained_row, diagnoses))
    examples: list[Row] = []
    files = {}
    for diagnosis in diagnoses:
        columns, rows = diagnosis.examples()
        files[diagnosis.name] = {f"{diagnosis.name}.csv": partial(write_table, names=columns, rows=rows)}
        examples += [{column: row.get(column) for column in columns} for row in rows]
    shown = [replace(exhibit, files=files.get(exhibit.name, {})) for exhibit in shown]
    for number, model in enumerate(on_contrast_alone, 1):
        name = "contrast" if len(planned) == 1 else f"contrast-{number}"
        shown += filter(None, [contrast_exhibit(name, [model.variant])])
        models += model_rows(ContextUse([model]))
        examples += example_rows(model, needed=None)
    return DiagnosisResult(shown, models, examples, folder)
