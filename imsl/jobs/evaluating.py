"""The step that every job ends with, and that a probe consists of: a prediction for each example."""

from itertools import chain

import lightning as L

from imsl.data.doubts import without_label_if_trained_on
from imsl.data.runs import Prediction
from imsl.data.splits import in_parts
from imsl.errors import InputError
from imsl.systems.base import System
from imsl.training.datamodule import DataModule
from imsl.training.evaluation import gather_predictions
from imsl.training.module import SystemModule

Predictions = dict[str, list[Prediction]]  # by the name of their file, such as `test.remove`


def evaluate(system: System) -> Predictions:
    """The predictions of a system without a module."""
    data = system.data
    # All files at once, so that the system can answer an input that several share only once.
    examples = list(chain(*data.evaluation.values()))
    outputs = system.predict(examples)
    if len(outputs) != len(examples):
        raise InputError(f"The system gave {len(outputs):,} outputs for {len(examples):,} examples.")

    predictions: Predictions = {}
    for name, own_outputs in in_parts(outputs, data.evaluation).items():
        predictions[name] = []
        for example, output in zip(data.evaluation[name], own_outputs, strict=True):
            prediction = example.prediction(**output, **data.details(name, example))
            predictions[name].append(without_label_if_trained_on(prediction))
    return predictions


def evaluate_module(
    trainer: L.Trainer, module: SystemModule, datamodule: DataModule, known: Predictions
) -> Predictions:
    """The module's predictions, from all ranks. A file that is complete in `known` is not predicted again."""
    evaluation = datamodule.data.evaluation
    predictions = dict(known)
    missing = [name for name, examples in evaluation.items() if len(known.get(name, ())) < len(examples)]
    if missing:
        datamodule.trainer = trainer  # as Lightning does for a data module that it is given, so that it knows its rank
        batches = trainer.predict(module, datamodule.loader(missing))
        predictions |= gather_predictions(batches or [])
    return {name: predictions.get(name, []) for name in evaluation}
