"""The script that a user would write: transformers' Trainer with dynamic padding, SDPA and fused AdamW.

It gets the same model and the same token ids as this project's arm, tokenised beforehand.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import IterableDataset
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.trainer_pt_utils import get_length_grouped_indices

from benchmarks.turns import Clock
from imsl.models.heads.bilstm import BiLSTMHead
from imsl.models.losses.joint_softmax_focal import JointSoftmaxFocalLoss

Example = dict[str, Any]  # `ids`, a list for each candidate, and their `targets`


@dataclass(frozen=True)
class Script:
    kind: str  # imsl, bart or probe
    model: str
    batch_size: int
    examples: list[list[Example]]  # a list for each step or, in a probe, for each condition
    precision: str = "32-true"
    compile: str | None = None  # whole or layers


def grouped_by_length(examples: list[Example], batch_size: int, steps: int) -> list[list[Example]]:
    """A random choice of the batches that the Trainer's `group_by_length` makes of an epoch."""
    lengths = [max(map(len, example["ids"])) for example in examples]
    order = get_length_grouped_indices(lengths, batch_size, generator=torch.Generator().manual_seed(0))
    batches = [[examples[index] for index in order[at : at + batch_size]] for at in range(0, len(order), batch_size)]
    random.Random(0).shuffle(batches)
    return list(islice(cycle(batches), steps))


class InOrder(IterableDataset):
    """Whole steps, so that an epoch's short last one is the same as in the other arm."""

    def __init__(self, steps: list[list[Example]]) -> None:
        self.steps = steps

    def __iter__(self) -> Iterator[list[Example]]:
        return iter(self.steps)


class Imsl(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        # The library takes SDPA wherever a model has it. DeBERTa has not.
        self.encoder = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        self.encoder.pooler = None  # nothing reads it
        self.config = self.encoder.config
        self.head = BiLSTMHead(self.config.hidden_size)
        self.loss = JointSoftmaxFocalLoss()

    def forward(self, input_ids: Tensor, attention_mask: Tensor, slots: Tensor, targets: Tensor) -> dict[str, Tensor]:
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        vectors = (states * attention_mask[..., None]).sum(1) / attention_mask.sum(1, keepdim=True)
        return {"loss": self.loss(self.head(vectors[slots], slots >= 0), targets, slots >= 0)}


def collate(examples: list[Example], kind: str, pad_id: int) -> dict[str, Tensor]:
    """Sequences are padded to the batch's longest; stories are not padded with empty hypotheses."""
    sequences = [torch.tensor(ids) for example in examples for ids in example["ids"]]
    batch = {
        "input_ids": pad_sequence(sequences, batch_first=True, padding_value=pad_id),
        "attention_mask": pad_sequence([torch.ones_like(ids) for ids in sequences], batch_first=True),
    }
    targets = pad_sequence([torch.tensor(example["targets"]) for example in examples], batch_first=True)
    if kind == "imsl":
        slots = torch.arange(len(sequences)).split([len(example["ids"]) for example in examples])
        return batch | {"slots": pad_sequence(list(slots), batch_first=True, padding_value=-1), "targets": targets}
    return batch | {"labels": targets[:, 0].long()} if kind == "bart" else batch


def load(script: Script) -> Any:
    if script.kind == "imsl":
        return Imsl(script.model)
    labels = {"num_labels": 2, "ignore_mismatched_sizes": True} if script.kind == "bart" else {}
    return transformers.AutoModelForSequenceClassification.from_pretrained(
        script.model, attn_implementation="sdpa", dtype=torch.float32, use_cache=False, **labels
    )


def run(script: Script, clock: Clock) -> None:
    class Ticking(transformers.TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            clock.tick()

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if torch.cuda.is_available():  # cuDNN's attention plans anew for each padded shape, so a careful user turns it off
        torch.backends.cuda.enable_cudnn_sdp(False)
    model, probes = load(script), script.kind == "probe"
    if script.compile == "whole" and probes:
        model.compile()  # the Trainer would use its compiled copy in the first `predict` alone
    if script.compile == "layers":
        for layer in model.modules():
            if isinstance(layer, GradientCheckpointingLayer):
                layer.compile(dynamic=True)
    with TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=1,
            per_device_eval_batch_size=script.batch_size,
            max_steps=len(script.examples),
            learning_rate=1e-5,
            optim="adamw_torch_fused",
            use_cpu=not torch.cuda.is_available(),
            bf16=script.precision == "bf16-mixed",
            fp16=script.precision == "16-mixed",
            torch_compile=script.compile == "whole" and not probes,
            dataloader_pin_memory=torch.cuda.is_available(),
            remove_unused_columns=False,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(
            model,
            arguments,
            data_collator=lambda given: collate(given if probes else given[0], script.kind, model.config.pad_token_id),
            train_dataset=InOrder(script.examples),
            callbacks=[Ticking()],
        )
        if not probes:
            trainer.train()
        while probes:
            for condition in script.examples:
                trainer.predict(condition, ignore_keys=["encoder_last_hidden_state"])
            clock.tick()
