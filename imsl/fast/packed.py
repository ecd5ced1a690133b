"""Running a backbone on a pack without padding."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from torch import Tensor
from transformers import PretrainedConfig

from imsl.errors import InputError
from imsl.fast import deberta
from imsl.fast.attention import PACKED_ATTENTION
from imsl.fast.dropout import BulkDropout
from imsl.fast.packing import PACKED, BartPass, States, last_hidden_state
from imsl.models.backbone import Backbone, Execution
from imsl.models.batch import Pack


class Packed(Execution):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone)
        self.family = PACKED[backbone.model.config.model_type]
        self.attention = PACKED_ATTENTION if self.family.uses_attention_interface else None

    def run(
        self, pack: Pack, target: Pack | None = None, start: int = 0, stop: int | None = None, states: States = ()
    ) -> States:
        with self._dropout(pack):
            return self.family(self.backbone.model, pack, target).run(start, stop, states)

    def states(self, pack: Pack, target: Pack | None = None) -> Tensor:
        return last_hidden_state(self.run(pack, target))

    def pooled(self, pack: Pack) -> Tensor:
        # A GPU would gain nothing: it waits for Python, not for the products that this saves.
        if type(self) is Packed and self.family is BartPass and self.backbone.pooling == "last" and pack.ids.is_cpu:
            with self._dropout(pack):
                return BartPass(self.backbone.model, pack).last_states().float()
        return super().pooled(pack)

    def _dropout(self, pack: Pack) -> AbstractContextManager[Any]:
        # Checkpointed layers run again in the backward pass, outside this block, and must draw the same masks there.
        in_bulk = self.backbone.training and pack.ids.is_cpu and not self.backbone.gradient_checkpointing
        return BulkDropout() if in_bulk else nullcontext()


def choose_execution(requested: str, config: PretrainedConfig, packed_is_slow: bool = False) -> str:
    is_served = config.model_type in PACKED and (config.model_type != "deberta-v2" or deberta.is_served(config))
    if requested == "auto":
        return "packed" if is_served and not packed_is_slow else "padded"
    if requested == "packed" and not is_served:
        raise InputError(
            f"execution=packed does not serve this {config.model_type} model. Use execution=auto. "
            f"It serves {', '.join(PACKED)} (of which DeBERTa-v3 alone)."
        )
    return requested
