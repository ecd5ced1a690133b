"""What the stages share: BART writing a target text, trained on everything and evaluated on nothing."""

from abc import ABC
from collections.abc import Sequence

from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from imsl.data.tokens import Encoded
from imsl.errors import InputError
from imsl.models.batch import Pack
from imsl.training.module import TaskModule
from imsl.training.task import ModelTask


class StageModule(TaskModule, ABC):
    can_replay = False

    def generation_loss(self, states: Tensor, target: Pack) -> Tensor:
        """Cross-entropy per token within an example, so that the mean over examples holds across ranks."""
        logits = linear(states, self.backbone.model.get_input_embeddings().weight)
        losses = cross_entropy(logits.float(), target.ids, reduction="none")
        return target.sum(losses) / target.cu_seqlens.diff()


class StageTask(ModelTask, ABC):
    def check(self) -> None:
        if self.source.config.model_type != "bart":
            raise InputError(f"{self.config.system} needs a BART, and {self.source.name} is none.")
        super().check()

    def framed(self, ids: list[int], ending: Sequence[int] = (), marked: Sequence[int] = ()) -> Encoded:
        """`<s> ids ending </s>`, where only `ids` may be cut. The token type is 1 at the `marked` ones of `ids`."""
        kept = ids[: max(0, self.config.backbone.most_tokens - 2 - len(ending))]
        sequence = [self.source.tokenizer.bos_token_id, *kept, *ending, self.source.tokenizer.eos_token_id]
        return Encoded(sequence, [int(index - 1 in marked) for index in range(len(sequence))], len(kept) < len(ids))
