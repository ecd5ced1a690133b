"""Giving a job's module the fast paths that suit it, one at a time, each only after a trial.

A failed trial raises `FastPathError`, and the command starts all ranks afresh without that path. So the ranks
always agree, and a CUDA context that the failure has spoilt is not used again.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from imsl.data.cache import Store, entry
from imsl.errors import FastPathError
from imsl.fast import cached_layers, graphs, packing
from imsl.fast.cached_layers import CachedBackbone, CachedLowerLayers
from imsl.fast.onednn import use_onednn
from imsl.fast.packing import Packed
from imsl.fast.paths import trial_file
from imsl.fast.shared_prefixes import SharedPrefixes
from imsl.models.backbone import Execution
from imsl.models.batch import TEXT, Batch, Item, collate, distinct_rows
from imsl.models.saved import SavedModel
from imsl.models.source import HALF_PRECISIONS
from imsl.models.tuning import layers_of
from imsl.training import hardware
from imsl.training.module import SystemModule
from imsl.training.plan import fill_packs, size_in
from imsl.training.trials import LIKELIHOOD_TOLERANCE, MismatchError, Trial, loss_and_gradients, without_dropout

if TYPE_CHECKING:
    from imsl.systems.model import ModelSystem

TRIAL_TOKENS = 256  # several sequences of unequal length, and seconds for a large model on a CPU
TRIAL_BATCHES = 8  # the most that a trial looks through for one that rounding hardly changes

Packs = Sequence[Sequence[Item]]


def fast_paths(system: "ModelSystem", module: SystemModule, trains: bool) -> list[str]:
    """Those that apply to this job, in the order of their trials."""
    backbone, settings, trainer = module.backbone, system.config.backbone, system.config.trainer
    packed = isinstance(backbone.execution, Packed)
    replays = (
        settings.cuda_graph
        and trains
        and module.can_replay
        and hardware.uses_flash(trainer)
        and packed
        and backbone.frozen_depth < len(layers_of(backbone.model))
        and not (backbone.is_frozen or backbone.gradient_checkpointing)
    )
    # A GPU replays frozen layers sooner than it could read their states from a disk.
    cacheable = module.reads != "logits" if backbone.is_frozen else packed and backbone.frozen_depth > 0 and not replays
    applies = {
        "bfloat16": trainer.accelerator == "cpu" and trainer.precision == "bf16-mixed",
        "oneDNN": settings.kernels == "onednn",
        "packed": packed,
        "shared prefixes": isinstance(backbone.execution, SharedPrefixes),
        "cached layers": cacheable and not system.saved and settings.cache_gb > 0,
        "graph": replays,
        "compiled graph": replays and settings.compile,
    }
    return [path for path, does in applies.items() if does]


def accelerate(system: "ModelSystem", module: SystemModule, steps: Packs, ddp: bool, folder: Path) -> dict[str, float]:
    """`steps` are the training packs of all ranks, if the job trains. Returns each path's error in its trial."""
    paths = fast_paths(system, module, trains=bool(steps))
    batches = _trial_batches(system, steps) if paths else []
    if not batches:
        return {}
    backbone = module.backbone
    half = HALF_PRECISIONS.get(system.config.trainer.precision)

    module.to(hardware.own_device(system.config))
    backbone.use(Execution(backbone))
    try:
        trial = Trial(module, batches, half, trains=bool(steps))
        if "bfloat16" not in paths:
            trial.calibrate()
    except Exception as error:  # if the fault is the job's and not the trial's, training will meet and report it
        raise FastPathError(paths, f"the plain path gave {_in_one_line(error)}") from error
    errors = {}
    for path in paths:
        with _blaming(path, folder):
            if path == "bfloat16":
                trial.calibrate()
            elif path == "oneDNN":
                use_onednn(module)
            elif path == "packed":
                backbone.use(Packed(backbone))
            elif path == "shared prefixes":
                backbone.use(SharedPrefixes.of(backbone))
                trial.compare(LIKELIHOOD_TOLERANCE)  # the one below then starts from the prefix that this has left
            elif path == "cached layers":
                _cache_layers(system, module)
            elif path in {"graph", "compiled graph"}:
                with without_dropout(module):
                    _capture(system, module, trial.batch, steps, compiled=path == "compiled graph", ddp=ddp)
            errors[path] = trial.compare(LIKELIHOOD_TOLERANCE) if path == "shared prefixes" else trial.compare()
    batch = trial.batch
    del trial  # its gradients
    if "graph" in paths:  # a graph keeps the dropout that it was captured with, so training needs its own
        with _blaming(paths[-1], folder):
            _capture(system, module, batch, steps, compiled="compiled graph" in paths, ddp=ddp)
            _rehearse(system, module, batch, steps, half)
    return errors


def _trial_batches(system: "ModelSystem", steps: Packs) -> list[Batch]:
    """A small batch from each of the first training packs, or else one from the first split that is scored."""
    encoded = system.datamodule.encoded
    to_score = next(iter(encoded.evaluation.values()), ())[:32]
    packs = [pack for pack in steps or [to_score] if pack]

    batches = []
    for pack in packs[:TRIAL_BATCHES]:
        sample = fill_packs(pack, size_in(encoded.tables[TEXT]), TRIAL_TOKENS)[0]
        batches.append(collate(encoded.tables, sample).to(hardware.own_device(system.config)))
    return batches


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


def _cache_layers(system: "ModelSystem", module: SystemModule) -> None:
    backbone, config = module.backbone, system.config
    pooled = backbone.is_frozen and module.reads == "pooled"
    weights = SavedModel.open(Path(config.stage_path), True).digest() if config.stage_path else system.source.revision
    states = [backbone.frozen_depth, backbone.pooling if pooled else None, config.trainer.precision]
    # An entry for each corpus, so that those no longer in use can make room.
    path = entry(
        "states", [weights, states, system.data.summary.fingerprint], [packing.__file__, cached_layers.__file__]
    )
    store = Store(path, config.backbone.cache_gb * 1e9)
    backbone.use(CachedBackbone(backbone, store, pooled) if backbone.is_frozen else CachedLowerLayers(backbone, store))


def _capture(
    system: "ModelSystem", module: SystemModule, batch: Batch, steps: Packs, compiled: bool, ddp: bool
) -> None:
    graphs.release(module.backbone)
    lengths = system.datamodule.encoded.tables[TEXT].lengths
    # A rank with no example in a step runs the first row, to keep in step with the others.
    capacity = graphs.capacity_for([batch.text.lengths, *(lengths[distinct_rows(s) or [0]].tolist() for s in steps)])
    half = HALF_PRECISIONS.get(system.config.trainer.precision)
    # Not on the trial's own pack, or a graph that ignored new input would pass.
    graphs.capture(module.backbone, batch.text.last_tokens(), capacity, half, compiled, ddp)


def _rehearse(
    system: "ModelSystem", module: SystemModule, batch: Batch, steps: Packs, half: torch.dtype | None
) -> None:
    """Is there memory for the optimiser and the largest pack beside the graphs, and do they give numbers?"""
    tables = system.datamodule.encoded.tables
    # AdamW's two moments, and the copy of the gradients that DDP or accumulation keeps.
    reserved = [weight.new_empty(3, *weight.shape) for weight in module.parameters() if weight.requires_grad]
    largest = max(steps, key=lambda pack: tables[TEXT].lengths[distinct_rows(pack)].sum())
    for tried in (batch, collate(tables, largest).to(batch.mask.device)):
        _, gradients = loss_and_gradients(module, tried, half)
        if not torch.nn.utils.get_total_norm(list(gradients.values())).isfinite():
            raise MismatchError("the gradients were not finite with dropout on")
    reserved.clear()
