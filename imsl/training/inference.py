"""A trained model outside any Trainer, scoring what it is handed."""

import math
import warnings
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import torch

from imsl.errors import InputError, require_choice
from imsl.fast.onednn import use_onednn
from imsl.models.batch import TEXT, Item, collate
from imsl.models.saved import SavedModel
from imsl.models.source import HALF_PRECISIONS
from imsl.training import hardware
from imsl.training.plan import fill_packs, size_in
from imsl.training.task import restore


class Scored(NamedTuple):
    scores: tuple[float, ...]
    truncated: tuple[bool, ...]  # for each input: was it cut to the model's length?


class TrainedModel:
    """`device` is `auto`, `cpu`, `cuda` or such as `cuda:1`. Where the model was trained has no say."""

    def __init__(self, saved: SavedModel, device: str = "auto", precision: str = "auto") -> None:
        accelerator, _, number = str(device).partition(":")
        require_choice("device", accelerator if number.isdigit() else str(device), ("auto", "cpu", "cuda"))
        require_choice("precision", precision, ("auto", "32-true", *HALF_PRECISIONS))
        index = int(number or 0)
        if accelerator == "cuda" and index >= hardware.gpu_count():
            raise InputError(f"device={device}, but {hardware.gpu_count()} GPUs are visible. Use device=auto.")
        on_gpu = accelerator != "cpu" and hardware.gpu_count() > 0
        self.device = torch.device("cuda", index) if on_gpu else torch.device("cpu")
        wanted = {"trainer.accelerator": accelerator, "trainer.devices": [index] if on_gpu else 1}
        wanted |= {"trainer.precision": precision, "backbone.kernels": "auto"}
        self.config = hardware.resolve(saved.config.replace(wanted), trains=False)
        self._task, module = restore(saved, self.config)
        if self.config.backbone.kernels == "onednn":
            use_onednn(module)
        self._module = module.to(self.device)

    def cut_message(self, count: int, total: int) -> str:
        return f"Cut {count:,} of {total:,} inputs to the model's {self.config.backbone.max_length} tokens."

    def score_and_warn(self, groups: Sequence[Sequence[Hashable]]) -> list[Scored]:
        """`score_groups`, with a warning if inputs were cut."""
        results = self.score_groups(groups)
        if cut := sum(sum(result.truncated) for result in results):
            warnings.warn(self.cut_message(cut, sum(map(len, groups))), stacklevel=3)
        return results

    def score_groups(self, groups: Sequence[Sequence[Hashable]]) -> list[Scored]:
        """Each group's inputs are scored together, as the candidates of one example."""
        if not groups:
            return []
        row_of = {value: row for row, value in enumerate(dict.fromkeys(value for group in groups for value in group))}
        tables = self._task.tables(list(row_of))
        size, truncated = size_in(tables[TEXT]), tables[TEXT].truncated.tolist()
        items = [Item(tuple(row_of[value] for value in group), (0.0,) * len(group)) for group in groups]
        half = HALF_PRECISIONS.get(self.config.trainer.precision)
        scores: dict[Item, tuple[float, ...]] = {}
        autocast = torch.autocast(self.device.type, half, enabled=half is not None)
        packs = fill_packs(sorted(dict.fromkeys(items), key=size), size, int(self.config.batch.evaluation_tokens))
        with torch.inference_mode(), autocast, hardware.cudnn_settings():
            for pack in packs:
                outputs = self._module.score(collate(tables, pack).to(self.device))
                scores |= {item: output["scores"] for item, output in zip(pack, outputs, strict=True)}
        if not all(math.isfinite(score) for values in scores.values() for score in values):
            raise InputError("The model gives scores that are not finite. Set precision=32-true, or train it again.")
        return [Scored(scores[item], tuple(truncated[row] for row in item.rows)) for item in items]
