"""Reading what a backbone's frozen layers give from the state cache, in place of running them again."""

import hashlib
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from imsl.core.backbone import Backbone
from imsl.core.batch import Pack
from imsl.data.state_cache import StateCache
from imsl.fast.packing import last_hidden_state


class Cached:
    """`compute(pack)`, which gives a row for each token or, if `pooled`, for each sequence.

    It is called only for the sequences that the cache lacks.
    """

    def __init__(self, compute: Callable[[Pack], Tensor], cache: StateCache, pooled: bool = False) -> None:
        self.compute, self.cache, self.pooled = compute, cache, pooled
        self.has_room = True

    def __call__(self, pack: Pack) -> Tensor:
        tokens = torch.stack([pack.ids, pack.marks], 1).cpu().split(list(pack.lengths))
        keys = [hashlib.sha256(sequence.numpy().tobytes()).digest() for sequence in tokens]
        known = self.cache.get(keys)
        if missing := [place for place, key in enumerate(keys) if key not in known]:
            lacking = pack.select(missing)
            with torch.no_grad():
                rows = self.compute(lacking).float().cpu().split(1 if self.pooled else list(lacking.lengths))
            new = {keys[place]: states.numpy().tobytes() for place, states in zip(missing, rows, strict=True)}
            self._keep(new)
            known |= new
        values = torch.from_numpy(np.concatenate([np.frombuffer(known[key], np.float32) for key in keys]))
        return values.view(len(keys) if self.pooled else len(pack.ids), -1).to(pack.ids.device)

    def _keep(self, new: dict[bytes, bytes]) -> None:
        if self.has_room and not self.cache.put(new):
            self.has_room = False
            print(
                f"Note: {self.cache.path.parent} is at backbone.cache_gb, or its disk is nearly full. "
                "The remaining states are computed each time."
            )


def cache_frozen_layers(backbone: Backbone, cache: StateCache, pooled: bool) -> None:
    """With `pooled`, a wholly frozen backbone keeps one vector for each sequence, which takes far less room."""
    if pooled:
        backbone.fast_pooled = Cached(lambda pack: backbone.pool(backbone.run(pack), pack), cache, pooled=True)
    elif backbone.is_frozen:
        backbone.fast_forward = Cached(backbone.run, cache)
    else:
        backbone.fast_forward = _from_cached_states(backbone, cache)


def _from_cached_states(backbone: Backbone, cache: StateCache) -> Callable[[Pack], Tensor]:
    depth, dtype = backbone.frozen_depth, backbone.model.get_input_embeddings().weight.dtype
    below = Cached(lambda pack: torch.cat(backbone.run_packed(pack, stop=depth), -1)[0], cache)

    def forward(pack: Pack) -> Tensor:
        states = below(pack)[None].to(dtype).split(backbone.hidden_size, -1)
        return last_hidden_state(backbone.run_packed(pack, start=depth, states=states))

    return forward
