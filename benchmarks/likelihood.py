"""Scoring a language model, side by side with lm-evaluation-harness: the same model, precision and prompts.

Each side does the whole job once, from the prompts' texts to their log-likelihoods. The two take turns after each
tenth of it, so that a change in the machine's speed hits both. Loading the model, and our trial, come before that.
"""

import json
import math
import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks.agreement import Case, harness_model
from benchmarks.harness_tasks import require_harness, write_public_task
from benchmarks.settings import Settings
from benchmarks.turns import Arm, Clock, take_turns
from imsl.jobs.launch import DEFAULT_ENVIRONMENT

TURNS = 10
CPU_BATCH_SIZES = (1, 2, 4, 8, 16, 32)
GPU_BATCH_SIZES = (8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Scoring:
    """What both arms are given. Each writes its log-likelihoods into `folder`."""

    case: Case
    folder: Path
    harness_batch_size: int = 1

    def write(self, arm: str, log_likelihoods: list[float]) -> None:
        (self.folder / f"{arm}.json").write_text(json.dumps(log_likelihoods))

    def read(self, arm: str) -> list[float]:
        return json.loads((self.folder / f"{arm}.json").read_text())


class Turns:
    """Ends a turn whenever another share of the work is done."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.total = 1
        self._done = 0
        self._turns = 0

    def advance(self, amount: int) -> None:
        self._done += amount
        self._end_turns_until(min(TURNS - 1, TURNS * self._done // self.total))

    def finish(self) -> None:
        self._end_turns_until(TURNS)

    def _end_turns_until(self, count: int) -> None:
        while self._turns < count:
            self._turns += 1
            self.clock.tick()


def measure(examples: int, settings: Settings) -> dict[str, Any]:
    """An object of `likelihood.json`. Raises InputError if the harness or the questions are not at hand."""
    require_harness()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        task = write_public_task("cosmosqa", Path(os.environ.get("IMSL_DATA", ".")), settings.questions, folder)
        scoring = Scoring(Case(settings.language_model, task, folder, examples), folder)

        # In a process of its own, so that the memory of the other sizes does not count for the chosen one.
        batch_size = settings.harness_batch_size
        if not batch_size:
            take_turns({"trial": Arm("benchmarks.likelihood:try_batch_sizes", scoring)}, 0, 1)
            batch_size = int(scoring.read("trial")[0])
        scoring = replace(scoring, harness_batch_size=batch_size)

        arms = {
            "imsl": Arm("benchmarks.likelihood:run_ours", scoring, DEFAULT_ENVIRONMENT),
            "harness": Arm("benchmarks.likelihood:run_harness", scoring),
        }
        measured = take_turns(arms, TURNS, 1)
        differences = [abs(a - b) for a, b in zip(scoring.read("imsl"), scoring.read("harness"), strict=True)]

    result: dict[str, Any] = {"model": settings.language_model, "questions": settings.questions, "examples": examples}
    for name, found in measured.items():
        result[name] = {"seconds": sum(filter(None, found.seconds)), "peak_memory_bytes": found.peak_memory_bytes}
    result["harness"]["batch_size"] = batch_size
    ratio = result["harness"]["seconds"] / result["imsl"]["seconds"]
    return result | {"ratio": ratio, "largest_difference": max(differences)}


def describe(result: dict[str, Any]) -> str:
    lines = []
    for name in ("imsl", "harness"):
        mebibytes = result[name]["peak_memory_bytes"] / 2**20
        lines.append(f"  {name:<9}{result[name]['seconds']:>9,.1f} s{mebibytes:>8,.0f} MiB")
    lines[-1] += f" at batch size {result['harness']['batch_size']}"
    lines.append(f"  imsl is {result['ratio']:.2f}× as fast.")
    lines.append(f"  The log-likelihoods agree within {result['largest_difference']:.0e}.")
    return "\n".join(lines)


def run_ours(scoring: Scoring, clock: Clock) -> None:
    # Imported here, so that none of this counts in the memory of the harness's process.
    from lightning.pytorch.callbacks import LambdaCallback

    import imsl.jobs.preload  # noqa: F401 (quietens the libraries, as in any job)
    from imsl.jobs.checks import check
    from imsl.jobs.compose import Composer, Invocation
    from imsl.jobs.worker import ModelRun
    from imsl.systems.base import build_system

    more = ["logger=csv", "trainer.devices=1", "trainer.enable_progress_bar=false", f"output={scoring.folder}"]
    more.append(f"trainer.precision={'bf16-mixed' if torch.cuda.is_available() else '32-true'}")
    own = [line for line in scoring.case.overrides if not line.startswith("trainer.precision")]
    (job,) = Composer(Invocation([*own, *more]), "train", torch.cuda.is_available).jobs()
    system = build_system(check(job).config)
    turns = Turns(clock)
    run = ModelRun(system, scoring.folder, [LambdaCallback(on_predict_batch_end=lambda *_: turns.advance(1))])
    turns.total = len(system.datamodule.predict_dataloader())
    clock.tick()

    # The tokens, and the prefix that the trial has left, are computed again on the clock.
    del system.datamodule.encoded
    backbone = run.module.backbone
    backbone.use(type(backbone.execution)(backbone))
    predictions = run.run(loggers=[])["test"]
    scoring.write("imsl", [score for prediction in predictions for score in prediction.details["plain_scores"]])
    turns.finish()


def run_harness(scoring: Scoring, clock: Clock) -> None:
    requests = _requests(scoring.case)
    model = _model_of_harness(scoring)
    model.loglikelihood(requests[:1], disable_tqdm=True)
    turns = Turns(clock)
    turns.total = len(requests)
    model.model.register_forward_hook(lambda _, __, output: turns.advance(len(output.logits)))
    clock.tick()

    results = model.loglikelihood(requests, disable_tqdm=True)
    scoring.write("harness", [log_likelihood for log_likelihood, _ in results])
    turns.finish()


def try_batch_sizes(scoring: Scoring, clock: Clock) -> None:
    """Writes the harness's quickest. It sorts its requests by length, so the trial takes neighbours in that order."""
    sizes = GPU_BATCH_SIZES if torch.cuda.is_available() else CPU_BATCH_SIZES
    model = _model_of_harness(scoring)
    requests = sorted(_requests(scoring.case), key=lambda request: len(model.tok_encode("".join(request.args))))
    middle = requests[max(0, len(requests) - max(sizes)) // 2 :][: max(sizes)]
    model.loglikelihood(middle[:1], disable_tqdm=True)

    seconds = dict.fromkeys(sizes, math.inf)
    for size in (*sizes, *reversed(sizes)):  # there and back, since the machine's speed drifts
        model.batch_size_per_gpu = size
        started = time.perf_counter()
        model.loglikelihood(middle, disable_tqdm=True)
        seconds[size] = min(seconds[size], time.perf_counter() - started)
    print(
        "  The harness's trial:", ", ".join(f"{spent:.1f} s at {size}" for size, spent in seconds.items()), flush=True
    )
    scoring.write("trial", [min(seconds, key=seconds.__getitem__)])
    clock.tick()


def _model_of_harness(scoring: Scoring) -> Any:
    device, dtype = ("cuda", "bfloat16") if torch.cuda.is_available() else ("cpu", "float32")
    return harness_model(scoring.case.model, scoring.harness_batch_size, device, dtype)


def _requests(case: Case) -> list[Any]:
    from lm_eval.tasks import TaskManager

    (task,) = TaskManager(include_path=case.tasks, include_defaults=False).load([case.task])["tasks"].values()
    task.set_config("num_fewshot", case.examples)
    task.build_all_requests()
    return task.instances
