"""Writing a module's weights as safetensors, and bringing them back. No pickle."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_file
from torch import Tensor

from imsl.data.files import atomic, write_json
from imsl.data.runs import FORMAT_VERSION
from imsl.data.trained_rows import TrainedRows
from imsl.errors import InputError
from imsl.models import pretrained
from imsl.models.saved import BACKBONE, DESCRIPTION, WEIGHTS, SavedModel
from imsl.models.source import BackboneSource
from imsl.training.module import SystemModule


def save(
    module: SystemModule,
    source: BackboneSource,
    folder: Path,
    omitted: set[Tensor],
    rows: TrainedRows,
    first_label: int | None,
) -> None:
    """The `omitted` weights are those of the pretrained model, which is then named by its revision."""
    with atomic(folder) as draft:
        module.backbone.model.config.save_pretrained(draft / BACKBONE)
        source.tokenizer.save_pretrained(draft / BACKBONE)
        if omitted:
            kept = {name: weight for name, weight in module.named_parameters() if weight not in omitted}
        else:
            kept = module.state_dict()
        save_file(_separate(kept), draft / WEIGHTS)
        base: dict[str, str | None] = {"base_revision": pretrained.revision(source.base) if omitted else None}
        if omitted and Path(source.base).is_dir():
            base["base_folder"] = str(Path(source.base).resolve())
        about = {"format_version": FORMAT_VERSION, **base, "first_label": first_label}
        write_json(draft / DESCRIPTION, {**about, "config": module.config.to_dict()})
        rows.write(draft)
        share_weights(draft)


def _separate(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Each weight once, on the CPU and in memory of its own, as safetensors demands.

    Tied weights have several names. And on a GPU, the weights of an LSTM are views of one buffer.
    """
    separate = {}
    seen = set()
    for name, weight in sorted(weights.items()):
        place = weight.data_ptr(), weight.shape
        if place in seen:
            continue
        seen.add(place)
        is_view = weight.untyped_storage().nbytes() != weight.nbytes
        separate[name] = weight.detach().to("cpu", copy=is_view).contiguous()
    return separate


def share_weights(folder: Path, like: str = DESCRIPTION) -> None:
    """Safetensors writes for the owner alone. Colleagues should be able to read these as they can any other file."""
    for file in folder.rglob("*.safetensors"):
        shutil.copymode(folder / like, file)


def load_into(module: SystemModule, saved: SavedModel, omitted: set[Tensor]) -> None:
    file = saved.folder / WEIGHTS
    try:
        missing, unexpected = load_model(module, file, strict=False)
    except (SafetensorError, OSError, RuntimeError) as error:
        raise InputError(f"{file} is damaged: {str(error).splitlines()[0]}") from error
    if saved.base_revision is not None:
        own = {name for name, weight in module.named_parameters() if weight not in omitted}
        missing = [name for name in missing if name in own]
    if strays := [*missing, *unexpected]:
        raise InputError(f"{file} does not fit the model that its config describes; see the weight {strays[0]}.")


def start_from(module: SystemModule, trained: SystemModule, has_same_classes: bool = True) -> None:
    """Copies the weights of `init`. Only LoRA adapters and a head that is trained may be new."""
    # LoRA moves a layer's own weights one level down.
    states = (part.state_dict(keep_vars=True) for part in (module, trained))
    ours, theirs = ({name.replace(".base_layer", ""): value for name, value in state.items()} for state in states)
    inside = {name for name, weight in ours.items() if weight in module.backbone.new_weights and ".pooler." not in name}
    our_head, their_head = (
        {name: value.shape for name, value in state.items() if name.startswith("head.") or name in inside}
        for state in (ours, theirs)
    )
    if our_head != their_head or not has_same_classes:
        print("Note: the head of `init` has another shape or other classes, so this job's head starts untrained.")
        theirs = {name: value for name, value in theirs.items() if name not in their_head}
    may_be_new = {name for name in ours if ".lora_" in name or (name in our_head and ours[name].requires_grad)}
    strays = [name for name in ours if name not in theirs and name not in may_be_new]
    strays += [n for n in theirs if n.startswith("backbone.") and (n not in ours or ours[n].shape != theirs[n].shape)]
    if strays:
        raise InputError(f"init does not fit this job: see the weight {strays[0]}. Give its system, nli and tuning.")
    with torch.no_grad():
        for name in ours.keys() & theirs.keys():
            ours[name].copy_(theirs[name])
