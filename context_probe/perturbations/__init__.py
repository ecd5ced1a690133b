"""Ways to take an idiom's context away. Each is a pure function of an example and a seed."""

from context_probe.perturbations.base import MissingSpanError, Perturbation
from context_probe.perturbations.keep import Keep
from context_probe.perturbations.none import Intact
from context_probe.perturbations.random_idiom import RandomIdiom
from context_probe.perturbations.remove import Remove
from context_probe.perturbations.sentence import Sentence
from context_probe.perturbations.shuffle import Shuffle

__all__ = ["Intact", "Keep", "MissingSpanError", "Perturbation", "RandomIdiom", "Remove", "Sentence", "Shuffle"]
