"""What the stages share: BART writing a target text, trained on everything and evaluated on nothing."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar

from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from imsl.data.runs import ON_SAMPLE
from imsl.data.tokens import Encoded
from imsl.errors import InputError
from imsl.inputs.loading import call_reader
from imsl.models.batch import Pack
from imsl.systems.model import ModelSystem
from imsl.training.module import SystemModule

Source = TypeVar("Source")


class StageModule(SystemModule):
    can_replay = False

    def generation_loss(self, states: Tensor, target: Pack) -> Tensor:
        """Cross-entropy per token within an example, so that the mean over examples holds across ranks."""
        logits = linear(states, self.backbone.model.get_input_embeddings().weight)
        losses = cross_entropy(logits.float(), target.ids, reduction="none")
        return target.sum(losses) / target.cu_seqlens.diff()


class Stage(ModelSystem):
    """A job that only trains, on data of its own kind. So a subclass gives its own `data` and `encode`."""

    def read(self, kind: type[Source], wanted: str) -> Source:
        """What the stage's reader returns, which must be a `kind`. `wanted` describes that to the user."""
        source = call_reader(self.config.data)
        if not isinstance(source, kind):
            raise InputError(f"system={self.config.system} cannot use data={self.config.data.name}: it needs {wanted}.")
        return source

    def stand_ins(self) -> list[str]:
        return super().stand_ins() + ([ON_SAMPLE] if self.data.summary.source == "demo" else [])

    def extra_files(self) -> Mapping[str, Any]:
        return {}

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        return {}  # its model reads no examples, so it has no `trained_fields`

    @property
    def classes(self) -> tuple[str, ...]:
        return ()

    def check(self) -> None:
        if self.source.config.model_type != "bart":
            raise InputError(f"{self.config.system} needs a BART, and {self.source.name} is none.")
        super().check()

    def framed(self, ids: list[int], ending: Sequence[int] = (), marked: Sequence[int] = ()) -> Encoded:
        """`<s> ids ending </s>`, where only `ids` may be cut. The token type is 1 at the `marked` ones of `ids`."""
        kept = ids[: max(0, self.config.backbone.most_tokens - 2 - len(ending))]
        sequence = [self.source.tokenizer.bos_token_id, *kept, *ending, self.source.tokenizer.eos_token_id]
        return Encoded(sequence, [int(index - 1 in marked) for index in range(len(sequence))], len(kept) < len(ids))
