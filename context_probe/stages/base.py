"""What the stages share: BART writing a target text, trained on everything and evaluated on nothing."""

from abc import ABC
from collections.abc import Callable, Sequence

from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from imsl.core.batch import Batch, Pack
from imsl.core.datamodule import DataSummary, EncodedData, TaskDataModule
from imsl.core.errors import InputError
from imsl.core.module import Output, Outputs, TaskModule
from imsl.core.plan import Batching
from imsl.core.runs import Prediction
from imsl.core.task import Task
from imsl.core.tokens import Encoded


class StageData(TaskDataModule):
    validation_split = "validation"

    def __init__(self, summary: DataSummary, encode: Callable[[], EncodedData], batching: Batching, seed: int) -> None:
        super().__init__(batching, seed)
        self._summary, self._encode = summary, encode

    @property
    def summary(self) -> DataSummary:
        return self._summary

    def encode(self) -> EncodedData:
        return self._encode()


class StageModule(TaskModule, ABC):
    can_replay = False

    def writing_loss(self, states: Tensor, target: Pack) -> Tensor:
        """Cross-entropy per token within an example, so that the mean over examples holds across ranks."""
        logits = linear(states, self.backbone.model.get_input_embeddings().weight)
        losses = cross_entropy(logits.float(), target.ids, reduction="none")
        return losses.new_zeros(len(target.lengths)).index_add(0, target.owners, losses) / target.offsets.diff()

    def score(self, batch: Batch) -> list[Output]:
        raise TypeError("A stage has no evaluation examples: the classifier that follows it is what is scored.")


class StageTask(Task, ABC):
    def check(self) -> None:
        if self.backbone_config.model_type != "bart":
            raise InputError(f"{self.config['system']} needs a BART, and {self.config['backbone']['name']} is none.")
        super().check()

    def framed(self, ids: list[int], ending: Sequence[int] = (), marks: Sequence[int] = ()) -> Encoded:
        """`<s> ids ending </s>`, where only `ids` may be cut."""
        kept = ids[: max(0, self.config["backbone"]["max_length"] - 2 - len(ending))]
        sequence = [self.tokenizer.bos_token_id, *kept, *ending, self.tokenizer.eos_token_id]
        marked = {place + 1 for place in marks}
        return Encoded(sequence, [int(place in marked) for place in range(len(sequence))], len(kept) < len(ids))

    def predictions(self, name: str, outputs: Outputs) -> list[Prediction]:
        return []

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return {}
