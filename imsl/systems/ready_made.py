"""A model from the hub as a system that scores new rows, without a data set or a run behind it."""

from collections.abc import Sequence

from imsl.config.schema import JobConfig
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import form_of
from imsl.errors import InputError
from imsl.models.classes import class_names
from imsl.systems.base import build_system
from imsl.systems.likelihood import Likelihood
from imsl.systems.model import ModelSystem


def described(config: JobConfig, fields: Sequence[str]) -> JobConfig:
    """The config of a probe, with what a trained model's says of its examples: their `fields`, and their classes."""
    classes = None
    if form_of(tuple(fields)).shape == "classification":
        classes = _classes_of(build_system(config))
    return config.replace({"trained_fields": list(fields), "trained_classes": classes})


def _classes_of(system: ModelSystem) -> list[str]:
    """A classifier has its own. A language model must be told which words to choose from."""
    if not isinstance(system, Likelihood):
        return list(getattr(system.config, "classes", None) or class_names(system.source.config))
    if not system.config.prompt.words:
        raise InputError("A language model needs the classes of these texts, such as prompt.words=[negative,positive].")
    return list(system.config.prompt.words)


def ready_made_system(config: JobConfig) -> ModelSystem:
    """The checked system of a config that has been `described`."""
    system = build_system(config)
    # A system learns the form of its examples from its corpus, so it gets one with a single empty example.
    fields = dict.fromkeys(config.trained_fields or (), "")
    candidates = () if config.trained_classes else ("one", "another")
    example = Example(id="", fields=fields, candidates=candidates)
    system.corpus = Corpus(name="input", splits={"test": [example]}, label_names=tuple(config.trained_classes or ()))
    system.check()
    return system
