"""Giving a job's module the fast paths that suit it, one at a time, each only after a trial.

A failed trial raises `FastPathError`, and the command starts all ranks afresh without that path. So the ranks
always agree, and a CUDA context that the failure has spoilt is not used again.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch

from imsl.core import hardware
from imsl.core.batch import TEXT, Batch, Item, collate, distinct_rows
from imsl.core.errors import FastPathError
from imsl.core.files import fingerprint
from imsl.core.module import TaskModule
from imsl.core.plan import fill_packs, size_in
from imsl.core.task import Task
from imsl.data.state_cache import StateCache
from imsl.fast import graphs
from imsl.fast.cached_layers import cache_frozen_layers
from imsl.fast.onednn import use_onednn
from imsl.fast.paths import trial_file
from imsl.fast.trials import MismatchError, Trial, loss_and_gradients, without_dropout

TRIAL_TOKENS = 256  # several sequences of unequal length, and seconds for a large model on a CPU
DEFAULT_CACHE_GB = 20

Packs = Sequence[Sequence[Item]]


def fast_paths(task: Task, module: TaskModule, trains: bool) -> list[str]:
    """Those that apply to this job, in the order of their trials."""
    backbone, settings, trainer = module.backbone, task.config["backbone"], task.config["trainer"]
    packed = backbone.execution == "packed"
    replays = (
        settings["cuda_graph"]
        and packed
        and trains
        and module.can_replay
        and hardware.uses_flash(trainer)
        and backbone.packed_pass.uses_attention_interface
        and not (backbone.is_frozen or backbone.checkpoints)
    )
    # A GPU replays frozen layers sooner than it could read their states from a disk.
    cacheable = backbone.is_frozen or (packed and backbone.frozen_depth > 0 and not replays)
    applies = {
        "bfloat16": trainer["accelerator"] == "cpu" and trainer["precision"] == "bf16-mixed",
        "oneDNN": settings.get("kernels") == "onednn",
        "packed": packed,
        "cached layers": cacheable and module.reads != "logits" and not task.saved and _cache_bytes(task) > 0,
        "graph": replays,
        "compiled graph": replays and settings["compile"],
    }
    return [path for path, does in applies.items() if does]


def accelerate(task: Task, module: TaskModule, steps: Packs, ddp: bool, folder: Path) -> dict[str, float]:
    """`steps` are the training packs of all ranks, if the job trains. Returns each path's error in its trial."""
    paths = fast_paths(task, module, trains=bool(steps))
    examples = steps[0] if steps else next(iter(task.data.encoded.evaluation.values()), ())[:32]
    if not paths or not examples:
        return {}
    tables, device, backbone = task.data.encoded.tables, hardware.own_device(task.config), module.backbone
    sample = fill_packs(examples, size_in(tables[TEXT]), TRIAL_TOKENS)[0]
    batch = collate(tables, sample).to(device)
    half = hardware.HALF_PRECISIONS.get(task.config["trainer"]["precision"])

    module.to(device)
    backbone.set_execution("padded")
    try:
        trial = Trial(module, batch, half, trains=bool(steps))
        if "bfloat16" not in paths:
            trial.calibrate()
    except Exception as error:  # if the fault is the job's and not the trial's, training will meet and report it
        raise FastPathError(paths, f"the plain path gave {_in_one_line(error)}") from error
    errors = {}
    for path in paths:
        with _blaming(path, folder):
            if path == "oneDNN":
                use_onednn(module)
            elif path == "packed":
                backbone.set_execution("packed")
            elif path == "cached layers":
                _cache_layers(task, module)
            elif path in {"graph", "compiled graph"}:
                with without_dropout(module):
                    _capture(task, module, batch, steps, compiled=path == "compiled graph", ddp=ddp)
            errors[path] = trial.compare()
            if path == "bfloat16":
                trial.calibrate()
    del trial  # its gradients
    if "graph" in paths:  # a graph keeps the dropout that it was captured with, so training needs its own
        with _blaming(paths[-1], folder):
            _capture(task, module, batch, steps, compiled="compiled graph" in paths, ddp=ddp)
            _rehearse(task, module, batch, steps, half)
    return errors


@contextmanager
def _blaming(path: str, folder: Path) -> Iterator[None]:
    note = trial_file(folder, hardware.rank_and_count()[0])
    note.write_text(path)
    try:
        yield
    except MismatchError as error:
        raise FastPathError([path], str(error)) from error
    except Exception as error:
        raise FastPathError([path], _in_one_line(error)) from error
    finally:
        note.unlink()


def _in_one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]


def _cache_bytes(task: Task) -> float:
    return task.config["backbone"].get("cache_gb", DEFAULT_CACHE_GB) * 1e9


def _cache_layers(task: Task, module: TaskModule) -> None:
    backbone = module.backbone
    pooled = backbone.is_frozen and module.reads == "pooled"
    states = [backbone.frozen_depth, pooled and backbone.pooling, task.config["trainer"]["precision"]]
    # A file for each corpus, so that those no longer in use can make room.
    name = fingerprint([task.pretrained_digest(), states, task.data.summary.fingerprint])
    cache_frozen_layers(backbone, StateCache(name, _cache_bytes(task)), pooled)


def _capture(task: Task, module: TaskModule, batch: Batch, steps: Packs, compiled: bool, ddp: bool) -> None:
    graphs.release(module.backbone)
    lengths = task.data.encoded.tables[TEXT].lengths
    # A rank with no example in a step runs the first row, to keep in step with the others.
    capacity = graphs.capacity_for([batch.text.lengths, *(lengths[distinct_rows(s) or [0]].tolist() for s in steps)])
    half = hardware.HALF_PRECISIONS.get(task.config["trainer"]["precision"])
    # Not on the trial's own pack, or a graph that ignored new input would pass.
    graphs.capture(module.backbone, batch.text.last_tokens(), capacity, half, compiled, ddp)


def _rehearse(task: Task, module: TaskModule, batch: Batch, steps: Packs, half: torch.dtype | None) -> None:
    """Is there memory for the optimiser and the largest pack beside the graphs, and do they give numbers?"""
    tables = task.data.encoded.tables
    # AdamW's two moments, and the copy of the gradients that DDP or accumulation keeps.
    reserved = [weight.new_empty(3, *weight.shape) for weight in module.parameters() if weight.requires_grad]
    largest = max(steps, key=lambda pack: tables[TEXT].lengths[distinct_rows(pack)].sum())
    for tried in (batch, collate(tables, largest).to(batch.mask.device)):
        _, gradients = loss_and_gradients(module, tried, half)
        if not torch.nn.utils.get_total_norm(list(gradients.values())).isfinite():
            raise MismatchError("the gradients were not finite with dropout on")
    reserved.clear()
