"""Reading what a backbone's frozen layers give from the cache, in place of running them again."""

import hashlib
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from imsl.data.cache import Store
from imsl.fast.packing import Packed, last_hidden_state
from imsl.models.backbone import Backbone, Execution
from imsl.models.batch import Pack


class Cached:
    """`compute(pack)`, which gives a row for each token or, if `pooled`, for each sequence.

    It is called only for the sequences that the store lacks.
    """

    def __init__(self, compute: Callable[[Pack], Tensor], store: Store, pooled: bool = False) -> None:
        self.compute, self.store, self.pooled = compute, store, pooled
        self.has_room = True

    def __call__(self, pack: Pack) -> Tensor:
        tokens = torch.stack([pack.ids, pack.token_type_ids], 1).cpu().split(list(pack.lengths))
        keys = [hashlib.sha256(sequence.numpy().tobytes()).digest() for sequence in tokens]
        known = self.store.get(keys)
        if missing := [index for index, key in enumerate(keys) if key not in known]:
            lacking = pack.select(missing)
            with torch.no_grad():
                rows = self.compute(lacking).float().cpu().split(1 if self.pooled else list(lacking.lengths))
            new = {keys[index]: states.numpy().tobytes() for index, states in zip(missing, rows, strict=True)}
            self._keep(new)
            known |= new
        values = torch.from_numpy(np.concatenate([np.frombuffer(known[key], np.float32) for key in keys]))
        return values.view(len(keys) if self.pooled else len(pack.ids), -1).to(pack.ids.device)

    def _keep(self, new: dict[bytes, bytes]) -> None:
        if self.has_room and not self.store.put(new):
            self.has_room = False
            print(
                f"Note: {self.store.path.parent} is at backbone.cache_gb, read-only, or its disk is nearly full. "
                "The remaining states are computed each time."
            )


class CachedBackbone(Execution):
    """For a wholly frozen backbone. With `pooled` it keeps one vector for each sequence, which takes far less room."""

    def __init__(self, backbone: Backbone, store: Store, pooled: bool) -> None:
        super().__init__(backbone)
        self.inner, self.attention = backbone.execution, backbone.execution.attention
        self.cached = Cached(self.inner.pooled if pooled else self.inner.states, store, pooled)

    def states(self, pack: Pack, target: Pack | None = None) -> Tensor:
        return self.inner.states(pack, target) if target or self.cached.pooled else self.cached(pack)

    def pooled(self, pack: Pack) -> Tensor:
        return self.cached(pack) if self.cached.pooled else super().pooled(pack)


class CachedLowerLayers(Packed):
    def __init__(self, backbone: Backbone, store: Store) -> None:
        super().__init__(backbone)
        self.below = Cached(lambda pack: torch.cat(self.run(pack, stop=backbone.frozen_depth), -1)[0], store)

    def states(self, pack: Pack, target: Pack | None = None) -> Tensor:
        if target:
            return super().states(pack, target)
        dtype = self.backbone.model.get_input_embeddings().weight.dtype
        states = self.below(pack)[None].to(dtype).split(self.backbone.hidden_size, -1)
        return last_hidden_state(self.run(pack, start=self.backbone.frozen_depth, states=states))
