"""The four pieces of work, each as a job of this project and as the same examples for the baseline."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import lightning as L
import torch
import transformers

from benchmarks.baseline import Example, Script
from benchmarks.settings import Settings
from benchmarks.turns import SPARE_ROUNDS
from imsl.core import pretrained
from imsl.core.backbone import load_model
from imsl.core.batch import TEXT, Item
from imsl.core.build import Config
from imsl.core.files import atomic, cache_folder
from imsl.core.task import Task
from imsl.core.weights import open_task
from imsl.entry.checks import check
from imsl.entry.compose import Composer, Invocation, quoted

CPU_ROUNDS = {"imsl_4": 15, "imsl_32": 3, "bart_32": 7, "probe_grid": 3}  # a few minutes each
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
    config: Config
    steps: int  # in a round
    probe_examples: int | None = None


@dataclass(frozen=True)
class Prepared:
    work: Work
    script: Script
    rounds: int
    tokens: list[int]  # real ones, in each round after the warm-up, spare ones included
    flops_per_token: float
    description: dict[str, Any]


def open_work(work: Work) -> Task:
    task: Any = open_task(work.config)
    if work.probe_examples:
        gold = task.corpus.splits["test"]
        task.corpus = replace(task.corpus, splits={"test": gold[:: max(1, len(gold) // work.probe_examples)]})
    return task


def prepare(name: str, settings: Settings) -> Prepared:
    on_gpu = torch.cuda.is_available()
    kind, _, size = name.partition("_")
    batch_size = 32 if kind == "probe" else int(size)
    model, overrides = _model(kind, settings, on_gpu), _overrides(kind, settings, on_gpu)
    rounds = settings.rounds or (7 if on_gpu else CPU_ROUNDS[name])
    planned = rounds + SPARE_ROUNDS
    if kind == "probe":
        steps, overrides = 1, [*overrides, "system=probe", f"model={quoted(model)}"]
    else:
        steps = settings.steps or (50 if on_gpu else 1)
        length = [
            f"batch.size={batch_size}",
            "trainer.max_epochs=-1",
            f"trainer.max_steps={steps * (planned + 1)}",
        ]
        overrides += [f"system={kind}", f"backbone.name={quoted(model)}", "trainer.limit_val_batches=0", *length]
    config = check(Composer(Invocation(), "train", lambda: on_gpu).job(overrides)).config
    work = Work(config, steps, (settings.probe_examples or (None if on_gpu else 96)) if kind == "probe" else None)
    data = open_work(work).data
    table = data.encoded.tables[TEXT]

    def example(item: Item) -> Example:
        ids = [table.ids[table.offsets[row] : table.offsets[row + 1]].tolist() for row in item.rows]
        return {"ids": ids, "targets": list(item.targets)}

    def count(examples: list[Example]) -> int:
        return sum(len(ids) for example in examples for ids in example["ids"])

    if kind == "probe":
        examples = [list(map(example, items)) for items in data.encoded.evaluation.values()]
        tokens = [sum(map(count, examples))] * planned
    else:
        plan = data.plan(L.Trainer(max_steps=config["trainer"]["max_steps"], max_epochs=-1, devices=1, logger=False))
        examples = [list(map(example, pack)) for epoch in plan for (pack,) in epoch][: steps * (planned + 1)]
        tokens = [sum(map(count, examples[start : start + steps])) for start in range(steps, len(examples), steps)]
    with torch.device("meta"):
        layers = (m for m in load_model(model, weights=False).modules() if isinstance(m, torch.nn.Linear))
        flops = (2 if kind == "probe" else 6) * sum(layer.weight.numel() for layer in layers)
    shown = "BART, 3 + 3 layers of width 384, random weights" if Path(model).name == "small-bart" else model
    description = {"model": shown, "data": data.summary.label, "batch_size": batch_size, "steps_per_round": steps}
    whole = on_gpu if settings.compile_whole is None else settings.compile_whole
    description["compiling"] = ("whole" if whole else "layers") if settings.compile else None
    return Prepared(work, Script(kind, model, batch_size, examples), rounds, tokens, flops, description)


def matrix_peak() -> dict[str, Any]:
    """The best rate of large matrix products, in the precision that the arms use."""
    on_gpu = torch.cuda.is_available()
    size, device, dtype = (8192, "cuda", torch.bfloat16) if on_gpu else (1536, "cpu", torch.float32)
    matrix, best = torch.randn(size, size, device=device, dtype=dtype), 0.0
    for _ in range(20):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        best = max(best, 2 * size**3 / (time.perf_counter() - started))
    return {"matrix_peak_flops": best, "threads": torch.get_num_threads()}


def _model(kind: str, settings: Settings, on_gpu: bool) -> str:
    if kind == "imsl":
        return settings.encoder or ("FacebookAI/roberta-large" if on_gpu else "sentence-transformers/all-MiniLM-L6-v2")
    if settings.bart or on_gpu:
        return settings.bart or "facebook/bart-large-mnli"
    folder = cache_folder("benchmark") / "small-bart"
    if not folder.exists():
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
    return [f"scale={'paper' if on_gpu else 'small'}", "trainer.devices=1", *quiet, *data]
