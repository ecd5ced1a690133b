"""Each training example's probability of its label, at several points of training (Swayamdipta et al. 2020)."""

import math
from collections import defaultdict
from typing import Any

import lightning as L
import torch

from imsl.data.probabilities import label_probability
from imsl.data.splits import shuffled
from imsl.inputs.training_rows import content_key
from imsl.models.batch import TEXT, Item, collate
from imsl.training.datamodule import DataModule
from imsl.training.plan import fill_packs, size_in
from imsl.training.trials import without_dropout


class DataMap(L.Callback):
    """Scores the examples at evenly spaced steps, the last of which ends training. It changes nothing of training."""

    def __init__(self, datamodule: DataModule) -> None:
        self.datamodule, self.points = datamodule, datamodule.config.data_map.points
        scorable = [index for index, example in enumerate(datamodule.training_examples) if example.answers]
        self.indices = sorted(shuffled(scorable, "data map ")[: datamodule.config.data_map.examples])
        self.history: dict[int, list[float]] = {}  # by step

    def on_train_batch_start(self, trainer: L.Trainer, module: Any, batch: Any, index: int) -> None:
        """Before a step and not after one, since a job that resumes from between the two would miss a point."""
        total = trainer.estimated_stepping_batches
        if trainer.global_step in {math.ceil(total * point / self.points) for point in range(1, self.points)}:
            self._record(trainer, module)

    def on_train_end(self, trainer: L.Trainer, module: Any) -> None:
        self._record(trainer, module)

    def as_json(self) -> dict[str, Any]:
        examples = []
        for index, *probabilities in zip(self.indices, *self.history.values(), strict=True):
            own = self.datamodule.training_examples[index]
            about = {"id": own.example.id, "key": content_key(own.example), "answers": own.answers}
            examples.append({**about, "texts": own.example.all_texts, "probabilities": probabilities})
        return {"steps": list(self.history), "examples": examples}

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.history = state["history"]

    def _record(self, trainer: L.Trainer, module: Any) -> None:
        if trainer.global_step in self.history:  # at an earlier batch of this step
            return
        encoded, places = self.datamodule.encoded, defaultdict[Item, list[int]](list)
        for place, index in enumerate(self.indices):
            places[encoded.train[index]].append(place)
        size, is_choice = size_in(encoded.tables[TEXT]), not self.datamodule.data.summary.classes
        packs = fill_packs(sorted(places, key=size), size, int(self.datamodule.config.batch.evaluation_tokens))
        found = [0.0] * len(self.indices)
        with without_dropout(module), torch.no_grad(), trainer.precision_plugin.forward_context():
            for pack in packs[trainer.global_rank :: trainer.world_size]:
                outputs = module.score(collate(encoded.tables, pack).to(module.device))
                for item, output in zip(pack, outputs, strict=True):
                    for place in places[item]:
                        answers = self.datamodule.training_examples[self.indices[place]].answers
                        found[place] = label_probability(output["scores"], answers, is_choice)
        total = trainer.strategy.reduce(torch.tensor(found, device=module.device), reduce_op="sum")
        self.history[trainer.global_step] = total.tolist()
