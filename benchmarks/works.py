"""The pieces of work, each as a job of this project and as the same examples for the baseline."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks.baseline import Example, Script, grouped_by_length
from benchmarks.settings import Settings
from benchmarks.turns import SPARE_ROUNDS
from imsl.config.schema import JobConfig
from imsl.data.files import atomic, cache_folder
from imsl.fast.matrix_rates import matrix_rates
from imsl.jobs.checks import check
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.overrides import quoted
from imsl.models import pretrained
from imsl.models.batch import TEXT, Item
from imsl.models.pretrained import load_model
from imsl.models.source import HALF_PRECISIONS
from imsl.systems.base import build_system
from imsl.systems.model import ModelSystem

CPU_ROUNDS = {"imsl_4": 9, "deberta_4": 5, "imsl_32": 5, "bart_32": 7, "probe_grid": 5}  # a few minutes each
# The steps in a round: several, as the careful arm's differ in size.
CPU_STEPS = {"imsl_4": 4, "deberta_4": 2, "imsl_32": 1, "bart_32": 3}
# The whole model, on whole stories and with its own dropout, whatever the scale.
WHOLE = ["tuning.method=full", "backbone.dropout=null", "stories.max_stories=null", "stories.max_rows=null"]
# BART at a size that a CPU can time in minutes. Speed does not depend on the values of the weights.
SMALL_BART = {
    "d_model": 384,
    "encoder_layers": 3,
    "decoder_layers": 3,
    "encoder_ffn_dim": 1536,
    "decoder_ffn_dim": 1536,
}


@dataclass(frozen=True)
class Work:
    config: JobConfig
    steps: int  # in a round
    probe_examples: int | None = None


@dataclass(frozen=True)
class Prepared:
    work: Work
    script: Script  # the stock baseline, on the very steps of `work`
    careful: Script
    rounds: int
    tokens: list[int]  # real ones, in each round after the warm-up, spare ones included
    careful_tokens: list[int]
    flops_per_token: float
    description: dict[str, Any]


def open_work(work: Work) -> ModelSystem:
    system: Any = build_system(work.config)
    if work.probe_examples:
        gold = system.corpus.splits["test"]
        system.corpus = replace(system.corpus, splits={"test": gold[:: max(1, len(gold) // work.probe_examples)]})
    return system


def prepare(name: str, settings: Settings) -> Prepared:
    on_gpu = torch.cuda.is_available()
    family, _, size = name.partition("_")
    kind = "imsl" if family == "deberta" else family
    batch_size = 32 if kind == "probe" else int(size)
    model, overrides = _model(family, settings, on_gpu), _overrides(kind, settings, on_gpu)
    rounds = settings.rounds or (7 if on_gpu else CPU_ROUNDS[name])
    planned = rounds + SPARE_ROUNDS
    if kind == "probe":
        steps, overrides = 1, [*overrides, "system=probe", f"model={quoted(model)}"]
    else:
        steps = settings.steps or (50 if on_gpu else CPU_STEPS[name])
        length = [
            f"batch.size={batch_size}",
            "trainer.max_epochs=-1",
            f"trainer.max_steps={steps * (planned + 1)}",
        ]
        overrides += [f"system={kind}", f"backbone.name={quoted(model)}", "trainer.limit_val_batches=0", *length]
        overrides += WHOLE if kind == "imsl" else []
        if family == "deberta":
            overrides.append("nli.enabled=false")  # the baseline reads only the encoder
    config = check(Composer(Invocation(), "train", lambda: on_gpu).job(overrides)).config
    work = Work(config, steps, (settings.probe_examples or (None if on_gpu else 96)) if kind == "probe" else None)
    data = open_work(work).datamodule
    table = data.encoded.tables[TEXT]

    def example(item: Item) -> Example:
        ids = [table.ids[table.offsets[row] : table.offsets[row + 1]].tolist() for row in item.rows]
        return {"ids": ids, "targets": list(item.targets)}

    def count(examples: list[Example]) -> int:
        return sum(len(ids) for example in examples for ids in example["ids"])

    def by_round(batches: list[list[Example]]) -> list[int]:
        if kind == "probe":
            return [sum(map(count, batches))] * planned
        return [sum(map(count, batches[start : start + steps])) for start in range(steps, len(batches), steps)]

    if kind == "probe":
        # Each distinct input once, as in our arm, so that no arm is credited with tokens that it did not read.
        condition_of = {item.rows: name for name, items in data.encoded.evaluation.items() for item in items}
        examples = [
            [example(Item(rows, (0.0,))) for rows, condition in condition_of.items() if condition == name]
            for name in data.encoded.evaluation
        ]
        grouped = [sorted((one for condition in examples for one in condition), key=lambda one: count([one]))]
    else:
        plan = data.plan()
        examples = [list(map(example, pack)) for epoch in plan for (pack,) in epoch][: steps * (planned + 1)]
        grouped = grouped_by_length(list(map(example, data.encoded.train)), batch_size, len(examples))
    with torch.device("meta"):
        layers = (m for m in load_model(model, weights=False).modules() if isinstance(m, torch.nn.Linear))
        flops = (2 if kind == "probe" else 6) * sum(layer.weight.numel() for layer in layers)
    shown = "BART, 3 + 3 layers of width 384, random weights" if Path(model).name == "small-bart" else model
    description = {"model": shown, "data": data.data.summary.label, "batch_size": batch_size, "steps_per_round": steps}
    whole = on_gpu if settings.compile_whole is None else settings.compile_whole
    description["compiling"] = ("whole" if whole else "layers") if settings.compile else None
    precision = config.trainer.precision
    description |= {"precision": precision, "kernels": config.backbone.kernels}
    stock = Script(kind, model, batch_size, examples, precision if on_gpu else "32-true")
    careful = Script(kind, model, batch_size, grouped, precision)
    return Prepared(work, stock, careful, rounds, by_round(examples), by_round(grouped), flops, description)


def matrix_peak(precision: str) -> float:
    """The best rate of large matrix products in that precision, with whichever kernels are the fastest."""
    dtype = HALF_PRECISIONS.get(precision, torch.float32)
    return max(matrix_rates("cuda" if torch.cuda.is_available() else "cpu", dtype).values())


def _model(family: str, settings: Settings, on_gpu: bool) -> str:
    if family == "deberta":
        return settings.deberta or f"cross-encoder/nli-deberta-v3-{'large' if on_gpu else 'xsmall'}"
    if family == "imsl":
        return settings.encoder or ("FacebookAI/roberta-large" if on_gpu else "sentence-transformers/all-MiniLM-L6-v2")
    if settings.bart or on_gpu:
        return settings.bart or "facebook/bart-large-mnli"
    folder = cache_folder("benchmark") / "small-bart"
    if not (folder / "config.json").exists():
        config = pretrained.load_config("facebook/bart-base")
        config.update(SMALL_BART | {"encoder_attention_heads": 6, "decoder_attention_heads": 6})
        config.id2label = dict(enumerate(["contradiction", "neutral", "entailment"]))
        with atomic(folder) as draft:
            transformers.BartForSequenceClassification(config).save_pretrained(draft)
            pretrained.load_tokenizer("facebook/bart-base").save_pretrained(draft)
    return str(folder)


def _overrides(kind: str, settings: Settings, on_gpu: bool) -> list[str]:
    path: str | Path | None = settings.art if kind == "imsl" else settings.impli
    corpora = os.environ.get("IMSL_DATA")
    source = settings.source or ("real" if on_gpu or corpora or path else "demo")
    if kind == "imsl" and source == "real" and corpora and not path:
        path = min(Path(corpora).glob("art*"), default=None)  # the whole of ART, or else a part of it
    quiet = ["logger=csv", "checkpoint.keep=false", "checkpoint.select=last", "trainer.enable_progress_bar=false"]
    data = [f"data.source={source}", *([f"data.path={quoted(path)}"] if path else [])]
    machine = ["trainer.devices=1", f"trainer.precision={settings.precision}"]
    return [f"scale={'paper' if on_gpu else 'small'}", *machine, *quiet, *data]
