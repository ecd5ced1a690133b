"""Ways to train a model so that it reads its context. docs/reference/repairs.md explains them."""

from imsl.training.repairs.base import Repair, TrainingExample, TrainingSet

__all__ = ["Repair", "TrainingExample", "TrainingSet"]
